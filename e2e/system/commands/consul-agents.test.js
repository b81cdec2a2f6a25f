import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { Agent } from "../../support/agent.js";
import { freePorts } from "../../support/ports.js";
import { until } from "../../support/waiting.js";
import { ConsulAgent } from "../consul/agent.js";
import { ConsulProxy } from "../consul/proxy.js";

const RULES = `
  agent_prefix "" { policy = "read" }
  node_prefix "" { policy = "read" }
  service_prefix "nomad" { policy = "write" }`;

describe("agents that know only where Consul is", () => {
  const root = mkdtempSync(join(tmpdir(), "drover-e2e-"));
  const consul = new ConsulAgent();
  const proxy = new ConsulProxy(consul);
  const agents = [];
  let token, servers, client;

  async function start(name, role, settings = "") {
    const config = `${role}\nconsul {\naddress = "${proxy.address}"\ntoken = "${token}"\n${settings}\n}`;
    const agent = new Agent({ name, root, ports: await freePorts(), config });
    agents.push(agent);
    await agent.start();
    return agent;
  }
  const entries = (name) => consul.get(`/v1/catalog/service/${name}`);
  const listed = async (name) =>
    (await entries(name)).map((one) => `${one.ServiceTags} ${one.ServicePort}`).sort();

  before(async () => {
    await consul.start({ acl: true });
    await proxy.start();
    token = await consul.addToken(RULES);
    const server = "server {\nenabled = true\nbootstrap_expect = 2\n}";
    [client, ...servers] = await Promise.all([
      start("client", 'client {\nenabled = true\nnetwork_interface = "lo"\n}', 'tags = ["blue"]'),
      start("first", server),
      start("second", server),
    ]);
  });
  after(async () => {
    await Promise.all(agents.map((agent) => agent.kill()));
    proxy.stop();
    await consul.stop();
    rmSync(root, { recursive: true, force: true });
  });

  it("form a cluster, and its client joins it", async () => {
    await until("the client to be ready", async () => (await client.get("/v1/nodes"))[0].Status === "ready");
    expect(await client.get("/v1/status/peers")).to.have.length(2);
  });

  it("advertise each port with a check, by their own token, which they never show", async () => {
    const ports = servers.flatMap((one) => Object.entries(one.ports).map(([tag, port]) => `${tag} ${port}`));
    expect(await listed("nomad")).to.eql(ports.sort());
    expect(await listed("nomad-client")).to.eql([`http,blue ${client.ports.http}`]);
    const registrations = proxy.callsTo("/v1/agent/service/register");
    expect(registrations.map((call) => call.token)).to.eql(Array(7).fill(token));
    const checks = registrations.flatMap(({ body }) => body.Checks);
    expect(checks.filter(({ TCP }) => TCP)).to.have.length(4);
    for (const { HTTP } of checks.filter((check) => check.HTTP))
      expect((await fetch(HTTP)).status).to.equal(200);
    expect(JSON.stringify(await client.get("/v1/agent/self")) + client.output).not.to.include(token);
  });

  it("do not take the servers of another region for theirs", async () => {
    const before = proxy.callsTo("/v1/catalog/service/").length;
    const role = 'region = "elsewhere"\nclient {\nenabled = true\nnetwork_interface = "lo"\n}';
    const stranger = await start("stranger", role, "auto_advertise = false");
    await until("two looks", () => proxy.callsTo("/v1/catalog/service/").length >= before + 2);
    expect((await stranger.get("/v1/agent/self")).stats.client.known_servers).to.equal("");
    expect(await entries("nomad-client")).to.have.length(1);
  });

  it("leave Consul when they stop", async () => {
    await client.kill("SIGTERM");
    await until("the client's service to go", async () => (await entries("nomad-client")).length === 0);
  });
});
