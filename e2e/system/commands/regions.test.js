// Three regions with mTLS, an encrypt key and ACLs. East is authoritative.
import { readFileSync, writeFileSync } from "node:fs";
import { expect } from "chai";
import { Agent } from "../../support/agent.js";
import { tlsBlock } from "../../support/certificates.js";
import { shellJob } from "../../support/jobs.js";
import { Mint } from "../../support/mint.js";
import { freePorts } from "../../support/ports.js";
import { until } from "../../support/waiting.js";

const ROOT = "0b6e5d1c-9f1a-4c52-8d3e-7a2f4b6c8d90";
const KEY = Buffer.alloc(32, 7).toString("base64");

describe("regions", () => {
  const mint = new Mint();
  let east, west, west2, north, all;
  const status = async (agent, path, token = ROOT) =>
    (await agent.fetch(path, { headers: { "X-Nomad-Token": token } })).status;
  const cli = async (agent, line, input) => {
    const { code, stdout, stderr } = await agent.drover(line.split(" "), { input });
    expect(code, stdout + stderr).to.equal(0);
    return stdout;
  };

  before(async () => {
    const issue = await mint.authority();
    const server = async (name, region, { expects = 1, joins, more = "" } = {}) => {
      const tls = await issue(`server.${region}.nomad`);
      const config = `region = "${region}"
        acl {
          enabled           = true
          replication_token = "${ROOT}"
        }
        server {
          enabled              = true
          bootstrap_expect     = ${expects}
          authoritative_region = "east"
          encrypt              = "${KEY}"
          retry_join           = ${JSON.stringify(joins ? [joins.serfAddress] : [])}
        }
        ${tlsBlock(tls)}
        ${more}`;
      return new Agent({
        name,
        root: mint.folder,
        ports: await freePorts(),
        config,
        access: { tls, token: ROOT },
      });
    };
    east = await server("e1", "east");
    west = await server("w1", "west", {
      expects: 2,
      more: 'client {\nenabled = true\nnetwork_interface = "lo"\n}\nplugin "raw_exec" {\nconfig { enabled = true }\n}',
    });
    west2 = await server("w2", "west", { expects: 2, joins: west });
    north = await server("n1", "north", { joins: east });
    all = [east, west, west2, north];
    for (const agent of all) await agent.start();
    await until("the bootstrap", () => east.api("POST", "/v1/acl/bootstrap", { BootstrapSecret: ROOT }));
  });
  after(async () => {
    await Promise.all(all.map((agent) => agent.kill()));
    mint.remove();
  });

  it("meet by retry_join or by one server join, and every server learns of all", async () => {
    await cli(east, `server join ${west2.serfAddress}`);
    for (const agent of all)
      await until("three regions", async () => (await agent.get("/v1/regions")).join() === "east,north,west");
    await until(
      "west's leader",
      async () => (await cli(east, "server members")).match(/alive +true/g).length === 3,
    );
    expect((await east.get("/v1/agent/members")).Members.map(({ Name }) => Name)).to.eql([
      "e1.east",
      "n1.north",
      "w1.west",
      "w2.west",
    ]);
  });

  it("run a job where its file says, and forward reads, logs and -region", async () => {
    await until("the token to reach west", async () => (await west.get("/v1/nodes"))[0].Status === "ready");
    const job = { ...shellJob("far", "echo from $NOMAD_REGION", { type: "batch" }), Region: "west" };
    expect(await cli(east, "job run -wait -", JSON.stringify(job))).to.equal("from west\n");
    await east.api("PUT", "/v1/jobs", { Job: { ...job, ID: "by-body" } });
    expect(await cli(east, "job status -region=west"))
      .to.include("by-body")
      .and.include("far");
    expect(await east.get("/v1/jobs")).to.eql([]);
    expect(await (await east.fetch("/v1/jobs?region=south")).text()).to.include('No path to region "south"');
    expect(await (await east.fetch("/v1/operator/snapshot?region=west")).text()).to.include(
      "does not travel",
    );
  });

  it("copy namespaces, pools, policies, roles and global tokens, wherever they were written", async () => {
    await cli(west, "namespace apply shop");
    await west.api("PUT", "/v1/namespace", { Name: "at-once" });
    expect(await status(west2, "/v1/namespace/at-once")).to.equal(200);
    await cli(west, "node pool apply -", 'node_pool "gpu" {}');
    await cli(west2, "acl policy apply readers -", 'namespace "shop" { policy = "read" }');
    const { ID } = await west.api("PUT", "/v1/acl/role", { Name: "team", Policies: [{ Name: "readers" }] });
    const global = await west.api("PUT", "/v1/acl/token", { Type: "client", Roles: [{ ID }], Global: true });
    const local = await east.api("PUT", "/v1/acl/token", { Type: "management" });
    for (const agent of all) {
      await until(
        "the token",
        async () => (await status(agent, "/v1/jobs?namespace=shop", global.SecretID)) === 200,
      );
      await until("the rest", () =>
        Promise.all(["/v1/namespace/shop", "/v1/node/pool/gpu"].map((path) => agent.get(path))),
      );
      expect((await agent.get(`/v1/acl/token/${global.AccessorID}`)).SecretID).to.equal(global.SecretID);
      expect(await status(agent, "/v1/nodes", local.SecretID)).to.equal(agent === east ? 200 : 403);
    }
    const own = await west.api("PUT", "/v1/acl/token", { Type: "management" });
    await cli(north, `acl token delete ${global.AccessorID}`);
    await until(
      "the revocation",
      async () => (await status(west, "/v1/jobs?namespace=shop", global.SecretID)) === 403,
    );
    expect(await status(west, "/v1/nodes", own.SecretID)).to.equal(200);
  });

  it("show their rows to a management token alone, and their agents to whoever names the region", async () => {
    const { SecretID } = await east.api("PUT", "/v1/acl/token", { Type: "client", Policies: ["readers"] });
    for (const path of ["operator/replicas?table=aclTokens", "agent/pprof/goroutine", "agent/monitor"])
      expect(await status(east, `/v1/${path}`, SecretID), path).to.equal(403);
    expect(await status(east, "/v1/agent/host?region=south")).to.equal(400);
    expect(await status(east, "/v1/agent/host?region=west")).to.equal(200);
  });

  it("keep a deleted namespace where it is in use", async () => {
    await cli(west, "var put -namespace=shop kept a=b");
    await cli(east, "namespace delete shop");
    await until("north to drop it", async () => (await status(north, "/v1/namespace/shop")) === 404);
    await until("west to say why not", () =>
      (west.output + west2.output).includes("has variables associated with it"),
    );
    expect(await cli(west, "var get -namespace=shop -item=a kept")).to.equal("b");
  });

  it("go on apart while the authoritative one is down, and find each other after all have restarted", async () => {
    await east.kill();
    expect(await status(west, "/v1/jobs")).to.equal(200);
    expect(
      await (await west.fetch("/v1/namespace/late", { method: "PUT", body: '{"Name": "late"}' })).text(),
    ).to.match(/No path to region "east"|may or may not/);
    await Promise.all(all.map((agent) => agent.kill()));
    await Promise.all(all.map((agent) => agent.start()));
    await until("the write", () => west.api("PUT", "/v1/namespace", { Name: "late" }));
    await until("its copy", () => west2.get("/v1/namespace/late"));
  });

  it("cannot be bootstrapped anew once they have stopped following", async () => {
    await north.kill();
    const config = readFileSync(north.configFile, "utf8");
    writeFileSync(north.configFile, config.replace('authoritative_region = "east"', ""));
    await north.start();
    await until("a leader", () => north.get("/v1/jobs"));
    expect(await (await north.fetch("/v1/acl/bootstrap", { method: "PUT" })).text()).to.include(
      "already done",
    );
  });
});

describe("regions with neither TLS nor ACLs", () => {
  const mint = new Mint();
  const agents = [];
  const start = async (region, ports, joins) => {
    const config = `region = "${region}"
      server {
        enabled          = true
        bootstrap_expect = 1
        retry_join       = ${JSON.stringify(joins ? [joins.serfAddress] : [])}
      }`;
    agents.push(new Agent({ name: region, root: mint.folder, ports, config }));
    await agents.at(-1).start();
    return agents.at(-1);
  };
  after(async () => {
    await Promise.all(agents.map((agent) => agent.kill()));
    mint.remove();
  });

  it("forget one whose address another has taken, and pass no request round in a circle", async () => {
    const ports = await freePorts();
    const east = await start("east", await freePorts());
    const west = await start("west", ports, east);
    await until("the meeting", () => east.get("/v1/jobs?region=west"));
    await west.kill();
    await start("north", ports, east);
    expect(await (await east.fetch("/v1/jobs?region=west")).text()).to.include('No path to region "west"');
    await until("west to go", async () => (await east.get("/v1/regions")).join() === "east,north");
  });

  it("show no tokens, and no profiles without enable_debug", async () => {
    expect((await agents[0].fetch("/v1/operator/replicas?table=aclTokens")).status).to.equal(400);
    expect(await (await agents[0].fetch("/v1/agent/pprof/goroutine")).text()).to.include("enable_debug");
  });
});
