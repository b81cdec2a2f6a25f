// What a task's processes use, from /proc.
import { readdir, readFile } from "node:fs/promises";
import type { RunUsage } from "../drivers/driver.js";

/** Linux reports CPU time in hundredths of a second, whatever its own tick. */
export const TICK_MS = 10;

/** Of the `members` of its cgroup, or with none those in the session that `leader` leads. Undefined without /proc. */
export async function usageOfProcesses(
  leader: number,
  members: readonly number[] | undefined,
): Promise<RunUsage | undefined> {
  if (process.platform !== "linux") return undefined;
  const usage = { rssBytes: 0, swapBytes: 0, userMs: 0, systemMs: 0 };
  for (const pid of members ?? (await readdir("/proc")).filter((name) => /^\d+$/.test(name))) {
    const stat = await readWhileThere(`/proc/${pid}/stat`);
    const fields = stat
      .slice(stat.lastIndexOf(")") + 2)
      .split(" ")
      .map(Number);
    if (!members && fields[3] !== leader) continue;
    const [user = 0, system = 0, childrenUser = 0, childrenSystem = 0] = fields.slice(11);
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
