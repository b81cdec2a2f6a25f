import { once } from "node:events";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect } from "chai";
import { fetchAs, holderOf, socketAs } from "../../support/access.js";
import { Cluster } from "../../support/cluster.js";
import { shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";

const RUNS_COMMANDS = 'namespace "default" { capabilities = ["read-logs", "alloc-exec", "alloc-node-exec"] }';

describe("a client under ACLs", () => {
  const cluster = new Cluster();
  let client, logs, exec;
  before(async () => {
    await cluster.start({ acl: true, config: 'acl { token_min_expiration_ttl = "1s" }' });
    [client] = cluster.clients;
    await cluster.register(shellJob("talker", "for i in $(seq 3000); do echo hello; sleep 0.1; done"));
    const [{ ID }] = await cluster.allocations("talker");
    logs = `/v1/client/fs/logs/${ID}?task=main&type=stdout&plain=true`;
    exec = (...words) =>
      `/v1/client/allocation/${ID}/exec?task=main&command=${encodeURIComponent(JSON.stringify(words))}`;
  });
  after(() => cluster.stop());

  const audit = (agent) =>
    readFileSync(join(agent.dataDir, "audit/audit.log"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));

  const ENDINGS = {
    "is deleted": { end: ({ AccessorID }) => cluster.server.api("DELETE", `/v1/acl/token/${AccessorID}`) },
    "loses the right": { end: ({ policy }) => cluster.server.api("DELETE", `/v1/acl/policy/${policy}`) },
    expires: { fields: { ExpirationTTL: "3s" }, end: () => {} },
  };
  for (const [how, { fields, end }] of Object.entries(ENDINGS))
    it(`ends a log and a command when their token ${how}`, async () => {
      const holder = await holderOf(cluster, RUNS_COMMANDS, fields);
      const tail = await fetchAs(holder.SecretID, client, `${logs}&follow=true`);
      const { socket, ended } = await socketAs(
        holder.SecretID,
        client,
        exec("sh", "-c", "echo begun; exec sleep 60"),
      );
      await once(socket, "message");
      await end(holder);
      expect([tail.status, await tail.text().catch(({ message }) => message)]).to.eql([200, "terminated"]);
      expect(await ended).to.include({ code: 1008, reason: "Permission denied" });
    });

  it("leaves its data folder open for other users' tasks to pass through, and its audit log closed", () => {
    const modeOf = (path) => statSync(join(client.dataDir, path)).mode & 0o777;
    expect([".", "audit", "audit/audit.log"].map(modeOf)).to.eql([0o711, 0o700, 0o600]);
  });

  it("takes a token from a websocket's handshake, and records the command's start but not its words", async () => {
    const { SecretID, AccessorID } = await holderOf(cluster, RUNS_COMMANDS);
    const run = async (auth_token) =>
      (
        await socketAs("", client, `${exec("echo", "private-word")}&ws_handshake=true`, [
          { version: 1, auth_token },
        ])
      ).ended;
    expect([(await run("")).code, (await run(SecretID)).code]).to.eql([1008, 1000]);
    const records = audit(client).slice(-2);
    expect(records.map(({ who, operation, outcome }) => [who.ID, operation, outcome])).to.eql([
      ["", "allocations.exec", "refused"],
      [AccessorID, "allocations.exec", "done"],
    ]);
    expect(JSON.stringify(records)).to.not.include("private-word");
  });

  it("takes commands for a job that is named in full, from a token that may not list jobs", async () => {
    await cluster.register({ ...shellJob("chore", "true", { type: "batch" }), ParameterizedJob: {} });
    const cases = [
      ["read-job", "job status chore", 0, "Parameterized Job Summary"],
      ["read-job", "job status chor", 1, "not found"],
      ["dispatch-job", "job dispatch -detach chore", 0, "Dispatched Job ID"],
      ["dispatch-job", "job dispatch chore", 1, "What started it still holds"],
      ["submit-job", "job revert -detach talker 7", 1, "version 7"],
    ];
    for (const [capability, line, code, words] of cases) {
      const { SecretID } = await holderOf(
        cluster,
        `namespace "default" { capabilities = ["${capability}"] }`,
      );
      const ended = await client.drover(line.split(" "), { env: { DROVER_TOKEN: SecretID } });
      expect(ended.stdout + ended.stderr, line).to.include(words);
      expect(ended.code, line).to.equal(code);
    }
  });

  it("goes on letting in a token that it knows while no server answers, and no other", async () => {
    const [known, unknown] = [await holderOf(cluster, RUNS_COMMANDS), await holderOf(cluster, RUNS_COMMANDS)];
    const status = async ({ SecretID }) => (await fetchAs(SecretID, client, logs)).status;
    expect(await status(known)).to.equal(200);
    await cluster.server.kill();
    try {
      expect([await status(known), await status(unknown)]).to.eql([200, 503]);
    } finally {
      await cluster.servers[0].start();
    }
    await until("the client to reach the server", async () => (await status(unknown)) === 200);
  });

  it("applies them because its servers do, though its own configuration does not say so", async () => {
    const { configFile: path } = client;
    await client.kill();
    writeFileSync(path, `${readFileSync(path, "utf8")}\nacl { enabled = false }`);
    await client.start();
    await until("a session", async () => (await client.fetch("/v1/agent/health")).ok);
    expect((await client.get("/v1/agent/self")).config.ACL.Enabled).to.equal(false);
    expect((await fetchAs("", client, logs)).status).to.equal(403);
  });
});

describe("a web page", () => {
  const cluster = new Cluster();
  before(() => cluster.start({ clients: 0, config: 'http_allowed_origins = ["http://console.example"]' }));
  after(() => cluster.stop());

  /** As a form or a `no-cors` fetch sends it, with no preflight. */
  async function submit(id, headers) {
    const options = { method: "POST", headers: { "Content-Type": "text/plain", ...headers } };
    const [response] = await once(
      request(`${cluster.server.url}/v1/jobs`, options).end(JSON.stringify({ Job: shellJob(id, "true") })),
      "response",
    );
    return response.resume().statusCode;
  }

  it("cannot submit a job from another origin, or from a name that was pointed at the agent", async () => {
    const rebound = `other.example:${cluster.server.ports.http}`;
    expect([
      await submit("foreign", { Origin: "http://other.example" }),
      await submit("rebound", { Origin: `http://${rebound}`, Host: rebound }),
      await submit("own", { Origin: cluster.server.url }),
      await submit("allowed", { Origin: "http://console.example" }),
    ]).to.eql([403, 403, 200, 200]);
    expect((await cluster.get("/v1/jobs")).map(({ ID }) => ID)).to.eql(["allowed", "own"]);
  });
});
