// What goes into a debug archive.
import { type Dictionary, sleep, systemClock } from "@drover/base";
import type { CallOptions, Drover } from "@drover/sdk";
import { type Capture, numbered } from "./capture.js";

export interface Pace {
  readonly intervalMs: number;
  readonly profileMs: number;
  readonly profileIntervalMs: number;
}

export interface Subject {
  readonly folder: string;
  readonly whose: { readonly node_id: string } | { readonly server_id: string };
}

/** Resolves with whether there is time left. */
function rest({ signal }: Capture, ms: number): Promise<boolean> {
  return sleep(systemClock, ms, signal).then(
    () => true,
    () => false,
  );
}

/** Variables and tokens are left out. */
export async function gatherState(
  capture: Capture,
  drover: Drover,
  { intervalMs }: Pace,
  stale: boolean,
): Promise<void> {
  const all = { namespace: "*", stale };
  const reads: Dictionary<(options: CallOptions) => Promise<unknown>> = {
    jobs: (options) => drover.jobs.list(all, options),
    allocations: (options) => drover.allocations.list(all, options),
    deployments: (options) => drover.deployments.list(all, options),
    evaluations: (options) => drover.evaluations.list(all, options),
    nodes: (options) => drover.nodes.list({ stale }, options),
    "csi-plugins": (options) => drover.plugins.list({ stale }, options),
    "csi-volumes": (options) => drover.volumes.list(all, options),
    metrics: (options) => drover.metrics.summary({}, options),
    "operator-raft": (options) => drover.raft.peers({ stale }, options),
    "operator-autopilot-health": (options) => drover.autopilot.health({}, options),
    "operator-scheduler": (options) => drover.scheduler.read({ stale }, options),
  };
  let round = 0;
  do {
    const folder = `interval/${numbered(round++)}`;
    await Promise.all(
      Object.entries(reads).map(([name, read]) => capture.json(`${folder}/${name}.json`, read)),
    );
  } while (await rest(capture, intervalMs));
}

export async function gatherFrom(
  capture: Capture,
  { agent }: Drover,
  { folder, whose }: Subject,
  { profileMs, profileIntervalMs }: Pace,
  log_level: "trace" | "debug" | "info" | "warn" | "error",
): Promise<void> {
  const seconds = Math.ceil(profileMs / 1000);
  const record = (profile: "profile" | "heap" | "goroutine", file: string): Promise<void> => {
    // One that is cut short would be lost whole.
    const late = new AbortController();
    const cancel = systemClock.after(seconds * 1000 + 10_000, () => late.abort());
    return capture
      .stream(
        `${folder}/${file}`,
        (options) => agent.profile({ ...whose, profile, seconds }, options),
        late.signal,
      )
      .finally(cancel);
  };
  const recordWaits = async (): Promise<void> => {
    for (let round = 0; round * profileIntervalMs < profileMs; round++) {
      if (round > 0 && !(await rest(capture, profileIntervalMs))) return;
      await record("goroutine", `resources_${numbered(round)}.json`);
    }
  };
  await Promise.all([
    capture.json(`${folder}/agent-host.json`, (options) => agent.host(whose, options)),
    capture.stream(`${folder}/monitor.log`, (options) => agent.monitor({ ...whose, log_level }, options)),
    ...(profileMs > 0
      ? [record("profile", "profile.cpuprofile"), record("heap", "heap.heapprofile"), recordWaits()]
      : []),
  ]);
}

export function gatherEvents(
  capture: Capture,
  { events }: Drover,
  topic: readonly string[],
  index: number,
): Promise<void> {
  return capture.stream("cluster/eventstream.json", async function* (options) {
    for await (const event of events.stream({ namespace: "*", topic, index }, options))
      yield `${JSON.stringify(event)}\n`;
  });
}
