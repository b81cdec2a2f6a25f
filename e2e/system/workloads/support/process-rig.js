// Calls exec or raw_exec directly, as root, with real cgroups. It needs only Node, so it also runs under qemu.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { seconds, silentLogger, systemClock, systemRandom } from "@drover/base";
import { builtInDrivers } from "../../../../packages/client/lib/host/built-in-drivers.js";
import { CgroupParent } from "../../../../packages/client/lib/host/cgroup-parent.js";
import { runsKeptIn, runSpecIn } from "../../../../packages/client/lib/testing/process-runs.js";
import { scratchAllocation } from "../../../../packages/client/lib/testing/scratch.js";
import { until } from "../../../support/waiting.js";

export { outcomeOf } from "../../../../packages/client/lib/testing/process-runs.js";

export const { signal } = new AbortController();
const WORLD = { clock: systemClock, random: systemRandom, log: silentLogger };

export const shell = (script, config) => ({ config: { command: "sh", args: ["-c", script], ...config } });

export const resources = (given) => ({
  resources: { cpuMhz: 100, nodeCpuMhz: 1000, cores: [], memoryMiB: 32, memoryLimitMiB: 32, ...given },
});

export class ProcessRig {
  /** Cgroups are the whole machine's, so each rig's allocation has an ID like no other. */
  allocationId = systemRandom.uuid();
  #runs = [];

  async open(driverName, settings = {}) {
    ({ root: this.root, folder: this.folder } = await scratchAllocation());
    this.driverName = driverName;
    this.paths = this.folder.pathsOf("t");
    this.stateDir = join(this.root, "client", driverName);
    this.configure(settings);
    return this;
  }

  /** Stands for a new agent, with those of the client's settings. */
  configure(settings = {}) {
    this.settings = { dataDir: this.root, ...settings, rawExec: { enabled: true, ...settings.rawExec } };
    this.driver = this.#newDriver();
  }

  async start(parts) {
    for (const stream of ["stdout", "stderr"]) fs.rmSync(this.#logOf(stream), { force: true });
    this.spec = runSpecIn(this.folder, {
      runId: systemRandom.uuid(),
      allocationId: this.allocationId,
      ...parts,
    });
    return this.#track(await this.driver.start(this.spec, signal));
  }

  /** Gives its exit, with what it printed. */
  async finish(parts) {
    const run = await this.start(parts);
    const exit = await run.wait(signal);
    return { ...exit, stdout: this.output(), stderr: this.output("stderr") };
  }

  /** Resolves once it is past its launcher. */
  async startIdle(parts, config) {
    const run = await this.start({ ...shell("echo up; exec sleep 600", config), ...parts });
    await this.printed("up");
    return run;
  }

  /** Starts a run from an agent of its own, which dies by SIGKILL once it has made the cgroups, or started it. */
  async startAndCrash(parts, step = "started") {
    this.spec = runSpecIn(this.folder, {
      runId: systemRandom.uuid(),
      allocationId: this.allocationId,
      ...parts,
    });
    const url = (path) =>
      JSON.stringify(new URL(`../../../../packages/client/lib/host/${path}`, import.meta.url));
    const program = `
      import { silentLogger } from "@drover/base";
      import { builtInDrivers } from ${url("built-in-drivers.js")};
      import { TaskCgroup } from ${url("task-cgroup.js")};
      const [settings, name, spec, step] = JSON.parse(process.argv[1]);
      const crash = () => process.kill(process.pid, "SIGKILL");
      if (step === "cgroups") TaskCgroup.prototype.moveTo = crash;
      await builtInDrivers({ log: silentLogger }, settings, settings.dataDir + "/client").find((one) => one.name === name).start(spec);
      crash();`;
    const given = JSON.stringify([this.settings, this.driverName, this.spec, step]);
    const agent = spawn(process.execPath, ["--input-type=module", "-e", program, given], {
      stdio: "inherit",
    });
    await once(agent, "exit");
  }

  async recover() {
    const run = await this.#newDriver().recover({ runId: this.spec.runId }, signal);
    return run && this.#track(run);
  }

  exec(run, script, { hasTerminal = false, until: ended = signal } = {}) {
    return run.exec({ argv: ["sh", "-c", script], hasTerminal, spec: this.spec }, ended);
  }

  output(stream = "stdout") {
    return fs.readFileSync(this.#logOf(stream), "utf8");
  }

  printed(text) {
    return until(`the task to print ${text}`, () => this.output().includes(text));
  }

  /** A file of the latest run's records, or undefined. */
  recorded(name) {
    const path = join(this.stateDir, this.spec.runId, name);
    return fs.existsSync(path) ? fs.readFileSync(path, "utf8") : undefined;
  }

  /** The task's cgroup in each hierarchy, whether or not it exists. */
  get cgroups() {
    return new CgroupParent(this.settings.cgroupParent ?? "").foldersOf(this.allocationId, "t");
  }

  /** From whichever hierarchy has it. */
  setting(name) {
    const path = Object.values(this.cgroups)
      .map((folder) => join(folder, name))
      .find(fs.existsSync);
    return fs.readFileSync(path, "utf8").trim();
  }

  async close() {
    await this.sweep();
    fs.rmSync(this.root, { recursive: true });
  }

  /** Stops every run, and throws if anything of them is left. */
  async sweep() {
    for (const run of this.#runs.splice(0)) {
      await run.stop({ killSignal: "SIGKILL", timeout: seconds(5) }, signal);
      await run.destroy();
    }
    const isOurs = (pid) =>
      [...wordsOf(pid, "environ"), ...wordsOf(pid, "cmdline")].some((word) => word.includes(this.root));
    await until(
      "nothing to be left",
      () => {
        const left = [
          ...Object.values(this.cgroups).filter(fs.existsSync),
          ...(fs.existsSync(this.stateDir) ? runsKeptIn(this.stateDir) : []),
          ...fs
            .readFileSync("/proc/self/mounts", "utf8")
            .split("\n")
            .filter((line) => line.includes(this.root)),
          ...fs.readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && isOurs(pid)),
        ];
        if (left.length > 0) throw new Error(left.join(", "));
        return true;
      },
      5000,
    );
  }

  #newDriver() {
    const drivers = builtInDrivers(WORLD, this.settings, join(this.root, "client"));
    return drivers.find(({ name }) => name === this.driverName);
  }

  #track(run) {
    this.#runs.push(run);
    return run;
  }

  #logOf(stream) {
    return join(this.paths.logs, `t.${stream}.0`);
  }
}

/** The host's pids of the processes that have this word among their arguments. */
export function pidsOf(word) {
  return fs.readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && wordsOf(pid, "cmdline").includes(word));
}

function wordsOf(pid, file) {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, "utf8").split("\0");
  } catch {
    return [];
  }
}
