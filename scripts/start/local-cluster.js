// Three servers and two clients on consecutive ports of 127.0.0.1, the only loopback address on macOS.
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { LocalAgent } from "./local-agent.js";
import { waitFor } from "./patience.js";

const [SERVERS, CLIENTS] = [3, 2];
export const PORT_COUNT = 4 * SERVERS + CLIENTS;

/** The clients share an address, so each hands out its own range of ports. */
const DYNAMIC_PORTS = { first: 20_000, each: 6000 };

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

export class LocalCluster {
  folder = mkdtempSync(join(tmpdir(), "drover-start-"));

  static async requirePorts(first) {
    const last = first + PORT_COUNT - 1;
    for (let port = first; port <= last; port++) {
      const probe = createServer().listen(port, "127.0.0.1");
      await once(probe, "listening").catch(({ code, message }) => {
        const problem = code === "EADDRINUSE" ? "is in use" : `cannot be used (${message})`;
        throw new Error(
          `Port ${port} ${problem}, and the cluster needs ${first} to ${last}. ` +
            `Free it, or choose others: npm start -- --port ${first === 5646 ? 6646 : 5646}`,
        );
      });
      await once(probe.close(), "close");
    }
  }

  constructor(firstPort) {
    // Tasks that run as other users pass through it.
    chmodSync(this.folder, 0o711);
    const serverPorts = times(SERVERS, (i) => {
      const http = firstPort + 4 * i;
      return { http, rpc: http + 1, serf: http + 2 };
    });
    const addresses = (kind) => serverPorts.map((ports) => `127.0.0.1:${ports[kind]}`);

    this.servers = serverPorts.map((ports, i) => {
      const server_join = { retry_join: addresses("serf"), retry_interval: "1s" };
      const server = { enabled: true, bootstrap_expect: SERVERS, serve_consul_services: true, server_join };
      const config = { ports, server, dns: { port: ports.http + 3 } };
      return new LocalAgent({ name: `server${i + 1}`, folder: this.folder, config });
    });
    this.clients = times(CLIENTS, (i) => {
      const min_dynamic_port = DYNAMIC_PORTS.first + i * DYNAMIC_PORTS.each;
      const max_dynamic_port = min_dynamic_port + DYNAMIC_PORTS.each - 1;
      const config = {
        ports: { http: firstPort + 4 * SERVERS + i },
        dns: { enabled: false },
        server: { enabled: false },
        client: { servers: addresses("rpc"), min_dynamic_port, max_dynamic_port },
      };
      // Tasks outlive other agents. One in -dev mode stops them as it exits, even with no server left.
      return new LocalAgent({ name: `client${i + 1}`, folder: this.folder, flags: ["-dev"], config });
    });
    this.agents = [...this.servers, ...this.clients];
    [this.api] = this.servers;
  }

  /** Resolves once every server votes and every client is ready. */
  async start(signal) {
    for (const agent of this.agents) agent.start();
    const formed = await waitFor("the cluster to form", signal, async (limit) => {
      const dead = this.agents.find(({ hasExited }) => hasExited);
      return dead ? { dead } : this.#isFormed(limit);
    });
    if (formed.dead) throw new Error(`${formed.dead.name} could not start:\n${formed.dead.lastWords}`);
    this.leader = await waitFor("a leader", signal, async (limit) => {
      const address = await this.api.get("/v1/status/leader", limit);
      return this.servers.find(({ ports }) => address === `127.0.0.1:${ports.rpc}`);
    });
  }

  async #isFormed(signal) {
    const [peers, nodes] = await Promise.all(
      ["/v1/status/peers", "/v1/nodes"].map((path) => this.api.get(path, signal)),
    );
    return peers.length === SERVERS && nodes.filter(({ Status }) => Status === "ready").length === CLIENTS;
  }

  /** Tells of each agent that exits. Resolves on abort, or when none is left. */
  async watch(signal, tell) {
    const exits = this.agents.map(async ({ name, exited }) => {
      const [code, signalName] = await exited;
      if (!signal.aborted) tell(`${name} has exited with ${signalName ?? `status ${code}`}`);
    });
    if (!signal.aborted) await Promise.race([once(signal, "abort"), Promise.all(exits)]);
  }

  async stop() {
    try {
      await Promise.all(this.clients.map((client) => stopWithTasks(client)));
    } finally {
      // Their data is about to go, so they have nothing to hand over.
      await Promise.all(this.agents.map((agent) => agent.stop("SIGKILL")));
      rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
    }
  }
}

async function stopWithTasks(client) {
  await client.stop("SIGTERM");
  const [code] = await client.exited;
  if (code === 0) return;

  // It was killed, and has left its tasks behind. Its next start finds them.
  client.start();
  const isUp = async (signal) => client.hasExited || client.get("/v1/agent/self", signal);
  await waitFor(`${client.name} to find its tasks`, new AbortController().signal, isUp);
  await client.stop("SIGTERM");
}
