// What follows for a job from its `vault` blocks: how each task gets its token, and that its node must have Vault.
import { DroverError, quote } from "@drover/base";
import {
  complete,
  type Constraint,
  derivedVaultOf,
  Identity,
  type Job,
  type Task,
  usesVault,
  VAULT_IDENTITY,
  vaultIdentityOf,
} from "@drover/model";
import { including } from "../services/admission.js";
import type { VaultOptions } from "./options.js";

const HAS_VAULT: Constraint = { LTarget: "${attr.vault.version}", RTarget: ">= 0.6.1", Operand: "semver" };

export function withVault(job: Job, options: VaultOptions | undefined): Job {
  if (!job.TaskGroups.some(usesVault)) return job;
  if (!options)
    throw new DroverError("invalid", 'Vault "default" not enabled but used in the job.', {
      hint: "Set enabled = true in the vault block of the servers and the clients.",
    });
  const settled = (task: Task): Task => {
    if (!task.Vault) return task;
    const Vault = { ...task.Vault, Namespace: task.Vault.Namespace || job.VaultNamespace };
    return { ...task, Vault, Identities: identitiesOf(task, options) };
  };
  const TaskGroups = job.TaskGroups.map((group) =>
    usesVault(group) ? including(HAS_VAULT, { ...group, Tasks: group.Tasks.map(settled) }) : group,
  );
  return { ...job, TaskGroups };
}

/** Servers that have both ways give each task the one that its block is written for. */
function identitiesOf(task: Task, { token, identity }: VaultOptions): readonly Identity[] {
  if (vaultIdentityOf(task) || (token && derivedVaultOf(task))) return task.Identities;
  if (identity) return [...task.Identities, complete(Identity, { Name: VAULT_IDENTITY, ...identity })];
  const lack = token ? "names no policies" : "the servers have no Vault token";
  const ways = `give the task an identity named ${quote(VAULT_IDENTITY)}, or set default_identity in the servers' vault block`;
  throw new DroverError(
    "invalid",
    `Task ${quote(task.Name)} has a vault block but no identity for Vault, and ${lack}.`,
    { hint: `To have it log in, ${ways}.` },
  );
}

/** Warnings about settings that are for the other way of getting a token. It takes what `withVault` gives. */
export function vaultAdvice({ TaskGroups }: Job): string[] {
  return TaskGroups.flatMap(({ Tasks }) => Tasks).flatMap((task) => {
    const { Name, Vault } = task;
    if (derivedVaultOf(task))
      return Vault?.Role
        ? `Task ${quote(Name)} is given a Vault token by its policies, so role has no effect.`
        : [];
    if (!Vault?.Policies.length && !Vault?.EntityAlias) return [];
    return `Task ${quote(Name)} logs in to Vault by workload identity, so policies and entity_alias have no effect.`;
  });
}
