// One agent process, with a folder and loopback ports of its own.
import { equal } from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { drover, launch } from "./drover.js";
import { until } from "./waiting.js";

/** So that finished tasks keep their logs however full this machine's disk is. A test's own settings come after. */
const ROOMY = "client {\ngc_disk_usage_threshold = 100\ngc_inode_usage_threshold = 100\n}";

export class Agent {
  #run;
  #flags;

  /** `config` is HCL, added to the name, data folder and addresses. `host` is where it runs, if not here. */
  constructor({ name, root, ports, config = "", flags = [], host = { address: "127.0.0.1" } }) {
    this.host = host;
    this.name = name;
    this.ports = ports;
    this.url = `http://${host.address}:${ports.http}`;
    this.serfAddress = `${host.address}:${ports.serf}`;
    this.dataDir = join(root, name, "data");
    const path = join(root, name, "agent.hcl");
    mkdirSync(join(root, name), { recursive: true });
    writeFileSync(
      path,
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
    this.#flags = [`-config=${defaults}`, `-config=${path}`, ...flags];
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
      async () => !this.isRunning || (await this.fetch("/v1/agent/self")).ok,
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

  fetch(path, options) {
    return fetch(this.url + path, { signal: AbortSignal.timeout(20_000), ...options });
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
    return drover(args, { ...options, env: { DROVER_ADDR: this.url, ...options.env } });
  }

  /** Runs a command line that must end with `code`. A `job` is its standard input. */
  async exits(code, line, job) {
    const result = await this.drover(line.split(" "), { input: JSON.stringify(job) });
    equal(result.code, code, `${line} exited with ${result.code}\n${result.stdout}${result.stderr}`);
    return result;
  }
}
