// Runs the system's own programs, such as `mount` and `ip`.
import { execFile } from "node:child_process";
import { messageOf, systemCode } from "@drover/base";

const TIMEOUT_MS = 60_000;

/** The agent's own PATH often lacks the last two. */
export const TOOL_PATH = `/usr/bin:/bin:/usr/sbin:/sbin:${process.env.PATH ?? ""}`;

export class ToolFailure extends Error {
  readonly stdout: string;

  constructor(message: string, stdout: string) {
    super(message);
    this.stdout = stdout;
  }
}

/** Resolves with what it printed. It is never cut short but by its time limit, since half a change is hard to undo. */
export function runTool(
  program: string,
  args: readonly string[],
  { env = {}, input = "" }: { env?: NodeJS.ProcessEnv; input?: string } = {},
): Promise<string> {
  const options = { env: { PATH: TOOL_PATH, ...env }, timeout: TIMEOUT_MS, killSignal: "SIGKILL" } as const;
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const isMissing = systemCode(error) === "ENOENT";
      const late = error.killed ? `it took more than ${TIMEOUT_MS / 1000}s` : "";
      const reason = isMissing ? "it is not installed" : late || stderr.trim() || messageOf(error).trim();
      reject(new ToolFailure(`${program} failed: ${reason}`, stdout));
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}
