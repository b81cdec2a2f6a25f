// What a task's processes use, from /proc.
import { readdir, readFile } from "node:fs/promises";
import { type Clock, groupBy } from "@drover/base";
import type { RunUsage } from "../drivers/driver.js";

/** Linux reports CPU time in hundredths of a second, whatever its own tick. */
export const TICK_MS = 10;

/** Long enough for a scrape of hundreds of tasks, and shorter than the span between its two readings. */
const CENSUS_LIFE_MS = 200;

/** Finds the processes of a session. That takes a look at all on the machine, so those who ask together share one. */
export class SessionCensus {
  readonly #clock: Clock;
  #latest: { readonly sessions: Promise<Map<number, number[]>>; staleAtMs: number } | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  async membersOf(leader: number): Promise<readonly number[]> {
    if (!this.#latest || this.#clock.monotonicMs() >= this.#latest.staleAtMs) {
      const sessions = readSessions().finally(
        () => (census.staleAtMs = this.#clock.monotonicMs() + CENSUS_LIFE_MS),
      );
      const census = { sessions, staleAtMs: Infinity };
      this.#latest = census;
    }
    return (await this.#latest.sessions).get(leader) ?? [leader];
  }
}

async function readSessions(): Promise<Map<number, number[]>> {
  const sessionOf = new Map<number, number>();
  for (const name of await readdir("/proc"))
    if (/^\d+$/.test(name)) sessionOf.set(Number(name), (await statOf(Number(name)))[3] ?? 0);
  return groupBy(sessionOf.keys(), (pid) => sessionOf.get(pid) ?? 0);
}

/** The fields after its name. */
async function statOf(pid: number): Promise<number[]> {
  const stat = await readWhileThere(`/proc/${pid}/stat`);
  return stat
    .slice(stat.lastIndexOf(")") + 2)
    .split(" ")
    .map(Number);
}

/** Of the `members` of its cgroup, or with none those in the session that `leader` leads. Undefined without /proc. */
export async function usageOfProcesses(
  leader: number,
  members: readonly number[] | undefined,
  census: SessionCensus,
): Promise<RunUsage | undefined> {
  if (process.platform !== "linux") return undefined;
  const usage = { rssBytes: 0, swapBytes: 0, userMs: 0, systemMs: 0 };
  for (const pid of members ?? (await census.membersOf(leader))) {
    const [user = 0, system = 0, childrenUser = 0, childrenSystem = 0] = (await statOf(pid)).slice(11);
    const status = await readWhileThere(`/proc/${pid}/status`);
    const bytes = (key: string): number =>
      1024 * Number(new RegExp(`^${key}:\\s*(\\d+)`, "m").exec(status)?.[1] ?? 0);
    usage.rssBytes += bytes("VmRSS");
    usage.swapBytes += bytes("VmSwap");
    usage.userMs += (user + childrenUser) * TICK_MS;
    usage.systemMs += (system + childrenSystem) * TICK_MS;
  }
  return usage;
}

/** Empty once it has gone: a process or a cgroup may end at any moment. */
export function readWhileThere(path: string): Promise<string> {
  return readFile(path, "utf8").catch(() => "");
}
