// A Docker daemon of the test's own. Start it only inside the namespaces of ../run.js.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { launchProgram } from "../../../support/drover.js";
import { until } from "../../../support/waiting.js";
import { cgroups, unmountBelow } from "./leftovers.js";

export class Docker {
  root = mkdtempSync(join(tmpdir(), "drover-docker-"));
  endpoint = `unix://${this.root}/docker.sock`;
  #daemon;

  /** `settings` are more of daemon.json. It can be started again after `halt`. */
  async start(settings = {}) {
    const path = (name) => join(this.root, name);
    const own = {
      hosts: [this.endpoint],
      "data-root": path("data"),
      "exec-root": path("run"),
      pidfile: path("pid"),
      "deprecated-key-path": path("key.json"),
      // Being relative, it is below the test's own cgroup.
      "cgroup-parent": basename(this.root),
      "exec-opts": ["native.cgroupdriver=cgroupfs"],
      "shutdown-timeout": 1,
    };
    writeFileSync(path("daemon.json"), JSON.stringify({ ...own, ...settings }));
    const daemon = (this.#daemon = launchProgram("/usr/sbin/dockerd", [
      "--config-file",
      path("daemon.json"),
    ]));
    await until("dockerd", () => daemon.child.exitCode !== null || daemon.stderr.includes("API listen on"));
    if (daemon.child.exitCode !== null) throw new Error(`dockerd exited:\n${daemon.stderr}`);
    return this;
  }

  /** For an agent. `more` is HCL for the plugin's `config`. */
  plugin(more = "") {
    return `plugin "docker" {\nconfig {\nendpoint = "${this.endpoint}"\n${more}\n}\n}`;
  }

  /** Runs Docker's own client, and gives its output. */
  async cli(...args) {
    const flags = ["--config", this.root, "--host", this.endpoint];
    const { code, stdout, stderr } = await launchProgram("/usr/bin/docker", [...flags, ...args]).exited;
    if (code !== 0) throw new Error(`docker ${args.join(" ")}: ${stderr}`);
    return stdout.trim();
  }

  async inspect(name) {
    return JSON.parse(await this.cli("inspect", name))[0];
  }

  /** The names of all its containers. */
  async containers() {
    return (await this.cli("ps", "--all", "--format", "{{.Names}}")).split("\n").filter(Boolean);
  }

  async images() {
    return (await this.cli("images", "--format", "{{.Repository}}:{{.Tag}}")).split("\n");
  }

  async removeContainers() {
    const left = await this.containers();
    if (left.length > 0) await this.cli("rm", "--force", ...left);
  }

  /** Ends the daemon, and keeps its files. */
  async halt() {
    const { child } = this.#daemon;
    child.kill("SIGTERM");
    await until("dockerd to exit", () => child.exitCode !== null || child.signalCode !== null);
  }

  /** Leaves nothing behind. */
  async stop() {
    if (this.#daemon?.child.exitCode === null) await this.removeContainers().finally(() => this.halt());
    unmountBelow(this.root);
    rmSync(this.root, { recursive: true, force: true });
    const unplug = "iptables-save | grep -vi docker | iptables-restore; iptables -P FORWARD ACCEPT";
    execFileSync("sh", ["-c", `${unplug}; ip link delete docker0 2>/dev/null || true`]);
    for (const folder of cgroups([`/${basename(this.root)}`]).toReversed()) rmdirSync(folder);
  }
}
