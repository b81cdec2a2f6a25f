// Real agent processes on loopback.
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Agent } from "./agent.js";
import { makeCertificates, tlsBlock } from "./certificates.js";
import { freePorts } from "./ports.js";
import { until } from "./waiting.js";

const LOOPBACK = process.platform === "darwin" ? "lo0" : "lo";

const loopback = (ports) => JSON.stringify(ports.map((port) => `127.0.0.1:${port}`));

const serverConfig = (all, extra) => `
  server {
    enabled          = true
    bootstrap_expect = ${all.length}
    server_join {
      retry_join     = ${loopback(all.map(({ serf }) => serf))}
      retry_interval = "1s"
    }
    ${extra}
  }
  `;

const clientConfig = (all, extra, device) => `
  client {
    enabled           = true
    servers           = ${loopback(all.map(({ rpc }) => rpc))}
    network_interface = "${device}"
    cpu_total_compute = 10000
    memory_total_mb   = 10000
    ${extra}
  }
  plugin "raw_exec" {
    config { enabled = true }
  }
  `;

export class Cluster {
  /** A folder for the test's own files too. It goes when the cluster stops. */
  root = mkdtempSync(join(tmpdir(), "drover-e2e-"));
  servers = [];
  clients = [];
  /** What every call to its agents is made with. */
  access = {};

  /**
   * Resolves once there is a leader and every client is ready. `server` and `client` are more HCL for those
   * blocks, and `config` for every agent. Tasks get their ports on `device`. With `tls`, all ports need
   * certificates. With `acl`, ACLs are bootstrapped, and calls carry the management token.
   */
  async start({
    servers = 1,
    clients = 1,
    server = "",
    client = "",
    config = "",
    device = LOOPBACK,
    tls = false,
    acl = false,
  } = {}) {
    chmodSync(this.root, 0o711);
    if (tls) this.certificates = await makeCertificates(join(this.root, "tls"));
    this.access.tls = this.certificates?.cli;
    const secured = (role) =>
      `${tls ? tlsBlock(this.certificates[role]) : ""}\n${acl ? "acl { enabled = true }" : ""}`;
    const ports = [];
    for (let i = 0; i < servers + clients; i++) ports.push(await freePorts());
    const all = ports.slice(0, servers);
    const agent = (name, own, role) =>
      new Agent({ name, root: this.root, ports: own, config: `${role}\n${config}`, access: this.access });
    this.servers = all.map((own, i) =>
      agent(`server${i}`, own, serverConfig(all, server) + secured("server")),
    );
    this.clients = ports
      .slice(servers)
      .map((own, i) => agent(`client${i}`, own, clientConfig(all, client, device) + secured("client")));

    await Promise.all([...this.servers, ...this.clients].map((one) => one.start()));
    await this.leader();
    if (acl) this.access.token = (await this.server.api("POST", "/v1/acl/bootstrap")).SecretID;
    const ready = async () => (await this.get("/v1/nodes")).filter(({ Status }) => Status === "ready");
    await until("the clients to be ready", async () => (await ready()).length === clients);
    return this;
  }

  /** Starts a server that knows of no other. */
  async addServer({ server = "", config = "" } = {}) {
    const agent = new Agent({
      name: `server${this.servers.length}`,
      root: this.root,
      ports: await freePorts(),
      access: this.access,
      config: `server {\nenabled = true\n${server}\n}\n${config}`,
    });
    this.servers.push(agent);
    await agent.start();
    return agent;
  }

  /** Any server that is running. */
  get server() {
    return this.servers.find(({ isRunning }) => isRunning);
  }

  get(path) {
    return this.server.get(path);
  }

  leader() {
    return until("a leader", async () => {
      const address = await this.get("/v1/status/leader");
      return this.servers.find(({ isRunning, ports }) => isRunning && address === `127.0.0.1:${ports.rpc}`);
    });
  }

  register(job, through = this.server) {
    return through.api("PUT", "/v1/jobs", { Job: job });
  }

  /** Resolves with a job's allocations of that client status, once there are `count` of them. */
  allocations(jobId, status = "running", count = 1) {
    return until(`${count} ${status} of ${jobId}`, async () => {
      const all = await this.get(`/v1/job/${encodeURIComponent(jobId)}/allocations`);
      const matching = all.filter(({ ClientStatus }) => ClientStatus === status);
      return matching.length === count && matching;
    });
  }

  /** Tasks outlive agents, so it has the cluster stop them first. `beforeRemoval` comes before its folder goes. */
  async stop({ beforeRemoval } = {}) {
    const agents = [...this.servers, ...this.clients];
    try {
      if (this.clients.length > 0) await this.#stopTasks(agents);
    } finally {
      await Promise.all(agents.map((agent) => agent.kill()));
      for (const agent of agents) agent.killPlugins();
      beforeRemoval?.();
      rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
    }
  }

  async #stopTasks(agents) {
    await Promise.all(agents.filter(({ isRunning }) => !isRunning).map((agent) => agent.start()));
    for (const { ID, Namespace } of await this.get("/v1/jobs?namespace=*"))
      await this.server.api("DELETE", `/v1/job/${encodeURIComponent(ID)}?namespace=${Namespace}`);
    const isLive = ({ ClientStatus }) => ClientStatus === "pending" || ClientStatus === "running";
    await until(
      "every task to stop",
      async () => !(await this.get("/v1/allocations?namespace=*")).some(isLive),
    );
  }
}
