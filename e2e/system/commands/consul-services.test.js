import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { ONCE, quickTemplate, workloadsOf } from "../../support/workloads.js";
import { ConsulAgent } from "../consul/agent.js";
import { jwtLogin } from "../consul/jwt-login.js";
import { ConsulProxy } from "../consul/proxy.js";

const READS = `
  agent_prefix "" { policy = "read" }
  node_prefix "" { policy = "read" }
  service_prefix "" { policy = "read" }`;
const Networks = [{ DynamicPorts: [{ Label: "http" }] }];
const script = (line, more) => ({
  Name: "probe-${NOMAD_JOB_NAME}",
  Type: "script",
  Command: "/bin/sh",
  Args: ["-c", line],
  Interval: "1s",
  Timeout: "5s",
  ...more,
});

/** `rules` are those of the agents' own token. A test can set `interfere` to answer calls in Consul's place. */
function withConsul({ rules, settings = "", durable = false, config: own }) {
  const rig = { consul: new ConsulAgent(), cluster: new Cluster() };
  const { consul, cluster } = rig;
  before(async () => {
    await consul.start({ acl: true, durable, config: own });
    const taskPolicy = await consul.addPolicy(`${READS}\nkey_prefix "open/" { policy = "read" }`);
    rig.login = jwtLogin(consul, {
      keysUrl: () => `${cluster.server.url}/.well-known/jwks.json`,
      taskPolicy,
    });
    rig.proxy = await new ConsulProxy(consul, [
      (call, next) => rig.interfere?.(call) ?? next(call),
      rig.login,
    ]).start();
    rig.token = await consul.addToken(rules);
    const config = `consul {
      address        = "${rig.proxy.address}"
      token          = "${rig.token}"
      auto_advertise = false
      ${settings}
    }`;
    await cluster.start({ config });
  });
  afterEach(() => void (rig.interfere = undefined));
  after(async () => {
    await cluster.stop().finally(() => {
      rig.proxy?.stop();
      return consul.stop();
    });
  });
  return Object.assign(rig, workloadsOf(cluster), {
    registered: async (name) =>
      Object.values(await consul.get("/v1/agent/services")).filter(({ Service }) => Service === name),
    statuses: async (name) =>
      (await consul.get(`/v1/health/checks/${name}`)).map(({ Status }) => Status).join(),
    putKey: (key, value) => consul.api("PUT", `/v1/kv/${key}`, value),
  });
}

describe("services that log in to a Consul which denies by default", () => {
  const rig = withConsul({
    rules: READS,
    settings: 'service_identity { aud = ["consul.io"] }\ntask_identity {\naud = ["consul.io"]\nttl = "1h"\n}',
  });
  const { cluster, consul, run, stop, read, holds, says, registered, statuses, putKey } = rig;
  const loginOf = (name) => rig.login.logins.find(({ claims }) => claims.nomad_service === name);

  it("register, update TTLs and deregister with their own tokens, under interpolated names, and then log out", async () => {
    const group = {
      Networks,
      Services: [
        {
          Name: "${NOMAD_JOB_NAME}-front",
          PortLabel: "http",
          Checks: [script("true", { TaskName: "main" })],
        },
      ],
    };
    const task = {
      Meta: { kind: "back" },
      Services: [{ Name: "shop-${NOMAD_META_kind}", Checks: [script("exit 1")] }],
    };
    const shop = await run(shellJob("shop", IDLE, { group, task }));
    await until(
      "both results",
      async () => `${await statuses("shop-front")} ${await statuses("shop-back")}` === "passing warning",
    );
    await until("a look at the checks", () => rig.proxy.callsTo("/v1/agent/checks").length > 0);
    await stop(shop);
    await until("both logouts", () => loginOf("shop-front").isOut && loginOf("shop-back").isOut);

    for (const [name, id] of [
      ["shop-front", `_nomad-task-${shop.ID}-group-app-shop-front-http`],
      ["shop-back", `_nomad-task-${shop.ID}-main-shop-back-`],
    ]) {
      const registrations = rig.proxy
        .callsTo("/v1/agent/service/register")
        .filter(({ body }) => body.ID === id);
      const [check] = registrations[0].body.Checks;
      expect(check).to.include({ Name: "probe-shop", TTL: "32s" }).and.not.have.property("Interval");
      expect(check.CheckID).to.match(/^_nomad-check-[\da-f]{40}$/);
      const updates = rig.proxy.callsTo(`/v1/agent/check/update/${check.CheckID}`);
      const removals = rig.proxy.callsTo(`/v1/agent/service/deregister/${id}`);
      const { token } = loginOf(name);
      for (const calls of [registrations, updates, removals])
        expect([...new Set(calls.map((call) => call.token))], name).to.eql([token]);
      expect(rig.proxy.calls.findLast((call) => call.token === token).path).to.equal("/v1/acl/logout");
      expect(await registered(name)).to.eql([]);
    }
    expect(new Set(rig.proxy.callsTo("/v1/agent/checks").map(({ token }) => token))).to.eql(
      new Set([rig.token]),
    );
    expect(loginOf("shop-front").claims)
      .to.include({
        aud: "consul.io",
        nomad_allocation_id: shop.ID,
        nomad_job_id: "shop",
        nomad_namespace: "default",
        sub: "global:default:shop:app:shop-front:consul-service_${NOMAD_JOB_NAME}-front-http",
      })
      .and.not.have.any.keys("exp", "nomad_task", "consul_namespace");
  });

  it("deregister with their own tokens after the agent has died", async () => {
    const lasting = await run(shellJob("lasting", IDLE, { group: { Services: [{ Name: "lasting" }] } }));
    const [{ ID }] = await registered("lasting");
    await cluster.clients[0].kill();
    await cluster.server.api("DELETE", "/v1/job/lasting");
    await cluster.clients[0].start();
    await until("the logout", () => loginOf("lasting").isOut);
    const removals = rig.proxy.callsTo(`/v1/agent/service/deregister/${ID}`);
    expect(removals.map(({ token }) => token)).to.eql([loginOf("lasting").token]);
    expect(rig.login.logins.filter(({ claims }) => claims.nomad_allocation_id === lasting.ID)).to.have.length(
      1,
    );
  });

  it("fail their allocation if a login does, and log out those that had succeeded", async () => {
    const Services = [{ Name: "welcome" }, { Name: "stranger", Identity: { Audience: ["elsewhere"] } }];
    const failed = await run(shellJob("refused", IDLE, { group: { Services, ...ONCE } }), "failed");
    await says(failed, 'failed to derive Consul token for service "stranger": Consul answered 403');
    await until("the logout", () => loginOf("welcome").isOut);
  });

  it("give templates the task's token, and say what that may not read", async () => {
    await Promise.all([putKey("open/colour", "red"), putKey("closed/colour", "blue")]);
    const reader = (id, key) =>
      shellJob(id, IDLE, { task: { Templates: [quickTemplate("local/out", `{{ key "${key}" }}`)] } });
    const allowed = await run(reader("allowed", "open/colour"));
    await holds(allowed, "local/out", "red");
    const { token, claims } = rig.login.logins.find((one) => one.claims.nomad_allocation_id === allowed.ID);
    expect(claims)
      .to.include({ nomad_task: "main", sub: "global:default:allowed:app:main:consul_default" })
      .and.have.property("exp");
    expect(read(allowed, "secrets/consul_token")).to.equal(token);
    expect(rig.proxy.callsTo("/v1/kv/open/colour")[0].token).to.equal(token);
    await says(
      await run(reader("denied", "closed/colour"), "pending"),
      "Permission denied for kv.block(closed/colour)",
    );
  });

  const loginsOf = (name) => rig.login.logins.filter(({ claims }) => claims.nomad_service === name);

  it("log in once more to be deregistered, if their token went while Consul was away", async () => {
    const late = await run(shellJob("late", IDLE, { group: { Services: [{ Name: "late" }] } }));
    rig.interfere = () => ({ status: 503 });
    await stop(late);
    await consul.api("DELETE", `/v1/acl/token/${loginOf("late").accessor}`);
    rig.interfere = undefined;
    await until("the service to go", async () => (await registered("late")).length === 0);
    await until("the logout", () => loginsOf("late")[1].isOut);
    const { iat, exp } = loginsOf("late")[1].claims;
    expect(exp - iat).to.equal(60);
  });

  it("pause between logins while Consul does not know the tokens, and leave none behind", async () => {
    const isRegistration = ({ body }) => body?.Name === "doubted";
    rig.interfere = (call) => (isRegistration(call) ? { status: 403, body: "ACL not found" } : undefined);
    const doubted = await run(shellJob("doubted", IDLE, { group: { Services: [{ Name: "doubted" }] } }));
    await until("three logins", () => loginsOf("doubted").length >= 3);
    const [first, , third] = loginsOf("doubted").map(({ claims }) => claims.iat);
    expect(third, "the second of the third login").to.be.above(first);
    rig.interfere = undefined;
    await stop(doubted);
    await until("every logout", () => loginsOf("doubted").every(({ isOut }) => isOut));
  });

  it("are registered again with a new token before the old one expires", async () => {
    rig.login.lifeMs = 2000;
    await run(shellJob("brief", IDLE, { group: { Services: [{ Name: "brief" }] } }));
    rig.login.lifeMs = undefined;
    await until("the old one to be given up", () => loginsOf("brief")[0].isOut);
    const tokens = () =>
      rig.proxy
        .callsTo("/v1/agent/service/register")
        .flatMap(({ body, token }) => (body.Name === "brief" ? token : []));
    await until("a registration with the latest", () => tokens().at(-1) === loginsOf("brief").at(-1).token);
    expect(new Set(tokens()).size).to.be.above(1);
  });

  it("log in again when Consul has lost a token", async () => {
    const Services = [{ Name: "robbed", Checks: [script("true", { TaskName: "main" })] }];
    await run(shellJob("robbed", IDLE, { group: { Services } }));
    await consul.api("DELETE", `/v1/acl/token/${loginOf("robbed").accessor}`);
    const second = await until(
      "another login",
      () => rig.login.logins.filter(({ claims }) => claims.nomad_service === "robbed")[1],
    );
    await until("an update with it", () =>
      rig.proxy.callsTo("/v1/agent/check/update/").some(({ token }) => token === second.token),
    );
  });
});

describe("a client that uses Consul with its own token", () => {
  const rules = `${READS}\nservice_prefix "own-" { policy = "write" }\nkey_prefix "" { policy = "read" }`;
  const rig = withConsul({ rules, durable: true, config: { discard_check_output: true } });
  const { cluster, consul, run, stop, holds, says, stateOf, registered, statuses, putKey } = rig;

  it("fingerprints it", async () => {
    const [{ ID }] = await cluster.get("/v1/nodes");
    expect((await cluster.get(`/v1/node/${ID}`)).Attributes).to.include({
      "consul.version": (await consul.get("/v1/agent/self")).Config.Version,
      "consul.sku": "oss",
      "consul.grpc": String(consul.ports.grpc),
      "consul.ft.namespaces": "false",
    });
  });

  it("says why Consul refuses a service, and keeps its task running", async () => {
    const foreign = await run(shellJob("foreign", IDLE, { task: { Services: [{ Name: "foreign" }] } }));
    await says(foreign, 'unable to register service "foreign": Consul answered 403');
  });

  it("restarts a task whose check in Consul keeps failing", async () => {
    const flag = join(cluster.root, "code");
    writeFileSync(flag, "0");
    const Checks = [script(`exit $(cat ${flag})`, { CheckRestart: { Limit: 1, Grace: 1e6 } })];
    const sickly = await run(
      shellJob("sickly", IDLE, { task: { Services: [{ Name: "own-sickly", Checks }] } }),
    );
    await until("a pass", async () => (await statuses("own-sickly")) === "passing");
    writeFileSync(flag, "2");
    await says(sickly, 'healthcheck: check "probe-sickly" unhealthy');
    await stop(sickly);
  });

  it("has Consul run network checks, and counts their failures though Consul keeps no output", async () => {
    const [PortLabel, timing] = [String(cluster.server.ports.http), { Interval: "1s", Timeout: "1s" }];
    const Checks = [
      { Name: "http", Type: "http", Path: "/v1/status/leader", Header: { "X-Job": ["${NOMAD_JOB_NAME}"] } },
      { Name: "tcp", Type: "tcp" },
      { Name: "grpc", Type: "grpc", GRPCService: "none", CheckRestart: { Limit: 1, Grace: 1e6 } },
    ].map((check) => ({ ...timing, ...check }));
    const probed = await run(
      shellJob("probed", IDLE, { group: { Services: [{ Name: "own-probed", PortLabel, Checks }] } }),
    );
    const { body } = rig.proxy
      .callsTo("/v1/agent/service/register")
      .find((call) => call.body.Name === "own-probed");
    const target = `127.0.0.1:${PortLabel}`;
    expect(body.Checks.map(({ HTTP, TCP, GRPC }) => HTTP ?? TCP ?? GRPC)).to.eql([
      `http://${target}/v1/status/leader`,
      target,
      `${target}/none`,
    ]);
    expect(body.Checks[0].Header).to.eql({ "X-Job": ["probed"] });
    await until("two passes", async () => (await statuses("own-probed")).split("passing").length === 3);
    await says(probed, 'healthcheck: check "grpc" unhealthy');
    await stop(probed);
  });

  it("updates a service in place, and removes its own old check but not an operator's", async () => {
    const version = (Name) =>
      shellJob("edited", IDLE, {
        task: { Services: [{ Name: "own-edited", Tags: [Name], Checks: [script("true", { Name })] }] },
      });
    const checks = async () =>
      (await consul.get("/v1/health/checks/own-edited"))
        .map(({ Name }) => Name)
        .sort()
        .join();
    const edited = await run(version("first"));
    const [{ ID }] = await until(
      "the service",
      async () => (await checks()) === "first" && registered("own-edited"),
    );
    await consul.api("PUT", `/v1/agent/service/maintenance/${ID}?enable=true`);
    await cluster.register(version("second"));
    await until("the new check", async () => (await checks()) === "Service Maintenance Mode,second");
    expect((await registered("own-edited"))[0]).to.deep.include({ ID, Tags: ["second"] });
    await stop(edited);
  });

  it("renders the catalogue and keys, waits for a missing key, and has one query for all tasks", async () => {
    await Promise.all([putKey("app/a", "1"), putKey("app/deep/b", "2")]);
    await consul.api("PUT", "/v1/agent/service/register", {
      Name: "db",
      Address: "10.0.0.9",
      Port: 5432,
      Tags: ["main"],
    });
    const text = [
      '{{ key "late" }} {{ keyOrDefault "never" "usual" }} {{ keyExists "app/a" }}',
      '{{ range ls "app" }}{{ .Key }}={{ .Value }}{{ end }} {{ range tree "app" }}{{ .Key }},{{ end }}',
      '{{ range service "main.db" }}{{ .Address }}:{{ .Port }} {{ .Node }} {{ .Status }}{{ end }}',
      '{{ range services }}{{ if eq .Name "db" }}{{ .Tags }}{{ end }}{{ end }} {{ datacenters }}',
      "{{ range nodes }}{{ .Node }}{{ end }} {{ with node }}{{ .Node.Address }}{{ end }} {{ len caRoots }}",
    ].join("\n");
    const task = { Templates: [quickTemplate("local/out", text, { ChangeMode: "noop" })] };
    await cluster.register(shellJob("readers", IDLE, { count: 3, task }));
    const readers = await cluster.allocations("readers", "pending", 3);
    for (const reader of readers) await says(reader, "Missing: kv.block(late)");
    const calls = () => rig.proxy.calls.filter(({ path }) => path === "/v1/kv/late");
    await until("a query that waits", () => calls().some(({ query }) => query.index));
    expect(calls().filter(({ query }) => !query.index)).to.have.length(1);
    await putKey("late", "here");
    const expected =
      "here usual true\na=1 a,deep/b,\n10.0.0.9:5432 consul passing\n[main] [dc1]\nconsul 127.0.0.1 1";
    for (const reader of readers) await holds(reader, "local/out", expected);
    await cluster.server.api("DELETE", "/v1/job/readers");
  });

  it("keeps tasks up while Consul is away, and then catches up by itself, leaving others' services alone", async () => {
    const other = "_nomad-task-11111111-2222-3333-4444-555555555555-web-own-other-";
    await consul.api("PUT", "/v1/agent/service/register", { ID: other, Name: "own-other" });
    await putKey("colour", "red");
    const checked = (Name) => ({
      Name,
      Checks: [script("true", { CheckRestart: { Limit: 1, Grace: 1e6 } })],
    });
    const task = {
      Services: [checked("own-steady")],
      Templates: [quickTemplate("local/out", '{{ key "colour" }}', { ChangeMode: "noop" })],
    };
    const steady = await run(shellJob("steady", IDLE, { task }));
    const leaving = await run(shellJob("leaving", IDLE, { task: { Services: [{ Name: "own-leaving" }] } }));
    await until("a pass", async () => (await statuses("own-steady")) === "passing");

    await consul.kill();
    await stop(leaving);
    await cluster.clients[0].kill();
    await cluster.clients[0].start();
    await run(shellJob("coming", IDLE, { task: { Services: [{ Name: "own-coming" }] } }));
    await consul.resume();

    await until("the new service", async () => (await registered("own-coming")).length === 1);
    await until("the old one to go", async () => (await registered("own-leaving")).length === 0);
    await putKey("colour", "green");
    await holds(steady, "local/out", "green");
    const [{ ID }] = await registered("own-steady");
    await consul.api("PUT", `/v1/agent/service/deregister/${ID}`);
    await until(
      "it to be restored",
      async () =>
        (await registered("own-steady")).length === 1 && (await statuses("own-steady")) === "passing",
    );
    expect(await stateOf(steady)).to.include({ State: "running", Restarts: 0 });
    expect(await registered("own-other")).to.have.length(1);
  });
});
