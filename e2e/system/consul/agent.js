// A real Consul agent, which is its own server, on loopback ports of its own.
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { callPeer } from "../../support/call-peer.js";
import { launchProgram } from "../../support/drover.js";
import { freePort } from "../../support/ports.js";
import { until } from "../../support/waiting.js";
import { fromCondaForge } from "../conda.js";

/** A run in namespaces of its own has had it installed beforehand. */
let installed = process.env.INSTALLED_CONSUL;

/** The folder that has the program. */
export async function installConsul() {
  return (installed ??= fromCondaForge("consul"));
}

export class ConsulAgent {
  #root = mkdtempSync(join(tmpdir(), "drover-consul-"));
  #run;
  #launcher;

  /**
   * With `acl`, all that no policy allows is denied, and `token` is the management token. It forgets everything
   * when it stops unless it is `durable`, which is slower to start. `config` is more settings, as in Consul's JSON.
   * `host` is where it runs, if not here.
   */
  async start({
    acl = false,
    durable = false,
    config = {},
    host = { address: "127.0.0.1", launcher: [] },
  } = {}) {
    this.#launcher = host.launcher;
    this.bin = await installConsul();
    this.ports = { dns: -1, serf_wan: -1 };
    for (const name of ["http", "grpc", "server", "serf_lan"]) this.ports[name] = await freePort();
    this.address = `${host.address}:${this.ports.http}`;
    this.token = acl ? randomUUID() : undefined;
    const settings = {
      node_name: "consul",
      bind_addr: "127.0.0.1",
      log_level: "warn",
      disable_update_check: true,
      connect: { enabled: true },
      ...(durable && { server: true, bootstrap: true, data_dir: join(this.#root, "data") }),
      ...(durable && { performance: { raft_multiplier: 1 } }),
      ...(acl && {
        primary_datacenter: "dc1",
        acl: { enabled: true, default_policy: "deny", tokens: { master: this.token, agent: this.token } },
      }),
      ...config,
      ports: { ...this.ports, ...config.ports },
    };
    const file = join(this.#root, "consul.json");
    writeFileSync(file, JSON.stringify(settings));
    this.flags = [`-config-file=${file}`, ...(durable ? [] : ["-dev"])];
    await this.resume();
    return this;
  }

  /** Starts it again after `kill`. */
  async resume() {
    const [program, ...args] = [...this.#launcher, join(this.bin, "consul"), "agent", ...this.flags];
    this.#run = launchProgram(program, args);
    const isReady = async () =>
      (await this.get("/v1/catalog/nodes")).length === 1 && (!this.token || this.get("/v1/acl/token/self"));
    await until("Consul to start", isReady).catch((error) => {
      throw new Error(`${error.message}\n${this.#run.stdout}${this.#run.stderr}`);
    });
  }

  async kill() {
    this.#run?.child.kill("SIGKILL");
    await this.#run?.exited;
  }

  async stop() {
    await this.kill();
    rmSync(this.#root, { recursive: true, force: true });
  }

  /** As the management token. */
  api(method, path, body) {
    const headers = this.token && { "X-Consul-Token": this.token };
    return callPeer("Consul", `http://${this.address}${path}`, { method, headers, body });
  }

  get(path) {
    return this.api("GET", path);
  }

  addPolicy(Rules) {
    return this.api("PUT", "/v1/acl/policy", { Name: `policy-${randomUUID()}`, Rules });
  }

  /** Gives the secret of a new token with those rules. */
  async addToken(rules) {
    const { ID } = await this.addPolicy(rules);
    return (await this.api("PUT", "/v1/acl/token", { Policies: [{ ID }] })).SecretID;
  }
}
