// Every command. Their names and bodies are the log's format: add to them, and never change them.
import { loginCommands } from "./acl/login.js";
import { policyCommands } from "./acl/policies.js";
import { tokenCommands } from "./acl/tokens.js";
import { allocationCommands } from "./allocations.js";
import { childCommands } from "./children.js";
import type { Command } from "./command.js";
import { derivedTokenCommands } from "./derived-tokens.js";
import { drainCommands } from "./drains.js";
import { evaluationCommands } from "./evaluations.js";
import { housekeepingCommands } from "./housekeeping.js";
import { jobCommands } from "./jobs.js";
import { keyringCommands } from "./keyring.js";
import { levelCommands } from "./levels.js";
import { namespaceCommands } from "./namespaces.js";
import { nodePoolCommands } from "./node-pools.js";
import { nodeCommands } from "./nodes.js";
import { planCommands } from "./plans.js";
import { rebalanceCommands } from "./rebalances.js";
import { remoteTaskCommands } from "./remote-tasks.js";
import { replicaCommands } from "./replicas.js";
import { reportCommands } from "./reports.js";
import { restoreCommands } from "./restores.js";
import { scalingCommands } from "./scaling.js";
import { settingsCommands } from "./settings.js";
import { steeringCommands } from "./steering.js";
import { claimCommands } from "./storage/claims.js";
import { csiVolumeCommands } from "./storage/csi-volumes.js";
import { hostVolumeCommands } from "./storage/host-volumes.js";
import { variableCommands } from "./variables.js";
import { versionCommands } from "./versions.js";
import { waitCommands } from "./waits.js";

export const commands = {
  ...jobCommands,
  ...childCommands,
  ...waitCommands,
  ...versionCommands,
  ...scalingCommands,
  ...namespaceCommands,
  ...nodeCommands,
  ...nodePoolCommands,
  ...drainCommands,
  ...rebalanceCommands,
  ...evaluationCommands,
  ...planCommands,
  ...allocationCommands,
  ...reportCommands,
  ...remoteTaskCommands,
  ...steeringCommands,
  ...housekeepingCommands,
  ...restoreCommands,
  ...variableCommands,
  ...keyringCommands,
  ...settingsCommands,
  ...policyCommands,
  ...tokenCommands,
  ...loginCommands,
  ...derivedTokenCommands,
  ...csiVolumeCommands,
  ...claimCommands,
  ...hostVolumeCommands,
  ...replicaCommands,
  ...levelCommands,
} satisfies Record<string, Command>;

export type CommandType = keyof typeof commands;
export type CommandBody<T extends CommandType> = Parameters<(typeof commands)[T]>[1];
export type CommandResult<T extends CommandType> = ReturnType<(typeof commands)[T]>;
