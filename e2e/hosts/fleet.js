// A cluster with a host for each agent.
import { chmodSync, cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { makeCertificates, tlsBlock } from "../support/certificates.js";
import { until } from "../support/waiting.js";
import { Host } from "./host.js";
import { Member } from "./member.js";

const PROFILE = fileURLToPath(new URL("profile", import.meta.url));

export class Fleet {
  /** Every host sees it. It goes when the fleet stops. */
  root = mkdtempSync(join(tmpdir(), "drover-fleet-"));
  profile = join(this.root, "profile");
  servers = [];
  clients = [];
  /** What every call to its agents is made with. */
  access = {};

  get members() {
    return [...this.servers, ...this.clients];
  }

  /** Any server that is running. */
  get server() {
    return this.servers.find(({ isRunning }) => isRunning);
  }

  /** Gives the hosts their addresses, and installs nothing yet. */
  async boot({ servers, clients }) {
    chmodSync(this.root, 0o711);
    cpSync(PROFILE, this.profile, { recursive: true });
    const { profile, access } = this;
    const membersOf = (role, length) =>
      Promise.all(
        Array.from({ length }, async (_, index) => {
          const host = await Host.boot(`${role}${index}`);
          return new Member({ host, role, index, profile, access });
        }),
      );
    this.servers = await membersOf("server", servers);
    this.clients = await membersOf("client", clients);
    const addresses = JSON.stringify(this.servers.map(({ host }) => host.address));
    this.configure(
      "server/tribe.hcl",
      `server {\nbootstrap_expect = ${servers}\nserver_join { retry_join = ${addresses} }\n}
       autopilot { min_quorum = ${servers} }`,
    );
    this.configure("client/tribe.hcl", `client { servers = ${addresses} }`);
  }

  /** Adds a file to its profile, for the next provisioning. */
  configure(path, text) {
    mkdirSync(dirname(join(this.profile, path)), { recursive: true });
    writeFileSync(join(this.profile, path), text);
  }

  /** Resolves once there is a leader and every client is ready. `isSecured` turns on mTLS and ACLs. */
  async provision(build, { isSecured = false } = {}) {
    if (isSecured) await this.#secure();
    await Promise.all(this.members.map((member) => member.provision(build)));
    await this.leader();
    if (isSecured) this.access.token = (await this.server.api("POST", "/v1/acl/bootstrap")).SecretID;
    await until("the clients to be ready", async () => {
      const nodes = await this.get("/v1/nodes");
      return nodes.filter(({ Status }) => Status === "ready").length === this.clients.length;
    });
  }

  async #secure() {
    const addresses = this.members.map(({ host }) => host.address);
    const certificates = await makeCertificates(join(this.root, "tls"), addresses);
    for (const role of ["server", "client"])
      this.configure(`${role}/tls.hcl`, `${tlsBlock(certificates[role])}\nacl { enabled = true }`);
    this.access.tls = certificates.cli;
  }

  get(path) {
    return this.server.get(path);
  }

  leader() {
    return until("a leader", async () => {
      const address = await this.get("/v1/status/leader");
      return this.servers.find(({ host }) => address === `${host.address}:4647`);
    });
  }

  /** Runs a command line that must succeed, and gives its output. */
  async cli(line) {
    return (await this.server.exits(0, line)).stdout;
  }

  /** What it made may not exist yet. */
  submit(job) {
    return this.server.exits(0, "job run -detach -", { Job: job });
  }

  /** Resolves with those of a job's allocations that have the client status and `also` pass, once they are `count`. */
  allocations(jobId, { status = "running", count = 1, also = () => true } = {}) {
    return until(`${count} ${status} of ${jobId}`, async () => {
      const all = await this.get(`/v1/job/${encodeURIComponent(jobId)}/allocations`);
      const matching = all.filter((one) => one.ClientStatus === status && also(one));
      if (matching.length === count) return matching;
      throw new Error(`they are: ${all.map(({ ClientStatus }) => ClientStatus).join(", ")}`);
    });
  }

  /** Resolves with a job's latest deployment, once that has the status. */
  deployment(jobId, status, timeoutMs) {
    const probe = async () => {
      const latest = await this.get(`/v1/job/${encodeURIComponent(jobId)}/deployment`);
      if (latest?.Status === status) return latest;
      throw new Error(`it is ${latest?.Status}: ${latest?.StatusDescription}`);
    };
    return until(`the deployment of ${jobId} to be ${status}`, probe, timeoutMs);
  }

  clientOf({ NodeName }) {
    return this.clients.find(({ name }) => name === NodeName);
  }

  async stop() {
    await Promise.all(this.members.map(({ host }) => host.destroy()));
    rmSync(this.root, { recursive: true, force: true });
  }
}
