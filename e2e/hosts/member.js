// The agent on a host, installed and run as deploy/provision does it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Endpoint } from "../support/endpoint.js";
import { isAlive, until } from "../support/waiting.js";
import { DEPLOY } from "./builds.js";

const SERVICE = "/usr/local/bin/drover-service";

export class Member extends Endpoint {
  constructor({ host, role, index, profile, access }) {
    super({ name: host.name, host, ports: { http: 4646, rpc: 4647, serf: 4648 }, access });
    this.role = role;
    this.flags = [`--role=${role}`, `--index=${index}`, `--profile=${profile}`, "--supervisor=none"];
  }

  /** What is run on its host to bring it to the build in that archive. */
  provisioning(build) {
    return [join(DEPLOY, "provision"), ...this.flags, `--file=${build}`];
  }

  provision(build) {
    return this.host.run(...this.provisioning(build));
  }

  get pid() {
    return Number(this.host.read("/run/drover.pid"));
  }

  get isRunning() {
    try {
      return readFileSync(`/proc/${this.pid}/cmdline`, "utf8").includes("drover.cjs");
    } catch {
      return false;
    }
  }

  /** Of all its runs. */
  get output() {
    return this.host.read("/var/log/drover.log");
  }

  start() {
    return this.host.run(SERVICE, "start");
  }

  stop() {
    return this.host.run(SERVICE, "stop");
  }

  signal(name) {
    process.kill(this.pid, name);
  }

  async kill() {
    const { pid } = this;
    if (this.isRunning) this.signal("SIGKILL");
    await until(`${this.name} to die`, () => !isAlive(pid));
  }
}
