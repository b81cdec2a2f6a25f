import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { shellJob } from "../../support/jobs.js";

describe("the commands for namespaces, node pools and long lists", () => {
  let cluster, agent;
  before(async () => {
    cluster = await new Cluster().start({ clients: 0 });
    agent = cluster.server;
  });
  after(() => cluster.stop());

  const run = (line, input) => agent.drover(line.split(" "), { input, cwd: cluster.root });

  it("apply a namespace from HCL, JSON or a name, and show its metadata and capabilities", async () => {
    const hcl = `name = "team-a"
      description = "First"
      meta { owner = "ann" }
      capabilities {
        enabled_task_drivers  = ["docker", "exec"]
        disabled_task_drivers = ["raw_exec"]
      }`;
    writeFileSync(join(cluster.root, "a.hcl"), `\uFEFF${hcl.replaceAll("\n", "\r\n")}`, "utf16le");
    expect((await run("namespace apply a.hcl")).stdout).to.equal(
      'Successfully applied namespace "team-a"!\n',
    );
    await run("namespace apply -description=Second team-a");
    expect((await run("namespace status team")).stdout).to.match(
      /^Description += Second$[^]*^Enabled Drivers += docker,exec\nDisabled Drivers += raw_exec$[^]*^owner = ann$/m,
    );
    const stored = await agent.get("/v1/namespace/team-a");
    await run("namespace apply -json -", JSON.stringify({ ...stored, Name: "team-b", Hash: "eA==" }));
    const { Meta, Capabilities } = await agent.get("/v1/namespace/team-b");
    expect(Meta).to.eql({ owner: "ann" });
    expect(Capabilities).to.deep.include({
      EnabledTaskDrivers: ["docker", "exec"],
      DisabledTaskDrivers: ["raw_exec"],
    });
    expect((await run(`namespace apply ${"a".repeat(300)}`)).stderr).to.include("up to 128 letters");
    await run("namespace delete team-a");
    expect((await run("namespace list")).stdout).to.match(
      /^Name +Description\ndefault .*\nteam-b +Second\n$/,
    );
  });

  it("refuse by name and line what only Nomad Enterprise has", async () => {
    const [namespace, pool] = await Promise.all([
      run("namespace apply -", 'name = "q"\nquota = "small"\nnode_pool_config { default = "gpu" }'),
      run("node pool apply -", 'node_pool "p" {\n  scheduler_config { scheduler_algorithm = "spread" }\n}'),
    ]);
    expect(namespace.stderr).to.match(
      /input:2:.*quota is not supported[^]*input:3:.*node_pool_config is not/,
    );
    expect(pool.stderr).to.match(/input:2:.*scheduler_config is not supported/);
  });

  it("apply the example pool, and list its jobs a filtered page at a time", async () => {
    await run("node pool init");
    expect((await run("node pool apply pool.nomad.hcl")).stdout).to.include('applied node pool "example"');
    for (const ID of ["a", "b", "c"])
      await cluster.register({ ...shellJob(ID, "true"), NodePool: "example" });
    const first = await run("node pool jobs -filter=ID!=b -per-page=1 ex");
    expect(first.stdout).to.match(/^ID .*\na .*\n\n.*-page-token default\.c\n$/);
    const second = await run("node pool jobs -filter=ID!=b -per-page=1 -page-token=default.c ex");
    expect(second.stdout).to.match(/^ID .*\nc .*\n$/);
  });

  it("are told of a bad filter, and of one that comes with a job or a status", async () => {
    for (const query of [
      "jobs?filter=ID===",
      "node/pools?filter=Nope==1",
      "evaluations?filter=ID==a&job=a",
      "evaluations?filter=ID==a&status=blocked",
    ])
      expect((await agent.fetch(`/v1/${query}`)).status, query).to.equal(400);
  });
});
