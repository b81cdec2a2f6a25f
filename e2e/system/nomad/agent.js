// A real Nomad agent, which is a server and a client. Start it only inside the namespaces of ../workloads/run.js.
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launchProgram } from "../../support/drover.js";
import { freePorts } from "../../support/ports.js";
import { until } from "../../support/waiting.js";
import { unmountBelow } from "../workloads/support/leftovers.js";
import { installNomad } from "./programs.js";

/** Left to itself, it looks for updates, clouds, Consul and Vault. */
const configOf = (dataDir, { http, rpc, serf }, { client, server, acl }) => `
  name                 = "nomad0"
  data_dir             = "${dataDir}"
  bind_addr            = "127.0.0.1"
  disable_update_check = true
  ports {
    http = ${http}
    rpc  = ${rpc}
    serf = ${serf}
  }
  advertise {
    http = "127.0.0.1"
    rpc  = "127.0.0.1"
    serf = "127.0.0.1"
  }
  consul {
    auto_advertise   = false
    server_auto_join = false
    client_auto_join = false
  }
  server {
    enabled          = true
    bootstrap_expect = 1
    ${server}
  }
  acl { enabled = ${acl} }
  client {
    enabled           = true
    network_interface = "lo"
    cpu_total_compute = 10000
    memory_total_mb   = 10000
    options = {
      "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
      "driver.allowlist"     = "raw_exec,exec"
    }
    ${client}
  }
  plugin "raw_exec" {
    config { enabled = true }
  }`;

export class NomadAgent {
  root = mkdtempSync(join(tmpdir(), "drover-nomad-"));
  dataDir = join(this.root, "data");
  token = "";
  #program;
  #run;

  /** `client` and `server` are more HCL for those blocks. With `acl`, calls carry the management token. */
  async start({ client = "", server = "", acl = false } = {}) {
    if (!process.env.INSTALLED_NOMAD) throw new Error("Nomad is started only where it can reach nothing.");
    chmodSync(this.root, 0o711);
    const ports = await freePorts();
    const file = join(this.root, "agent.hcl");
    writeFileSync(file, configOf(this.dataDir, ports, { client, server, acl }));
    this.url = `http://127.0.0.1:${ports.http}`;
    this.#program = await installNomad();
    this.#run = launchProgram(this.#program, ["agent", `-config=${file}`], {
      env: { CHECKPOINT_DISABLE: "1" },
    });
    if (acl)
      this.token = await this.until(
        "Nomad's ACLs",
        async () => JSON.parse(await this.cli("acl bootstrap -json")).SecretID,
      );
    await this.until("Nomad's node", async () => (await this.get("/v1/nodes"))[0].Status === "ready");
    return this;
  }

  /** Nomad takes its time: a client that is early for the first signing key waits for up to 30 s. */
  until(what, probe) {
    return until(what, probe, 60_000).catch((error) => {
      throw new Error(`${error.message}\n${(this.#run.stdout + this.#run.stderr).slice(-2000)}`, {
        cause: error,
      });
    });
  }

  fetch(path, options) {
    return fetch(this.url + path, {
      headers: { "X-Nomad-Token": this.token },
      signal: AbortSignal.timeout(20_000),
      ...options,
    });
  }

  async get(path) {
    const response = await this.fetch(path);
    if (!response.ok) throw new Error(`GET ${path}: ${response.status} ${await response.text()}`);
    return response.json();
  }

  cli(line, input) {
    return nomadCli({ NOMAD_ADDR: this.url, NOMAD_TOKEN: this.token }, line, input);
  }

  async stop() {
    this.#run?.child.kill("SIGKILL");
    await this.#run?.exited;
    unmountBelow(this.root);
    rmSync(this.root, { recursive: true, force: true });
  }
}

/** Runs Nomad's CLI, which must succeed. Gives its output. */
export async function nomadCli(env, line, input) {
  const options = { env: { ...env, CHECKPOINT_DISABLE: "1" }, input };
  const { code, stdout, stderr } = await launchProgram(await installNomad(), line.split(" "), options).exited;
  if (code !== 0) throw new Error(`nomad ${line} exited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}
