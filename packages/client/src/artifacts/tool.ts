// Runs one of the system's programs for a download.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { systemCode, whenAborted } from "@drover/base";
import type { Chunks } from "../files/tree.js";
import { sendSignal } from "../host/processes.js";

const LONGEST_COMPLAINT = 600;

/** Throws at the end if it failed. It is killed, with its children, on abort or if its output is abandoned. */
export async function* outputOfTool(
  command: readonly string[],
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Chunks {
  signal.throwIfAborted();
  const [program = "", ...args] = command;
  // Its own session also leaves it no terminal to ask for a password on.
  const child = spawn(program, args, { env, cwd: "/", detached: true, stdio: ["ignore", "pipe", "pipe"] });
  await once(child, "spawn").catch((cause: unknown) => {
    if (systemCode(cause) !== "ENOENT") throw cause;
    throw new Error(`It needs ${program}, which is not installed on this node.`, { cause });
  });
  let complaint = "";
  child.stderr
    .setEncoding("utf8")
    .on("data", (text: string) => (complaint = (complaint + text).slice(-LONGEST_COMPLAINT)));
  const closed = once(child, "close");
  const kill = (): void => {
    if (child.pid && child.exitCode === null && child.signalCode === null) sendSignal(-child.pid, "SIGKILL");
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
  };
  const release = whenAborted(signal, kill);
  try {
    signal.throwIfAborted();
    yield* child.stdout;
    await closed;
    if (child.exitCode !== 0)
      throw new Error(
        `${program} failed: ${complaint.replace(/[\s\p{Cc}]+/gu, " ").trim() || child.signalCode}`,
      );
  } finally {
    release();
    kill();
    await closed;
  }
}
