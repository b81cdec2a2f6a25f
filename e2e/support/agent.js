// One agent process, with a folder and loopback ports of its own.
import { equal } from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { drover, launch } from "./drover.js";
import { fetchTls } from "./fetch-tls.js";
import { isAlive, until } from "./waiting.js";

/** So that finished tasks keep their logs however full this machine's disk is. A test's own settings come after. */
const ROOMY = "client {\ngc_disk_usage_threshold = 100\ngc_inode_usage_threshold = 100\n}";

export class Agent {
  #run;
  #flags;

  /**
   * `config` is HCL, added to the name, data folder and addresses. `host` is where it runs, if not here. `access` is
   * what callers need, if anything: `tls`, the paths `{ca, cert, key}`, and a `token`. It may change later.
   */
  constructor({ name, root, ports, config = "", flags = [], host = { address: "127.0.0.1" }, access = {} }) {
    this.access = access;
    this.host = host;
    this.name = name;
    this.ports = ports;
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

  get url() {
    return `${this.access.tls ? "https" : "http"}://${this.host.address}:${this.ports.http}`;
  }

  /** What points a CLI at it. `prefix` is DROVER or NOMAD. */
  environment(prefix) {
    const { tls, token } = this.access;
    const settings = {
      ADDR: this.url,
      TOKEN: token,
      CACERT: tls?.ca,
      CLIENT_CERT: tls?.cert,
      CLIENT_KEY: tls?.key,
    };
    return Object.fromEntries(Object.entries(settings).map(([name, value]) => [`${prefix}_${name}`, value]));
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

  fetch(path, options) {
    const { tls, token } = this.access;
    const headers = { ...(token && { "X-Nomad-Token": token }), ...options?.headers };
    const all = { signal: AbortSignal.timeout(20_000), ...options, headers };
    return tls ? fetchTls(this.url + path, tls, all) : fetch(this.url + path, all);
  }

  /** Gives the parsed body, and throws on anything but 200. */
  async api(method, path, body) {
    const response = await this.fetch(path, { method, ...(body && { body: JSON.stringify(body) }) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return JSON.parse(text);
  }

  get(path) {
    return this.api("GET", path);
  }

  /** Runs the CLI against this agent. */
  drover(args, options = {}) {
    return drover(args, { ...options, env: { ...this.environment("DROVER"), ...options.env } });
  }

  /** Runs a command line that must end with `code`. A `job` is its standard input. */
  async exits(code, line, job) {
    const result = await this.drover(line.split(" "), { input: JSON.stringify(job) });
    equal(result.code, code, `${line} exited with ${result.code}\n${result.stdout}${result.stderr}`);
    return result;
  }
}
