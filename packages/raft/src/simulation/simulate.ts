// One seeded life of a cluster: faults from its first moment, then calm, in which it must settle.
import { messageOf, randomBelow, seededRandom, sleep } from "@drover/base";
import { type ClusterPlan, SimulatedCluster } from "./cluster.js";
import { heal, injectFault, pick } from "./faults.js";
import { Workload } from "./workload.js";

const FAULTS_PER_SEED = 40;
/** Long enough for streams that were cut to time out. */
const CALM_MS = 90_000;

export interface Outcome {
  readonly problems: readonly string[];
  readonly trace: readonly string[];
  readonly tally: Workload["tally"] & { readonly leaders: number };
}

export async function simulate(seed: number): Promise<Outcome> {
  const cluster = new SimulatedCluster(planFor(seed));
  const { clock, random, referee } = cluster;
  const workload = new Workload(cluster);
  let stormy = true;
  const work = async (): Promise<void> => {
    workload.step();
    await sleep(clock, random.float() * pick(cluster, [5, 200]), cluster.signal);
    if (stormy) void work();
  };
  void work();

  for (let count = 0; count < FAULTS_PER_SEED; count++) {
    await lull(cluster);
    injectFault(cluster);
    await cluster.inspectLogs();
  }
  stormy = false;
  await calmDown(cluster, workload).catch((error: unknown) => referee.violations.push(messageOf(error)));
  workload.checkHistory();
  const tally = { ...workload.tally, leaders: referee.leaders.size };
  return { problems: await cluster.problems(), trace: cluster.trace, tally };
}

/** Small bounds, so that a few hundred writes are enough to fill windows, miss caches and need snapshots. */
function planFor(seed: number): ClusterPlan {
  const random = seededRandom(`plan ${seed}`);
  const upTo = (most: number): number => 1 + randomBelow(random, most);
  return {
    seed,
    servers: [1, 2, 3, 3, 3, 3, 5, 5][seed % 8] ?? 3,
    options: { snapshotThreshold: 10 * upTo(10), trailingEntries: upTo(40) - 1 },
    tuning: {
      batchBytes: 2 ** (7 + upTo(6)),
      batchesInFlight: upTo(4),
      cacheBytes: 2 ** (8 + upTo(8)),
      backlogBytes: 1 << 16,
      stallMs: 1000 * (1 + upTo(4)),
      upkeepMs: 500 * upTo(10),
      pace: { intervalMs: 5 * upTo(10), burst: upTo(3) },
    },
  };
}

/** The time between two faults. Some wait for an election, when the most is at stake. */
async function lull(cluster: SimulatedCluster): Promise<void> {
  const { clock, random, servers } = cluster;
  const latestTerm = (): number =>
    Math.max(...servers.map((server) => (server.up ? server.raft.status.term : 0)));
  const term = latestTerm();
  const ambush = random.float() < 0.5;
  const lullMs = random.float() * pick(cluster, [10, 100, 100, 1000, 1000, 3000]);
  if (await clock.advanceUntil(() => ambush && latestTerm() > term, lullMs))
    await clock.advance(10 * random.float());
}

async function calmDown(cluster: SimulatedCluster, workload: Workload): Promise<void> {
  cluster.network.setDelay({ minMs: 0.1, maxMs: 1 });
  for (const { disk } of cluster.servers) disk.delay = { minMs: 0.2, maxMs: 2 };
  // Twice, because a server that was still stopping could not be started the first time.
  for (let round = 0; round < 2; round++) {
    heal(cluster);
    await cluster.clock.advance(2000);
  }
  await cluster.settle(cluster.servers, CALM_MS);
  await cluster.write("the last word");
  await cluster.settle();
  await cluster.until("every request is answered", () => workload.answered);
}
