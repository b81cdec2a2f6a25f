import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { drover, launch } from "../../support/drover.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";

const page = (name) => readFileSync(new URL(`../../../docs/${name}.md`, import.meta.url), "utf8");
const blockOf = (name, language) => new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "s").exec(page(name))[1];
const NODE = "${node.unique.name}";

describe("the commands that ask the scheduler, and jobs that wait", function () {
  this.timeout(60_000);
  const cluster = new Cluster();
  before(async () => {
    await cluster.start({ clients: 2, client: "memory_total_mb = 4096" });
    writeFileSync(
      join(cluster.root, "big.nomad.hcl"),
      blockOf("why", "hcl").replace('"big" {', '"big" {\ntype = "batch"'),
    );
  });
  after(() => cluster.stop());

  async function says(expected, line, job) {
    const input = typeof job === "string" ? job : JSON.stringify(job);
    const words = Array.isArray(line) ? line : line.split(" ");
    const { code, stdout, stderr } = await cluster.clients[0].drover(words, { cwd: cluster.root, input });
    expect(code, `${line}\n${stdout}${stderr}`).to.equal(expected);
    return stdout + stderr;
  }
  const json = async (...asked) => JSON.parse(await says(...asked));
  const purge = (...ids) => says(0, ["job", "stop", "-purge", "-detach", ...ids]);
  const nodeId = async (name) => (await cluster.get("/v1/nodes")).find(({ Name }) => Name === name).ID;

  it("explain a placement as the manual shows, and job run prints the same", async () => {
    const ran = await says(2, "job run big.nomad.hcl");
    const shown = blockOf("why", "console").replace(/^.*\n/, "").replaceAll("client1", "client0");
    expect(await says(0, "job why big")).to.equal(shown);
    expect(ran).to.include(shown.replace(/^.*\n/, ""));
    expect(await says(0, "job why -node client1 big")).to.include("client1 cannot take an allocation");
    expect((await json(0, "job why -json big")).Remedy.Patch[0].value).to.equal(4096);
    expect(await says(1, "job why -node clinet1 big")).to.include('Did you mean "client1"?');
    await purge("big");
  });

  it("show the last lines of a crashing task's stderr, as text", async () => {
    const script = String.raw`seq 1 3000 >&2; printf '\033[2Jno database\n' >&2; exit 3`;
    await cluster.register(
      shellJob("crash", script, { group: { RestartPolicy: { Attempts: 5, Delay: 60e9, Interval: 3600e9 } } }),
    );
    const told = await until("the crash", async () =>
      (await says(0, "job why crash")).match(/keeps crashing[^]*no database/),
    );
    expect(told[0]).to.match(/Exit Code: 3[^]*ends with:\n {2}\| 2992\n[^]*\| \\u001b\[2Jno database$/);
    await purge("crash");
  });

  it("answer what-if alike on the live state and on a snapshot, and exit with 2 if anything would not fit", async () => {
    await says(
      0,
      "job run -",
      shellJob("wide", IDLE, { count: 2, task: { Resources: { CPU: 10, MemoryMB: 3000 } } }),
    );
    await says(0, "operator snapshot save state.snap");
    for (const [code, words, said] of [
      [
        2,
        ["-lose-node", "client1"],
        /wide +0 +0 +1\n[^]*the most free on any of them is 1096, on client0[^]*1 allocation would not fit/,
      ],
      [
        0,
        ["-drain", "client1", "-add-nodes", "1", "-like", "client0", "-verbose"],
        /client1 +client0-new-1[^]*Everything would fit/,
      ],
      [2, ["-lose", 'node.unique.name == "client0"'], /With 1 node lost/],
      [2, ["-each", "node.unique.name"], /client0 +1 +0 +0 +1 +no[^]*2 of 2 losses/],
      [2, ["-run", "big.nomad.hcl"], /Why job "big" would not fit/],
    ]) {
      const live = await says(code, ["simulate", "what-if", ...words]);
      const offline = [
        "simulate",
        "what-if",
        "-address",
        "http://127.0.0.1:1",
        "-snapshot",
        "state.snap",
        ...words,
      ];
      expect(live).to.match(said);
      expect(await drover(offline, { cwd: cluster.root })).to.include({ code, stdout: live });
    }
    expect((await json(2, "simulate what-if -json -lose-node client1")).Fits).to.equal(false);
    expect(await says(1, "simulate what-if -snapshot big.nomad.hcl -drain client1")).to.include("snapshot");
    expect(await says(1, "simulate what-if -snapshot nothing -drain client1")).to.include(
      'Cannot read "nothing"',
    );
    expect(await says(1, "simulate what-if")).to.include("Give at least one of");
    await purge("wide");
  });

  it("follow a service through its wait, and exit with 2 while its dependency is missing", async () => {
    const shop = blockOf("dependencies", "hcl").replace(
      'group "shop" {',
      'group "shop" {\nupdate { min_healthy_time = "1ms" }',
    );
    expect(await says(2, "job run -", shop)).to.include(
      'It waits for job "migrate" to be complete, and that does not exist.',
    );
    expect(await says(0, "job status shop")).to.match(
      /Status += pending\nDescription += Waiting: job "migrate"/,
    );
    const gate = join(cluster.root, "migrated");
    await cluster.register(
      shellJob("migrate", `timeout 60 sh -c 'until [ -e ${gate} ]; do sleep 0.1; done'`, { type: "batch" }),
    );
    const running = launch(["job", "run", "-"], { input: shop, env: cluster.server.environment("DROVER") });
    await until("it to wait", () => running.stdout.includes("has not completed yet"));
    writeFileSync(gate, "");
    expect((await running.exited).code).to.equal(0);
    expect(running.stdout).to.include("Deployment completed successfully");

    const follower = JSON.stringify({ ...shellJob("follower", IDLE), DependsOn: [{ Job: "endless" }] });
    await cluster.register(shellJob("endless", IDLE, { type: "batch" }));
    const left = launch(["job", "run", "-"], { input: follower, env: cluster.server.environment("DROVER") });
    await until("it to wait", () => left.stdout.includes("has not completed yet"));
    await purge("follower");
    expect(await left.exited).to.include({ code: 1, stderr: 'Job "follower" was purged while it waited.\n' });

    const hasty = {
      ...shellJob("hasty", "true", { type: "batch" }),
      DependsOn: [{ Job: "never", Timeout: "200ms" }],
    };
    expect(await says(2, "job run -wait -", hasty)).to.include("Gave up waiting after 200ms");
    await purge("shop", "migrate", "hasty", "endless");
  });

  it("say where a dispatch stands in its queue", async () => {
    await cluster.register({
      ...shellJob("line", IDLE, { type: "batch" }),
      ParameterizedJob: { MaxConcurrent: 1 },
    });
    expect(await says(0, "job dispatch line")).to.include("created: node");
    expect(await says(0, "job dispatch line")).to.include('It is number 1 in the queue of job "line".');
    expect(await says(0, "job why line")).to.include("1 job that it made cannot start yet.");
  });

  it("rebalance as the dry run said, and then move nothing", async () => {
    const late = await nodeId("client1");
    await says(0, `node eligibility -disable ${late}`);
    const group = { Spreads: [{ Attribute: NODE }], Migrate: { MinHealthyTime: 1e6 } };
    await says(0, "job run -", shellJob("web", IDLE, { count: 4, group }));
    await says(
      0,
      "job run -",
      shellJob("db", IDLE, { count: 2, group: { ...group, EphemeralDisk: { Sticky: true } } }),
    );
    await says(0, `node eligibility -enable ${late}`);
    const spared = 'Group "app" of job "db": it has a sticky disk';
    expect(await says(0, "operator rebalance -dry-run"))
      .to.match(/web.app\[3\] +client0 +client1[^]*2 allocations would move/)
      .and.include(spared);
    expect(await says(0, "operator rebalance"))
      .to.match(/Moving "web.app\[3\]" from client0 to client1[^]*2 allocations moved/)
      .and.include(spared);
    const nodes = (await cluster.allocations("web", "running", 4)).map(({ NodeName }) => NodeName);
    expect(nodes).to.have.members(["client0", "client0", "client1", "client1"]);
    expect(await json(0, "operator rebalance -json")).to.include({ Status: "complete", Moved: 0 });
    expect(await says(0, "operator rebalance -cancel")).to.equal("No rebalance is under way.\n");
  });
});
