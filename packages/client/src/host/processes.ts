// Naming a process so that it is never confused with a later one that has the same pid.
import { spawnSync } from "node:child_process";
import { constants } from "node:os";
import { DroverError, lookUp, quote, systemCode } from "@drover/base";
import { readIfPresent } from "./system-files.js";

export interface ProcessIdentity {
  readonly pid: number;
  /** In the system's own notation. On Linux it counts from boot, so it goes with a `bootId`. */
  readonly started: string;
}

const SIGNALLED = 128;
const LAST_SIGNAL = 31;

/** Shells and Docker report death by signal N as the status 128 + N. Gives 0 for any other. */
export function signalIn(status: number): number {
  return status > SIGNALLED && status <= SIGNALLED + LAST_SIGNAL ? status - SIGNALLED : 0;
}

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

export function bootId(): string {
  return readIfPresent("/proc/sys/kernel/random/boot_id")?.trim() ?? "";
}

/** Undefined once the process has ended, reaped or not. */
export function identify(pid: number): ProcessIdentity | undefined {
  if (process.platform === "linux") return parseStat(readIfPresent(`/proc/${pid}/stat`) ?? "");
  const { stdout, error } = spawnSync("/bin/ps", ["-o", "stat=", "-o", "lstart=", "-p", String(pid)], {
    encoding: "utf8",
    env: { TZ: "UTC" },
  });
  if (error) throw error;
  const started = /^\s*[^Z\s]\S*\s+(.*\S)/.exec(stdout)?.[1];
  return started === undefined ? undefined : { pid, started };
}

/** Reads /proc/PID/stat, whose second field is a name that may hold anything. */
export function parseStat(text: string): ProcessIdentity | undefined {
  const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
  const [state, started] = [fields[0], fields[19]];
  return started === undefined || state === "Z" ? undefined : { pid: parseInt(text), started };
}

export function isRunning({ pid, started }: ProcessIdentity): boolean {
  return identify(pid)?.started === started;
}

/** A negative pid names a process group. One that has gone is no error. */
export function sendSignal(pid: number, name: string): void {
  const upper = name.toUpperCase();
  const number = upper === "SIGNULL" ? 0 : lookUp<number>(constants.signals, upper);
  if (number === undefined) throw new DroverError("invalid", `${quote(name)} is not a signal.`);
  try {
    process.kill(pid, number);
  } catch (error) {
    if (systemCode(error) !== "ESRCH") throw error;
  }
}

/** Kills a process and the group that it leads, or is about to. Tells whether the agent was allowed to. */
export function killIfPermitted(leader: number): boolean {
  const outcomes = [-leader, leader].map((target) => {
    try {
      sendSignal(target, "SIGKILL");
      return true;
    } catch {
      return false;
    }
  });
  return !outcomes.includes(false);
}
