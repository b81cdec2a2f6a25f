// `npm start` as a terminal runs it: in a process group of its own, which Ctrl-C signals as a whole.
import { fileURLToPath } from "node:url";
import { launchProgram } from "./drover.js";
import { freePort } from "./ports.js";
import { until } from "./waiting.js";

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));
const PORTS_NEEDED = 14;

/** The first of as many consecutive free ports as it needs. */
export async function freePortRange() {
  let first = await freePort();
  for (let last = first; last - first + 1 < PORTS_NEEDED;) {
    const port = await freePort();
    if (port !== last + 1) first = port;
    last = port;
  }
  return first;
}

export class NpmStart {
  constructor(port, { cwd = CHECKOUT, env } = {}) {
    this.api = `http://127.0.0.1:${port}`;
    this.run = launchProgram("npm", ["start", "-s", "--", `--port=${port}`], { cwd, env, detached: true });
    this.exited = this.run.exited.then((outcome) => {
      this.hasExited = true;
      // It builds first if a source has been edited since the tests began.
      return { ...outcome, stderr: outcome.stderr.replace("==> Building\n", "") };
    });
  }

  /** What it announces once the example runs. */
  async welcome(timeoutMs) {
    await until("the welcome", () => this.hasExited || this.run.stdout.includes("Ctrl-C"), timeoutMs);
    const { stdout, stderr } = this.run;
    if (this.hasExited) throw new Error(`npm start exited:\n${stdout}${stderr}`);
    const agents = [...stdout.matchAll(/(\w+) +http\S+ +pid (\d+)/g)];
    return {
      url: /hello is running at (\S+)/.exec(stdout)[1],
      folder: /data are in (.+)/.exec(stdout)[1],
      pids: Object.fromEntries(agents.map(([, name, pid]) => [name, Number(pid)])),
    };
  }

  /** Resolves with how it ended, once all that shares its output has gone. */
  signalGroup(name = "SIGINT") {
    if (!this.hasExited) process.kill(-Number(this.run.child.pid), name);
    return this.exited;
  }
}
