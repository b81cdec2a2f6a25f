// One run of one case, for one program: new processes on empty folders. drover and Nomad get the same configuration.
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { unmountBelow } from "../e2e/system/workloads/support/leftovers.js";
import { Member } from "./member.js";

/** Left to itself, Nomad looks for updates, clouds, Consul and Vault. */
const configOf = ({ name, address, dataDir }, role) => `
  name                 = "${name}"
  data_dir             = "${dataDir}"
  bind_addr            = "${address}"
  disable_update_check = true
  advertise {
    http = "${address}"
    rpc  = "${address}"
    serf = "${address}"
  }
  consul {
    auto_advertise   = false
    server_auto_join = false
    client_auto_join = false
  }
  limits {
    http_max_conns_per_client = 0
    rpc_max_conns_per_client  = 0
  }
  ${role}`;

export class Trial {
  folder = mkdtempSync(join(tmpdir(), "drover-bench-"));
  servers = [];
  #members = [];
  #scale;
  #startMs = performance.now();

  constructor(program, scale, say) {
    this.program = program;
    this.#scale = scale;
    this.say = say;
    chmodSync(this.folder, 0o711);
  }

  get seconds() {
    return (performance.now() - this.#startMs) / 1000;
  }

  scaled(count) {
    return Math.max(1, Math.round(count * this.#scale));
  }

  /** Starts the program with the arguments that `argumentsOf` gives for the new member. */
  launch(name, argumentsOf, { address = `127.0.1.${this.#members.length + 1}`, port = 4646 } = {}) {
    const args = argumentsOf({ name, address, dataDir: join(this.folder, name) });
    const command = [...this.program.command, ...args];
    const member = new Member({ name, address, port, folder: this.folder, command });
    this.#members.push(member);
    return member.start();
  }

  /** `settings` are more of their `server` block. It does not wait for them. */
  startServers(length, settings = "") {
    const addresses = Array.from({ length }, (_, i) => `127.0.0.${11 + i}`);
    const role = `server {
      enabled          = true
      bootstrap_expect = ${length}
      server_join {
        retry_join     = ${JSON.stringify(length > 1 ? addresses : [])}
        retry_interval = "1s"
      }
      ${settings}
    }`;
    this.servers = addresses.map((address, i) => this.#startAgent(`server${i}`, role, { address }));
  }

  startClient() {
    const role = `client {
      enabled           = true
      servers           = ${JSON.stringify(this.servers.map(({ address }) => address))}
      network_interface = "lo"
      cpu_total_compute = 100000
      memory_total_mb   = 100000
      options = {
        "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
        "driver.allowlist"     = "raw_exec"
      }
    }
    plugin "raw_exec" {
      config { enabled = true }
    }`;
    return this.#startAgent("client", role);
  }

  #startAgent(name, role, place) {
    const file = join(this.folder, `${name}.hcl`);
    const argumentsOf = (member) => {
      writeFileSync(file, configOf(member, role));
      return ["agent", `-config=${file}`];
    };
    return this.launch(name, argumentsOf, place);
  }

  /** Once every server that runs votes, and Nomad has made the key that it needs before it takes nodes. */
  leader() {
    const running = this.servers.filter(({ isRunning }) => isRunning);
    return this.until("a leader", async () => {
      const { Servers } = await running[0].get("/v1/operator/raft/configuration");
      const entryOf = ({ address }) => Servers.find(({ Address }) => Address === `${address}:4647`);
      const leader = running.find((server) => entryOf(server).Leader);
      const hasKey = (await leader.get("/.well-known/jwks.json")).keys.length > 0;
      return hasKey && running.every((server) => entryOf(server).Voter) && leader;
    });
  }

  /** Asks until `probe` gives something, and returns that. A throw counts as "not yet". */
  async until(what, probe, { everyMs = 10, limitMs = 240_000 } = {}) {
    let cause;
    for (const endMs = performance.now() + limitMs; performance.now() < endMs; await sleep(everyMs)) {
      const found = await Promise.resolve()
        .then(probe)
        .catch((error) => void (cause = error));
      if (found) return found;
    }
    throw new Error(`Waited in vain for ${what}${cause ? `: ${cause.message}` : "."}`);
  }

  lastWords() {
    return this.#members.map(({ name, output }) => `--- ${name}\n${output.slice(-1200)}`).join("\n");
  }

  /** A profile is written only at an orderly exit. */
  async end() {
    const isProfiled = this.program.command.some((word) => word.startsWith("--cpu-prof"));
    for (const member of this.#members.toReversed())
      if (member.isRunning) await member.kill(isProfiled ? "SIGINT" : "SIGKILL");
    unmountBelow(this.folder);
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Does `act` for 0 up to `count`, so many at once. Gives the milliseconds that each took, and all together. */
export async function drive(count, atOnce, act) {
  const [latencies, startMs] = [[], performance.now()];
  let next = 0;
  const lane = async () => {
    while (next < count) {
      const beginMs = performance.now();
      await act(next++);
      latencies.push(performance.now() - beginMs);
    }
  };
  await Promise.all(Array.from({ length: atOnce }, lane));
  return { latencies, elapsedMs: performance.now() - startMs };
}

export const pidsOf = (members) => members.map(({ pid }) => pid);
