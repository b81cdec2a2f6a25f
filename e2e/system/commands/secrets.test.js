// Plants secrets, uses and misuses each, and then looks for them wherever they must not be.
import { randomBytes, randomUUID } from "node:crypto";
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openLevelStore } from "@drover/base";
import { expect } from "chai";
import { fetchAs, holderOf, socketAs } from "../../support/access.js";
import { Cluster } from "../../support/cluster.js";
import { CHECKOUT } from "../../support/npm-start.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";

describe("planted secrets", () => {
  const cluster = new Cluster();
  const secrets = {
    variable: `variable-${randomUUID()}`,
    "registry password": `registry-${randomUUID()}`,
    "encrypt key": randomBytes(32).toString("base64"),
    "unknown token": randomUUID(),
  };
  const listening = new AbortController();
  const shown = { errors: "", events: "" };

  function clientConfig() {
    const [logins, plugins] = ["logins.json", "plugins"].map((name) => join(cluster.root, name));
    const password = secrets["registry password"];
    secrets["registry login"] = btoa(`user:${password}`);
    writeFileSync(
      logins,
      JSON.stringify({ auths: { "registry.invalid": { auth: secrets["registry login"] } } }),
    );
    mkdirSync(plugins);
    symlinkSync(join(CHECKOUT, "e2e/plugins/folder-devices.js"), join(plugins, "cards"));
    return `
      log_level  = "TRACE"
      plugin_dir = "${plugins}"
      plugin "docker" {
        config {
          auth { config = "${logins}" }
          logging { config { splunk-token = "${password}" } }
        }
      }
      plugin "cards" {
        args = ["${plugins}"]
        config { registry_password = "${password}" }
      }`;
  }

  /** From a copy of the client's store, which is locked. */
  async function nodeSecretOf({ dataDir }) {
    const copy = join(cluster.root, "copy");
    cpSync(join(dataDir, "client/store"), copy, { recursive: true });
    const store = await openLevelStore(copy);
    const identity = Buffer.from(await store.get("identity")).toString("latin1");
    await store.close();
    return identity.match(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g)[1];
  }

  async function listen() {
    const { body } = await fetchAs(
      cluster.access.token,
      cluster.server,
      "/v1/event/stream?namespace=*&index=1",
      listening,
    );
    const read = async () => {
      for await (const chunk of body) shown.events += Buffer.from(chunk);
    };
    read().catch(() => {});
  }

  async function misuse(agent, allocationId) {
    const { token, variable } = secrets;
    const Items = { password: variable };
    const raw = (body) => agent.fetch("/v1/var/db", { method: "PUT", body });
    const responses = [
      ...["unknown token", "token", "identity", "node secret"].map((name) =>
        fetchAs(secrets[name], agent, "/v1/nodes"),
      ),
      fetchAs(`${secrets.identity}x`, agent, "/v1/agent/self"),
      fetchAs(token, agent, "/v1/var/db?cas=0", { method: "PUT", body: { Items } }),
      fetchAs(token, agent, "/v1/var/bad path", { method: "PUT", body: { Items } }),
      fetchAs(token, agent, "/v1/var/db", { method: "PUT", body: { Items: { password: [variable] } } }),
      raw(`{"Items":{"password":${variable}}}`),
      raw(`{"Items":{"password":"${variable}"]}`),
      fetchAs("", agent, "/v1/acl/bootstrap", {
        method: "PUT",
        body: { BootstrapSecret: secrets["unknown token"] },
      }),
      fetchAs("", agent, "/v1/acl/token/onetime/exchange", {
        method: "PUT",
        body: { OneTimeSecretID: token },
      }),
    ];
    for (const response of await Promise.all(responses)) {
      expect(response.ok, response.url).to.equal(false);
      shown.errors += await response.text();
    }
    const exec = `/v1/client/allocation/${allocationId}/exec?task=main&command=["true"]&ws_handshake=true`;
    shown.errors += (
      await (
        await socketAs("", agent, exec, [{ version: 1, auth_token: token }])
      ).ended
    ).heard;
    shown.errors += (await agent.drover(["node", "status", `-token=${token}`])).stderr;
  }

  before(async () => {
    const server = `encrypt = "${secrets["encrypt key"]}"\nraft_snapshot_threshold = 20`;
    await cluster.start({ acl: true, servers: 2, server, config: clientConfig() });
    await listen();
    const [client] = cluster.clients;
    const writer = await holderOf(
      cluster,
      'namespace "default" { variables { path "*" { capabilities = ["write"] } } }',
    );
    Object.assign(secrets, {
      management: cluster.access.token,
      token: writer.SecretID,
      "node secret": await nodeSecretOf(client),
    });
    const once = await fetchAs(writer.SecretID, client, "/v1/acl/token/onetime", { method: "PUT" });
    secrets["one-time token"] = (await once.json()).OneTimeToken.OneTimeSecretID;

    await client.api("PUT", "/v1/var/db", { Items: { password: secrets.variable } });
    const copied = join(cluster.root, "identity");
    await cluster.register(
      shellJob("web", `echo $NOMAD_TOKEN > ${copied}; ${IDLE}`, { task: { Identity: { Env: true } } }),
    );
    const [{ ID, NodeID }] = await cluster.allocations("web");
    secrets.identity = await until("the task's identity", () => readFileSync(copied, "utf8").trim());
    expect(
      (await fetchAs(`node:${NodeID}:${secrets["node secret"]}`, client, "/v1/acl/rights")).status,
    ).to.equal(200);
    for (const agent of [...cluster.servers, client]) await misuse(agent, ID);
    await client.api("PUT", "/v1/operator/keyring/rotate?full=true");
    await client.api("PUT", "/v1/node/pools", { Name: "the-last" });
    await until("the last event", () => shown.events.includes("the-last"));
  });
  after(() => {
    listening.abort();
    return cluster.stop();
  });

  /** A piece counts, since parsers quote only what is near a mistake. */
  const foundIn = (text) =>
    Object.keys(secrets).filter(
      (name) => text.includes(secrets[name].slice(-12)) || text.includes(secrets[name].slice(0, 10)),
    );
  const agents = () => [...cluster.servers, ...cluster.clients];
  const textAt = async (path) =>
    (await Promise.all(agents().map(async (one) => (await one.fetch(path)).text()))).join();
  const filesUnder = (folder) =>
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1"))
      .join();

  /** Each with something that shows that the right text was read. */
  const PLACES = {
    logs: [
      "registered with the cluster",
      () =>
        agents()
          .map(({ output }) => output)
          .join(),
    ],
    "audit logs": [
      "variables.put",
      () =>
        agents()
          .map(({ dataDir }) => filesUnder(join(dataDir, "audit")))
          .join(),
    ],
    errors: ["Permission denied", () => shown.errors],
    metrics: [
      "nomad",
      async () => (await textAt("/v1/metrics")) + (await textAt("/v1/metrics?format=prometheus")),
    ],
    "/v1/agent/self": ["registry_password", () => textAt("/v1/agent/self")],
    "the event stream": ["ACLToken", () => shown.events],
    "nodes and allocations": [
      "raw_exec",
      async () => {
        const [{ ID, NodeID }] = await cluster.get("/v1/allocations");
        return (await textAt(`/v1/node/${NodeID}`)) + (await textAt(`/v1/allocation/${ID}`));
      },
    ],
    "the servers' data folders": [
      "the-last",
      () => cluster.servers.map(({ dataDir }) => filesUnder(dataDir)).join(),
    ],
  };

  for (const [place, [landmark, read]] of Object.entries(PLACES))
    it(`are not in ${place}`, async () => {
      const text = await read();
      expect([text.includes(landmark), foundIn(text)]).to.eql([true, []]);
    });
});
