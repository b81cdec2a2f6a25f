// What a life is mostly about. Servers go wrong within milliseconds, and rollouts and drains over minutes.
import type { Faults } from "@drover/raft/simulation";
import { ailments } from "./catalogue.js";
import { FAULTS } from "./faults.js";
import { rolls } from "./rolls.js";
import type { Scene } from "./scene.js";
import { backups } from "./workloads/backups.js";
import { batch } from "./workloads/batch.js";
import { dispatches, periodic } from "./workloads/children.js";
import { collections } from "./workloads/collections.js";
import { deployments } from "./workloads/deployments.js";
import { drains } from "./workloads/drains.js";
import { jobs, remoteJobs } from "./workloads/jobs.js";
import { keyring } from "./workloads/keyring.js";
import { locks } from "./workloads/locks.js";
import { sysbatch } from "./workloads/sysbatch.js";
import { system } from "./workloads/system.js";
import { OLD_LEVEL, upgrades } from "./workloads/upgrades.js";
import { variables } from "./workloads/variables.js";
import type { Workload } from "./workloads/workload.js";

export interface Theme {
  readonly workloads: readonly Workload[];
  readonly faults: Faults<Scene>;
  /** Each fault comes after up to one of these. */
  readonly lullsMs: readonly number[];
  /** What every agent supports at first, if not the latest. */
  readonly featureLevel?: number;
}

const SCHEDULING_WORKLOADS = [
  jobs,
  ailments,
  rolls,
  remoteJobs,
  batch,
  system,
  sysbatch,
  deployments,
  drains,
  periodic,
  dispatches,
  collections,
];
const CHANGES_LEADER_OR_NODES = /^(heal|reboot|isolate|transfer|task .*|client .*)$/;

const SERVERS: Theme = {
  workloads: [...SCHEDULING_WORKLOADS, variables, locks, keyring, backups],
  faults: FAULTS,
  lullsMs: [10, 10, 100, 100, 1000, 1000, 1000, 3000, 12_000],
};

const SCHEDULING: Theme = {
  workloads: SCHEDULING_WORKLOADS,
  faults: Object.fromEntries(Object.entries(FAULTS).filter(([name]) => CHANGES_LEADER_OR_NODES.test(name))),
  lullsMs: [100, 3000, 8000, 15_000],
};

const UPGRADE: Theme = { ...SERVERS, workloads: [...SERVERS.workloads, upgrades], featureLevel: OLD_LEVEL };

export function themeOf(seed: number): Theme {
  if (seed % 10 === 2) return UPGRADE;
  return seed % 2 === 0 ? SERVERS : SCHEDULING;
}
