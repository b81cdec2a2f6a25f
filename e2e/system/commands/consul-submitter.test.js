import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { ConsulAgent } from "../consul/agent.js";
import { namespaces } from "../consul/namespaces.js";
import { ConsulProxy } from "../consul/proxy.js";

const DENIED = "job-submitter consul token denied:";
const WRITES_WEB = 'service "web" { policy = "write" }';

const jobFile = (id, { job = "", group = 'service { name = "web" }', task = "" } = {}) => `
  job "${id}" {
    ${job}
    group "g" {
      count = 0
      ${group}
      task "t" {
        driver = "raw_exec"
        config { command = "true" }
        ${task}
      }
    }
  }`;

describe("servers that check the submitter's Consul token", () => {
  const consul = new ConsulAgent();
  const cluster = new Cluster();
  const slowTokens = new Set();
  // Longer than any other write may take.
  const slow = (call, next) =>
    slowTokens.has(call.token) ? sleep(10_500).then(() => next(call)) : next(call);
  const proxy = new ConsulProxy(consul, [slow, namespaces("apple", "banana")]);
  let slowRun;

  const run = (input, flags = [], env = {}, agent = cluster.server) =>
    agent.drover(["job", "run", "-detach", ...flags, "-"], { input, env });
  async function refusal(...args) {
    const { code, stderr } = await run(...args);
    return code === 0 ? "none" : stderr;
  }
  async function tokenOf(body, Namespace = "") {
    const response = await fetch(`http://${proxy.address}/v1/acl/token`, {
      method: "PUT",
      headers: { "X-Consul-Token": consul.token },
      body: JSON.stringify({ ...body, Namespace }),
    });
    return `-consul-token=${(await response.json()).SecretID}`;
  }
  const withRules = async (rules, namespace) =>
    tokenOf({ Policies: [{ ID: (await consul.addPolicy(rules)).ID }] }, namespace);

  before(async () => {
    await consul.start({ acl: true });
    await proxy.start();
    const token = await consul.addToken('acl = "read"\nagent_prefix "" { policy = "read" }');
    const config = `consul {
      address               = "${proxy.address}"
      token                 = "${token}"
      allow_unauthenticated = false
      auto_advertise        = false
      timeout               = "20s"
    }`;
    await cluster.start({ config });
    const [tardy] = slowTokens.add(await consul.addToken(WRITES_WEB));
    slowRun = run(jobFile("slow"), [`-consul-token=${tardy}`], {}, cluster.clients[0]);
  });
  after(async () => {
    await cluster.stop().finally(() => {
      proxy.stop();
      return consul.stop();
    });
  });

  it("refuse a job with no token, one that is no UUID, or one that Consul does not know", async () => {
    expect(await refusal(jobFile("a"))).to.include(`${DENIED} missing consul token`);
    expect(await refusal(jobFile("a"), ["-consul-token=abc"])).to.include(`${DENIED} missing consul token`);
    expect(await refusal(jobFile("a"), [`-consul-token=${crypto.randomUUID()}`])).to.include(
      `${DENIED} unable to read consul token`,
    );
    expect((await cluster.server.fetch("/v1/job/a")).status).to.equal(404);
  });

  it("ask nothing of a job whose services are native", async () => {
    expect(
      await refusal(jobFile("native", { group: 'service {\nname = "web"\nprovider = "nomad"\n}' })),
    ).to.equal("none");
  });

  it("accept rights from a policy, a role's policy, a service identity and global management", async () => {
    const Policies = [{ ID: (await consul.addPolicy(WRITES_WEB)).ID }];
    const role = await consul.api("PUT", "/v1/acl/role", { Name: "web", Policies });
    const holders = [
      { Policies },
      { Roles: [{ ID: role.ID }] },
      { ServiceIdentities: [{ ServiceName: "web" }] },
    ];
    const flags = [
      ...(await Promise.all(holders.map((one) => tokenOf(one)))),
      `-consul-token=${consul.token}`,
    ];
    for (const flag of flags) expect(await refusal(jobFile("b"), [flag])).to.equal("none");
  });

  it("name the service or the template that the token has no right to", async () => {
    const flags = [await withRules(WRITES_WEB)];
    expect(await refusal(jobFile("c", { task: 'service { name = "db" }' }), flags)).to.include(
      `${DENIED} insufficient Consul ACL permissions to write service "db"`,
    );
    expect(
      await refusal(jobFile("c", { task: 'template {\ndata = "x"\ndestination = "x"\n}' }), flags),
    ).to.include(`${DENIED} insufficient Consul ACL permissions to use template`);
  });

  it("judge the token in each namespace that the job uses", async () => {
    const [nested, ofApple] = await Promise.all([
      withRules(`namespace_prefix "app" {\n${WRITES_WEB}\n}`),
      withRules(WRITES_WEB, "apple"),
    ]);
    expect(await refusal(jobFile("d"), [nested, "-consul-namespace=apple"])).to.equal("none");
    const inBanana = jobFile("d", { group: 'consul { namespace = "banana" }\nservice { name = "web" }' });
    expect(await refusal(inBanana, [nested, "-consul-namespace=apple"])).to.include("insufficient");
    expect(await refusal(inBanana, [ofApple])).to.include('consul ACL token cannot use namespace "banana"');
    expect(await refusal(jobFile("d"), [ofApple])).to.include(
      'consul ACL token requires using namespace "apple"',
    );
  });

  it("take the token from the flag, else the environment, else the file, and keep it nowhere", async () => {
    const [good, bad] = await Promise.all([
      consul.addToken(WRITES_WEB),
      consul.addToken('operator = "read"'),
    ]);
    const holding = (token) => jobFile("e", { job: `consul_token = "${token}"` });
    expect(await refusal(holding(good), [`-consul-token=${bad}`], { CONSUL_HTTP_TOKEN: good })).to.include(
      DENIED,
    );
    expect(await refusal(holding(good), [], { CONSUL_HTTP_TOKEN: bad })).to.include(DENIED);
    expect(await refusal(holding(good))).to.equal("none");
    const shown = await Promise.all(
      ["", "/versions", "/submission?version=0"].map((end) => cluster.get(`/v1/job/e${end}`)),
    );
    expect(shown[2].Source).to.include('consul_token = ""');
    expect(JSON.stringify(shown) + cluster.server.output).not.to.include(good);
  });

  it("check a revert as they do a new version", async () => {
    const flag = `-consul-token=${consul.token}`;
    await run(jobFile("f"), [flag]);
    await run(jobFile("f", { group: "" }));
    expect((await cluster.server.exits(1, "job revert -detach f 0")).stderr).to.include(DENIED);
    await cluster.server.exits(0, `job revert -detach ${flag} f 0`);
  });

  it("wait for a slow Consul, also when asked through a client", async () => {
    expect(await slowRun).to.include({ code: 0 });
    expect((await cluster.get("/v1/job/slow")).Version).to.equal(0);
  });

  it("say that Consul is out of reach, at once", async () => {
    proxy.stop();
    expect(await refusal(jobFile("g"), [`-consul-token=${consul.token}`])).to.match(
      /denied: .* cannot reach Consul at/,
    );
  });
});
