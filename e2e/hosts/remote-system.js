// The example's remote driver, whose tasks run beside the test and on no host.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { launchProgram } from "../support/drover.js";
import { shellJob } from "../support/jobs.js";
import { CHECKOUT } from "../support/npm-start.js";
import { isAlive, until } from "../support/waiting.js";

const EXAMPLE = "examples/remote-driver";

export class RemoteSystem {
  #fleet;
  #service;

  /** Before the fleet is provisioned. Its clients run the driver of their own build. `settings` are more of its `config`. */
  async start(fleet, settings = "") {
    this.#fleet = fleet;
    const socket = join(fleet.root, "remote.sock");
    this.#service = launchProgram(process.execPath, [join(CHECKOUT, EXAMPLE, "service.js"), socket]);
    await until("the remote system", () => existsSync(socket));
    fleet.configure(
      "client/remote.hcl",
      `plugin_dir = "/opt/drover/current/${EXAMPLE}/plugins"
       plugin "remote-process" {\nconfig {\nsocket = "${socket}"\n${settings}\n}\n}`,
    );
  }

  job(id, { task, ...more } = {}) {
    const script = `echo $$ >>${this.#ledgerOf(id)}; exec sleep 3600`;
    return shellJob(id, script, { task: { Driver: "remote-process", ...task }, ...more });
  }

  /** The process of each task that the job has ever started. */
  started(id) {
    const ledger = this.#ledgerOf(id);
    return existsSync(ledger) ? readFileSync(ledger, "utf8").trim().split("\n").map(Number) : [];
  }

  running(id) {
    return this.started(id).filter(isAlive);
  }

  async stop() {
    this.#service?.child.kill("SIGKILL");
    await this.#service?.exited;
  }

  #ledgerOf(id) {
    return join(this.#fleet.root, `${id}.remote`);
  }
}
