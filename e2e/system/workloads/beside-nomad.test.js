// drover and real Nomad, given the same work.
import { join } from "node:path";
import { operations, urlOf } from "@drover/api";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { drover } from "../../support/drover.js";
import { NomadAgent, nomadCli } from "../nomad/agent.js";
import { differences, documentedDifferences, Shapes } from "../nomad/shapes.js";
import { doTheWork } from "../nomad/work.js";

const ISSUER = 'oidc_issuer = "https://example.com"';

/** Nomad has none of these. */
const OURS_ALONE = [
  "remoteTasks.list",
  "rights.read",
  "replicas.list",
  "agent.openApi",
  "upgrade.status",
  "jobs.why",
  "rebalance.plan",
  "rebalance.read",
];
/** Streams and bytes. The kit's scenarios and other tests read them with Nomad's CLI. */
const NOT_ONE_JSON =
  /^(files\.(cat|readAt|stream|logs)|allocations\.(exec|snapshot)|jobs\.runAction|events\.stream|snapshots\.save|metrics\.prometheus|agent\.(monitor|profile))$/;

/** The kind of record that a route gives, where several share one. Any other is named for its operation. */
const RECORDS = {
  Job: ["jobs.read", "jobs.parse"],
  JobStub: ["jobs.list", "nodePools.jobs"],
  JobSummary: ["jobs.summary"],
  Allocation: ["allocations.read", "nodes.allocations"],
  AllocationStub: [
    "allocations.list",
    "jobs.allocations",
    "evaluations.allocations",
    "deployments.allocations",
  ],
  Evaluation: ["evaluations.list", "evaluations.read", "jobs.evaluations"],
  Deployment: ["deployments.list", "deployments.read", "jobs.deployments", "jobs.latestDeployment"],
  Node: ["nodes.read"],
  NodeStub: ["nodes.list", "nodePools.nodes"],
  Namespace: ["namespaces.list", "namespaces.read"],
  NodePool: ["nodePools.list", "nodePools.read"],
};

const READS = Object.entries(operations)
  .filter(
    ([name, { route, kind }]) =>
      (route.startsWith("GET") || kind === "read") && !OURS_ALONE.includes(name) && !NOT_ONE_JSON.test(name),
  )
  .map(([name]) => name);

/** The parameters of each request to make of a route. */
function askingsOf(name, ids) {
  const [family] = name.split(".");
  const about = {
    jobs: [
      "web",
      ...(/read|allocations|evaluations|summary/.test(name)
        ? ["flaky", "large", "nightly", "resize", "disks"]
        : []),
    ],
    allocations: [ids.allocation],
    files: [ids.allocation],
    evaluations: [ids.evaluation],
    deployments: [ids.deployment],
    nodes: [ids.node],
    scalingPolicies: [ids.scaling],
    aclTokens: [ids.token],
    aclRoles: [ids.role],
    bindingRules: [ids.rule],
    plugins: ["disks"],
    volumes: ["data"],
    hostVolumes: [ids.hostVolume],
    services: [name === "services.ofAllocation" ? ids.allocation : "web"],
  }[family] ?? [""];
  const names = {
    namespaces: "shop",
    nodePools: /jobs|nodes/.test(name) ? "default" : "gpu",
    aclPolicies: "readers",
    aclRoles: "team",
    authMethods: "ci",
    services: "web",
  };
  const known = {
    name: names[family],
    path: family === "files" ? "alloc" : "nomad/jobs/web",
    type: /^(volumes|plugins)\.list$/.test(name) ? "csi" : name === "agent.health" ? "client" : undefined,
    plugin_id: "disks",
    version: 1,
    diffs: true,
    related: true,
    resources: true,
  };
  return about.map((id) =>
    Object.fromEntries(Object.entries({ ...known, id }).filter(([key]) => key in operations[name].params)),
  );
}

async function shapesOf(side, ids) {
  const shapes = new Shapes();
  const bodies = {
    "search.prefix": { Prefix: "web", Context: "all" },
    "search.fuzzy": { Text: "web", Context: "all" },
    "jobs.validate": { Job: await side.get("/v1/job/nightly") },
  };
  for (const name of READS)
    for (const params of askingsOf(name, ids)) {
      const { method, url } = urlOf(name, params);
      const response = await side.fetch(url, {
        method,
        ...(bodies[name] && { body: JSON.stringify(bodies[name]) }),
      });
      const text = await response.text();
      expect(response.status, `${url}: ${text}`).to.equal(200);
      const answer = JSON.parse(text);
      const kind = Object.keys(RECORDS).find((record) => RECORDS[record].includes(name)) ?? name;
      // What is in these is each program's own.
      if (name === "agent.self") answer.config = answer.stats = {};
      if (name === "agent.host") for (const data of [answer, answer.HostData ?? {}]) data.Network = [];
      if (name === "jobs.versions") shapes.add("Job", answer.Versions.splice(0));
      shapes.add(kind, name === "allocations.checks" ? Object.values(answer) : answer);
    }
  return shapes;
}

describe("beside Nomad", function () {
  this.timeout(180_000);
  const [nomad, cluster, heir] = [new NomadAgent(), new Cluster(), new Cluster()];
  let sides, ids;

  before(async () => {
    await Promise.all([
      nomad.start({ acl: true, server: ISSUER }),
      cluster.start({ acl: true, server: ISSUER }),
      heir.start({ acl: true, clients: 0 }),
    ]);
    const [client] = cluster.clients;
    // Nomad's one agent is both.
    const agentFor = (path) => (/^\/v1\/(agent\/self|metrics)/.test(path) ? cluster.server : client);
    sides = [
      {
        root: nomad.root,
        cli: (...line) => nomad.cli(...line),
        get: (path) => nomad.get(path),
        fetch: (...request) => nomad.fetch(...request),
      },
      {
        root: cluster.root,
        cli: (...line) => nomadCli(client.environment("NOMAD"), ...line),
        get: (path) => client.get(path),
        fetch: (path, options) => agentFor(path).fetch(path, options),
      },
    ];
    ids = await Promise.all([
      doTheWork(sides[0], { pluginBase: join(nomad.dataDir, "client/csi/monolith/disks") }),
      doTheWork(sides[1]),
    ]);
  });
  after(async () => {
    for (const id of ["web", "disks"]) await nomad.cli(`job stop ${id}`).catch(() => {});
    const isLive = ({ ClientStatus }) => ClientStatus === "running";
    await nomad
      .until("its tasks to end", async () => !(await nomad.get("/v1/allocations")).some(isLive))
      .catch(() => {});
    await Promise.all([nomad.stop(), cluster.stop(), heir.stop()]);
  });

  it("every read route gives the same fields, of the same types, but for those that the manual lists", async () => {
    const [theirs, ours] = await Promise.all(sides.map((side, i) => shapesOf(side, ids[i])));
    const documented = documentedDifferences();
    expect([...differences(theirs, ours)].filter((one) => !documented.includes(one))).to.eql([]);
    expect([...ours.kinds.keys()].filter((kind) => theirs.kinds.has(kind))).to.have.length.above(120);
  });

  it("Nomad's CLI gathers a debug archive from drover", async () => {
    const output = await sides[1].cli(
      `operator debug -duration=1s -interval=1s -pprof-duration=0s -output=${cluster.root}`,
    );
    expect(output).to.include("Created debug directory");
  });

  describe("import", () => {
    const run = (...flags) =>
      drover(["import", `-from=${nomad.url}`, ...flags], {
        env: { NOMAD_TOKEN: nomad.token, ...heir.server.environment("DROVER") },
      });

    it("refuses a token that would not see everything", async () => {
      const { SecretID, AccessorID } = JSON.parse(await nomad.cli("acl token create -json -policy=readers"));
      const { code, stderr } = await run(`-from-token=${SecretID}`);
      await nomad.cli(`acl token delete ${AccessorID}`);
      expect([code, stderr.includes("Only a management token")], stderr).to.eql([1, true]);
    });

    it("checks everything in a dry run, and changes nothing", async () => {
      const { code, stdout, stderr } = await run("-dry-run");
      expect(code, stdout + stderr).to.equal(0);
      expect(stdout)
        .to.include("would copy  job default/web\n")
        .and.include("not copied  2 tokens")
        .and.include("1 CSI volume");
      expect(await heir.get("/v1/jobs?namespace=*")).to.eql([]);
    });

    it("copies namespaces, pools, policies, variables and jobs, and stops work that would run twice", async () => {
      const { code, stdout, stderr } = await run();
      expect(code, stdout + stderr).to.equal(0);
      expect(await heir.get("/v1/node/pool/gpu")).to.deep.include({
        Description: "Graphics",
        Meta: { a: "b" },
      });
      expect((await heir.get("/v1/var/prices?namespace=shop")).Items).to.eql({ currency: "EUR" });
      expect((await heir.get("/v1/acl/policy/readers")).Rules).to.include('policy = "read"');
      const jobs = (await heir.get("/v1/jobs")).map(({ ID, Stop }) => (Stop ? `${ID} stopped` : ID));
      expect(jobs).to.eql(["disks", "flaky stopped", "large stopped", "nightly", "resize", "web"]);
      const [copy, own] = await Promise.all([heir.get("/v1/job/web"), cluster.get("/v1/job/web")]);
      expect(copy.TaskGroups[0].Tasks[0].Templates).to.eql(own.TaskGroups[0].Tasks[0].Templates);
      expect((await heir.get("/v1/job/web/submission")).Source).to.include('job "web"');
    });

    it("keeps what is there, and names what it cannot take", async () => {
      const secret = 'secret "db" {\nprovider = "aws"\npath = "web"\n}';
      await nomad.cli(
        "job run -detach -",
        `job "hush" {\ntask "t" {\ndriver = "qemu"\n${secret}\nconfig { image_path = "x" }\n}\n}`,
      );
      const { code, stdout } = await run();
      expect(code).to.equal(2);
      expect(stdout)
        .to.include("kept        job default/web")
        .and.match(/failed +job default\/hush: .*"aws" is not supported/);
    });
  });
});
