// What processes have used, from /proc.
import { readdirSync, readFileSync } from "node:fs";

const TICKS_PER_SECOND = 100;

export function percentile(figures, share) {
  return figures.toSorted((a, b) => a - b)[Math.min(figures.length - 1, Math.floor(share * figures.length))];
}

export const median = (figures) => percentile(figures, 0.5);
export const total = (figures) => figures.reduce((sum, one) => sum + one, 0);

function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** The fields after the command's name. */
const statOf = (pid) =>
  read(pid, "stat")
    .replace(/^.*\) /s, "")
    .split(" ");

/** These, and all that descend from them. */
export function withDescendants(pids) {
  const parents = readdirSync("/proc")
    .filter(Number)
    .map((pid) => [Number(pid), Number(statOf(pid)[1])]);
  const found = new Set(pids);
  for (const pid of found) for (const [child, parent] of parents) if (parent === pid) found.add(child);
  return [...found];
}

export function commandOf(pid) {
  return read(pid, "cmdline").replaceAll("\0", " ").trim();
}

/** Gives what tells the seconds of CPU that they, and children that they have waited for, have used since. */
export function startCpuMeter(pids) {
  const used = () => total(pids.flatMap((pid) => statOf(pid).slice(11, 15).map(Number))) / TICKS_PER_SECOND;
  const before = used();
  return () => used() - before;
}

const mibOf = (pids, file, field) =>
  total(pids.map((pid) => Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(read(pid, file))?.[1] ?? 0))) /
  1024;

/** Without pages of files, whose share depends on what else runs the same program. */
export const anonymousMib = (pids) => mibOf(pids, "smaps_rollup", "Pss_Anon");
export const peakMib = (pid) => mibOf([pid], "status", "VmHWM");
