// One agent process, with a folder and loopback ports of its own.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { launch } from "./drover.js";
import { Endpoint } from "./endpoint.js";
import { isAlive, until } from "./waiting.js";

/** So that finished tasks keep their logs however full this machine's disk is. A test's own settings come after. */
const ROOMY = "client {\ngc_disk_usage_threshold = 100\ngc_inode_usage_threshold = 100\n}";

export class Agent extends Endpoint {
  #run;
  #flags;

  /**
   * `config` is HCL, added to the name, data folder and addresses. `host` is where it runs, if not here. `access` is
   * what callers need, if anything: `tls`, the paths `{ca, cert, key}`, and a `token`. It may change later.
   */
  constructor({ name, root, ports, config = "", flags = [], host = { address: "127.0.0.1" }, access = {} }) {
    super({ name, host, ports, access });
    this.serfAddress = `${host.address}:${ports.serf}`;
    this.dataDir = join(root, name, "data");
    this.configFile = join(root, name, "agent.hcl");
    mkdirSync(join(root, name), { recursive: true });
    writeFileSync(
      this.configFile,
      `name      = "${name}"
       data_dir  = ${JSON.stringify(this.dataDir)}
       bind_addr = "${host.address}"
       ports {
         http = ${ports.http}
         rpc  = ${ports.rpc}
         serf = ${ports.serf}
       }
       ${config}`,
    );
    const defaults = join(root, name, "defaults.hcl");
    writeFileSync(defaults, ROOMY);
    this.#flags = [`-config=${defaults}`, `-config=${this.configFile}`, ...flags];
  }

  get isRunning() {
    const child = this.#run?.child;
    return child !== undefined && child.exitCode === null && child.signalCode === null;
  }

  /** What it has printed since it last started. */
  get output() {
    return this.#run.stdout + this.#run.stderr;
  }

  /** Resolves with how it ended. */
  launch() {
    this.#run = launch(["agent", ...this.#flags], { launcher: this.host.launcher });
    return this.#run.exited;
  }

  /** Resolves once it answers requests. */
  async start() {
    const exited = this.launch();
    await until(
      `${this.name} to start`,
      async () => !this.isRunning || (await this.fetch("/v1/agent/health")).json(),
    );
    if (!this.isRunning) throw new Error(`${this.name} exited with ${(await exited).code}:\n${this.output}`);
  }

  signal(name) {
    this.#run.child.kill(name);
  }

  /** Resolves with how it ended. */
  kill(signal = "SIGKILL") {
    if (this.isRunning) this.signal(signal);
    return this.#run?.exited;
  }

  /** They outlive the agent. */
  killPlugins() {
    const plugins = join(this.dataDir, "client/plugins");
    const records = existsSync(plugins)
      ? readdirSync(plugins).map((name) => join(plugins, name, "process.json"))
      : [];
    const pids = records
      .filter(existsSync)
      .map((path) => JSON.parse(readFileSync(path, "utf8")).identity.pid);
    for (const pid of pids.filter(isAlive)) process.kill(pid, "SIGKILL");
  }
}
