// A real Vault server on a loopback port of its own. What it holds outlasts `kill`.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { callPeer } from "../../support/call-peer.js";
import { launchProgram } from "../../support/drover.js";
import { freePort } from "../../support/ports.js";
import { until } from "../../support/waiting.js";
import { fromCondaForge } from "../conda.js";

/** A run in namespaces of its own has had it installed beforehand. */
let installed = process.env.INSTALLED_VAULT;

export class VaultServer {
  #root = mkdtempSync(join(tmpdir(), "drover-vault-"));
  #run;
  #key;
  #launcher;

  /** `token` is then the root token. `listener` is the settings of a second one. On a `host`, it binds `bind`. */
  async start({ listener, host = { address: "127.0.0.1", launcher: [] }, bind = host.address } = {}) {
    this.#launcher = host.launcher;
    this.bin = await (installed ??= fromCondaForge("vault"));
    const port = await freePort();
    const address = `${bind}:${port}`;
    this.url = `http://${host.address}:${port}`;
    const settings = {
      api_addr: `http://${address}`,
      disable_mlock: true,
      disable_clustering: true,
      log_level: "warn",
      storage: { file: { path: join(this.#root, "data") } },
      listener: [{ tcp: { address, tls_disable: true } }, ...(listener ? [{ tcp: listener }] : [])],
    };
    writeFileSync(join(this.#root, "vault.json"), JSON.stringify(settings));
    await this.resume();
    return this;
  }

  /** Starts it again after `kill`, and unseals it. */
  async resume() {
    const [program, ...args] = [
      ...this.#launcher,
      join(this.bin, "vault"),
      "server",
      `-config=${join(this.#root, "vault.json")}`,
    ];
    this.#run = launchProgram(program, args, { env: { HOME: this.#root } });
    await until("Vault to start", () => this.get("sys/seal-status")).catch((error) => {
      throw new Error(`${error.message}\n${this.#run.stdout}${this.#run.stderr}`);
    });
    if (!this.#key) {
      const made = await this.api("PUT", "sys/init", { secret_shares: 1, secret_threshold: 1 });
      [this.#key, this.token] = [made.keys[0], made.root_token];
    }
    await this.api("PUT", "sys/unseal", { key: this.#key });
    await until("Vault to be unsealed", () => this.get("auth/token/lookup-self"));
  }

  async kill() {
    this.#run?.child.kill("SIGKILL");
    await this.#run?.exited;
  }

  async stop() {
    await this.kill();
    rmSync(this.#root, { recursive: true, force: true });
  }

  /** As root. `path` is what follows `/v1/`. */
  api(method, path, body) {
    const headers = this.token && { "X-Vault-Token": this.token };
    return callPeer("Vault", `${this.url}/v1/${path}`, { method, headers, body });
  }

  get(path) {
    return this.api("GET", path);
  }
}
