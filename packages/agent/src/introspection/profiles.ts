// Profiles of the main thread, in the forms that Chrome's developer tools open.
import { Session } from "node:inspector/promises";
import { getHeapStatistics } from "node:v8";
import type { ParamsOf } from "@drover/api";
import { type Clock, DroverError, groupBy, sleep } from "@drover/base";

const LONGEST_SECONDS = 300;

const RECORDERS = {
  profile: ["Profiler.enable", "Profiler.start", "Profiler.stop"],
  // Not a snapshot of the heap, which would hold every secret.
  heap: ["HeapProfiler.enable", "HeapProfiler.startSampling", "HeapProfiler.stopSampling"],
} as const;

export async function takeProfile(
  clock: Clock,
  { profile, seconds }: ParamsOf<"agent.profile">,
  signal: AbortSignal,
): Promise<unknown> {
  if (profile === "goroutine") {
    const kinds = [...groupBy(process.getActiveResourcesInfo(), (kind) => kind)];
    return {
      waitingOn: Object.fromEntries(kinds.map(([kind, all]) => [kind, all.length])),
      heap: getHeapStatistics(),
    };
  }
  if (seconds > LONGEST_SECONDS)
    throw new DroverError("invalid", `A profile can take at most ${LONGEST_SECONDS} seconds.`);
  const [enable, start, stop] = RECORDERS[profile];
  const session = new Session();
  const post = session.post.bind(session) as unknown as (method: string) => Promise<{ profile?: unknown }>;
  session.connect();
  try {
    await post(enable);
    await post(start);
    await sleep(clock, seconds * 1000, signal);
    return (await post(stop)).profile;
  } finally {
    session.disconnect();
  }
}
