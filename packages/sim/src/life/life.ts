// One seeded life of a whole cluster: work and faults from its first moment, then calm, in which it must settle.
import { inspect } from "node:util";
import { groupBy, millis, seconds, sleep } from "@drover/base";
import type { Script } from "@drover/client/testing";
import type { Tables } from "@drover/fsm";
import { Autopilot, complete } from "@drover/model";
import { type Faults, type Outcome, pick, planFor, Storm } from "@drover/raft/simulation";
import { breaches, Replicas } from "../replicas.js";
import { CATALOGUE_AFTER_EVERY_ENTRY, CATALOGUE_ONCE_SETTLED } from "./catalogue.js";
import { AFTER_EVERY_ENTRY, AFTER_EVERY_TASK_START, ONCE_SETTLED } from "./invariants.js";
import { everyNodeLimits, ON_EVERY_NODE_ONCE_SETTLED } from "./every-node.js";
import { onlyOnce } from "./once.js";
import { paceLimits } from "./pace.js";
import { REMOTE_AFTER_EVERY_ENTRY, REMOTE_ONCE_SETTLED } from "./remote.js";
import { ROLLED_MIB, rollLimits, ROLLS_ONCE_SETTLED } from "./rolls.js";
import { Scene } from "./scene.js";
import { type Theme, themeOf } from "./themes.js";
import { OK } from "./users.js";
import { BATCH_MIB } from "./workloads/batch.js";
import { behaviourOf, JOB_IDS, REMOTE_MIB, TASK_MIB, TASKS_PER_NODE } from "./workloads/jobs.js";
import { EVERY_NODE_MIB } from "./workloads/system.js";

const FAULTS_PER_SEED = 40;
/** Long enough for streams that were cut to time out, and for failed work to be tried again. */
const CALM_MS = 300_000;
const SETTLED = {
  ...ONCE_SETTLED,
  ...ON_EVERY_NODE_ONCE_SETTLED,
  ...REMOTE_ONCE_SETTLED,
  ...CATALOGUE_ONCE_SETTLED,
  ...ROLLS_ONCE_SETTLED,
};

export async function simulateCluster(seed: number): Promise<Outcome> {
  const scene = sceneFor(seed);
  const { referee, replicas, users } = scene;
  const storm = new Storm(scene);
  await live(scene, storm, themeOf(seed)).catch((error: unknown) => referee.violations.push(inspect(error)));
  const tally = {
    ...users.tally,
    ...(scene.latestLeader && outcomesIn(scene.tables)),
    entries: replicas.entryCount,
    leaders: referee.leaders.size,
    "snapshots read": replicas.snapshotsRead,
    "tasks started": scene.clients.flatMap(({ driver }) => driver.runs).length,
    "remote tasks started": scene.remote.tasks.size,
  };
  return { problems: await scene.problems(), trace: scene.trace, faults: storm.struck, tally };
}

async function live(scene: Scene, storm: Storm<Scene>, theme: Theme): Promise<void> {
  const { clock, random, referee, signal } = scene;
  const workloads = theme.workloads.map((workload) => workload(scene));
  let isStormy = true;
  const keepAt = async ({ everyMs, act, windDown }: (typeof workloads)[number]): Promise<void> => {
    for (let next: typeof windDown = act; next; next = isStormy ? act : windDown) {
      next().catch((error: unknown) => referee.violations.push(inspect(error)));
      await sleep(clock, 2 * everyMs * random.float(), signal);
    }
  };
  for (const workload of workloads) void keepAt(workload);
  await storm.rage(someFaults(scene, theme), FAULTS_PER_SEED, theme.lullsMs);
  isStormy = false;

  const areDone = (): boolean => workloads.every(({ isDone }) => isDone?.() ?? true);
  await storm.subside(CALM_MS, () => areDone() && breaches(SETTLED, scene).length === 0);
  referee.check(areDone(), "A healed cluster did not let its users finish.");
  // Only the entry after it shows that the last one has been lost.
  const lastWord = scene.users.ask("variables.put", { params: { path: "end" }, body: { Items: { a: "b" } } });
  referee.check((await clock.run(lastWord)).status === OK, "A healed cluster took no write.");
  for (const { review } of workloads) if (review) await clock.run(review());
  await scene.until("the servers to settle", () => scene.settled && scene.servers.every(({ isUp }) => isUp));
  referee.violations.push(...breaches(SETTLED, scene));
}

/** How deployments ended, and why allocations were stopped. */
function outcomesIn({ deployments, allocations }: Tables): Record<string, number> {
  const outcomes = [
    ...[...deployments.scan()].map(({ Status }) => `deployment ${Status}`),
    ...[...allocations.scan()].flatMap(({ DesiredDescription }) => DesiredDescription || []),
  ];
  return Object.fromEntries([...groupBy(outcomes, (one) => one)].map(([one, all]) => [one, all.length]));
}

/** With fewer kinds, each strikes often enough to meet itself, and some repairs never come. */
function someFaults(scene: Scene, { faults }: Theme): Faults<Scene> {
  const share = pick(scene, [0.3, 0.6, 1]);
  const kept = Object.entries(faults).filter(([name]) => name === "heal" || scene.random.float() < share);
  return Object.fromEntries(kept);
}

/** Raft's bounds are those of its own simulation. Leases are short, so that nodes and keys come and go. */
function sceneFor(seed: number): Scene {
  const { servers, options, tuning, autopilot } = planFor(seed);
  const rolled = rollLimits();
  const afterEveryStart = { ...AFTER_EVERY_TASK_START, ...rolled.afterEveryTaskStart };
  const behave: Script = (spec) => {
    // The task that is starting is counted only once this has returned.
    queueMicrotask(() => scene.referee.violations.push(...breaches(afterEveryStart, scene)));
    return behaviourOf(scene, spec);
  };
  const scene: Scene = new Scene({
    seed,
    servers,
    options,
    tuning,
    clients: JOB_IDS.length,
    featureLevel: themeOf(seed).featureLevel,
    machine: {
      memoryMiB:
        TASK_MIB * TASKS_PER_NODE + BATCH_MIB + EVERY_NODE_MIB + REMOTE_MIB * TASKS_PER_NODE + ROLLED_MIB,
      script: behave,
      responder: (_, { spec }) => ({ statusCode: scene.ailing.has(spec.allocationId) ? 500 : 200 }),
    },
    replicas: new Replicas({
      ...AFTER_EVERY_ENTRY,
      ...REMOTE_AFTER_EVERY_ENTRY,
      ...CATALOGUE_AFTER_EVERY_ENTRY,
      ...paceLimits(),
      ...rolled.afterEveryEntry,
      ...onlyOnce(() => scene.era),
      ...everyNodeLimits(),
    }),
    settings: {
      heartbeats: { ttl: seconds(2), grace: seconds(2), failoverTtl: seconds(6) },
      keyring: { rotationThreshold: seconds(30), gcThreshold: seconds(10) },
      autopilot: {
        ...complete(Autopilot, {}),
        ServerStabilizationTime: millis(autopilot.stabilizationMs ?? 0),
        MinQuorum: autopilot.minVoters ?? 0,
      },
    },
  });
  return scene;
}
