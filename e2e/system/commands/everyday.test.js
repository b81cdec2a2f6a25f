// The commands around jobs and agents that somebody who knows Nomad reaches for.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { drover, launch } from "../../support/drover.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { ONCE } from "../../support/workloads.js";

describe("everyday commands", () => {
  const cluster = new Cluster();
  let node,
    folders = 0;
  const run = (line, options) => cluster.server.drover(line.split(" "), options);
  const newFolder = () => mkdirSync(join(cluster.root, `work${folders++}`), { recursive: true });

  before(async () => {
    await cluster.start({
      servers: 2,
      config: 'enable_debug = true\nhttp_api_response_headers { "X-Team" = "red" }',
    });
    [{ ID: node }] = await cluster.get("/v1/nodes");
    await cluster.register(shellJob("web-shop", IDLE));
    await cluster.allocations("web-shop");
  });
  after(() => cluster.stop());

  describe("job run -wait", () => {
    const waitFor = (job) => run("job run -wait -", { input: JSON.stringify(job) });
    const batch = (id, script, more) => shellJob(id, script, { type: "batch", group: ONCE, ...more });

    it("passes on a job's two streams and nothing else, and says so if it has run before", async () => {
      const job = batch("talker", "echo one; echo aside >&2; sleep 0.3; echo two");
      expect(await waitFor(job)).to.include({ code: 0, stdout: "one\ntwo\n", stderr: "aside\n" });
      expect((await waitFor(job)).stderr).to.include("is unchanged");
    });

    it("exits with the code of a task that failed, or with 1 if it never ran", async () => {
      const failed = await waitFor(batch("failer", "echo trying; exit 7", { count: 2 }));
      expect(failed).to.include({ code: 7, stdout: "trying\ntrying\n" });
      const unborn = await waitFor(batch("unborn", "", { task: { Config: { command: "/no/such" } } }));
      expect(unborn.code).to.equal(1);
      expect(unborn.stderr).to.include("/no/such");
    });

    it("exits with 2 if a sysbatch job finds no node", async () => {
      const job = { ...batch("nowhere", "true", { type: "sysbatch", group: {} }), Datacenters: ["none"] };
      const { code, stderr } = await waitFor(job);
      expect([code, stderr.includes("nothing ran")], stderr).to.eql([2, true]);
    });

    it("succeeds if a retry does", async () => {
      const mark = join(newFolder(), "mark");
      const group = { ...ONCE, ReschedulePolicy: { Attempts: 1, Delay: "5s", Interval: "1h" } };
      const job = batch("second-try", `test -e ${mark} && echo again && exit; touch ${mark}; exit 3`, {
        group,
      });
      expect(await waitFor(job)).to.include({ code: 0, stdout: "again\n" });
    });

    it("is refused for a job with no end, before that is registered", async () => {
      expect((await waitFor(shellJob("endless", IDLE))).stderr).to.include(
        "-wait is for a job that runs now and then ends",
      );
      expect((await cluster.server.fetch("/v1/job/endless")).status).to.equal(404);
    });
  });

  it("job run keeps resources if asked, and takes a file from a URL", async () => {
    const job = shellJob("sized", IDLE, { count: 0 });
    await cluster.register(job);
    job.TaskGroups[0].Tasks[0].Resources.MemoryMB = 99;
    const host = createServer(({ headers }, response) => {
      response.statusCode = headers.authorization === `Basic ${btoa("me:p@ss")}` ? 200 : 401;
      response.end(JSON.stringify({ ...job, Priority: 60 }));
    }).listen(0, "127.0.0.1");
    await once(host, "listening");
    const { stderr } = await run(
      `job run -detach -preserve-resources http://me:p%40ss@127.0.0.1:${host.address().port}/job`,
    ).finally(() => host.close());
    const { Priority, TaskGroups } = await cluster.get("/v1/job/sized");
    expect([stderr, Priority, TaskGroups[0].Tasks[0].Resources.MemoryMB]).to.eql(["", 60, 10]);
  });

  it("job init and var init write files that are valid and laid out, and overwrite none", async () => {
    const cwd = newFolder();
    for (const line of [
      "job init",
      "init -short short.hcl",
      "job init -connect mesh.hcl",
      "var init",
      "fmt -check",
      "var put @spec.nv.hcl",
    ])
      expect(await run(line, { cwd }), line).to.include({ code: 0, stderr: "" });
    for (const file of ["example.nomad.hcl", "short.hcl", "mesh.hcl"])
      expect((await run(`validate ${file}`, { cwd })).code).to.equal(0);
    expect((await run("job init", { cwd })).stderr).to.include("it already exists");
  });

  it("fmt rewrites a folder's files, or only checks them, and goes on past a broken one", async () => {
    const cwd = newFolder();
    for (const [name, text] of Object.entries({ "a.hcl": "a {", "b.nomad": "x=1\n", "c.txt": "x=1\n" }))
      writeFileSync(join(cwd, name), text);
    expect(await run("fmt -check b.nomad", { cwd })).to.include({ code: 1, stdout: "b.nomad\n" });
    expect((await run("fmt", { cwd })).stderr).to.include("a.hcl:1:3");
    expect(["b.nomad", "c.txt"].map((name) => readFileSync(join(cwd, name), "utf8"))).to.eql([
      "x = 1\n",
      "x=1\n",
    ]);
    expect((await run("fmt -", { input: "y=2\n" })).stdout).to.equal("y = 2\n");
  });

  it("config validate merges its files, and only warns of protocol_version, which no agent shows", async () => {
    const cwd = newFolder();
    writeFileSync(
      join(cwd, "a.hcl"),
      'bind_addr = "127.0.0.1"\nserver {\nenabled = true\nprotocol_version = 1\n}',
    );
    writeFileSync(join(cwd, "b.json"), '{"data_dir": "/var/lib/none"}');
    const alone = await run("config validate a.hcl", { cwd });
    expect([alone.code, alone.stderr.includes("data_dir")]).to.eql([1, true]);
    const merged = await run("config validate a.hcl b.json", { cwd });
    expect(merged).to.include({ code: 0, stdout: "Configuration is valid!\n" });
    expect(merged.stderr).to.include("protocol_version has no effect");
    expect((await cluster.get("/v1/agent/self")).config.Server).not.to.have.any.keys(
      "ProtocolVersion",
      "protocol_version",
    );
  });

  it("node status -os has the system's name, and server members its columns, with -detailed as an alias", async () => {
    const { Attributes } = await cluster.get(`/v1/node/${node}`);
    expect((await run("node status -os")).stdout).to.match(
      new RegExp(`Class +OS .*\\n.* ${Attributes["os.name"]} `),
    );
    const headings = async (line) => (await run(line)).stdout.split("\n")[0].split(/ {2,}/).join();
    expect(await headings("server members")).to.equal(
      "Name,Address,Port,Status,Leader,Raft Version,Build,Datacenter,Region",
    );
    for (const flag of ["-verbose", "-detailed"])
      expect(await headings(`server members ${flag}`)).to.match(/Protocol.*Tags$/);
  });

  it("operator api reads, posts its input, filters, and prints a curl command that names its secrets", async () => {
    await run("operator api /v1/namespace", { input: '{"Name": "posted"}' });
    const { stdout, stderr } = await cluster.server.drover([
      "operator",
      "api",
      "-verbose",
      "-filter",
      "Name == posted",
      `${cluster.server.url}/v1/namespaces`,
    ]);
    expect(JSON.parse(stdout).map(({ Name }) => Name)).to.eql(["posted"]);
    expect(stderr).to.include("< 200").and.include("< x-team: red");
    const env = { NOMAD_TOKEN: "hush", NOMAD_HTTP_AUTH: "me:hush", NOMAD_NAMESPACE: "posted" };
    const curl = (await run("operator api -dryrun -X PUT -H A:b /v1/system/gc", { env })).stdout;
    expect(curl).to.equal(
      `curl \\\n  -X PUT \\\n  -H 'A: b' \\\n  -H "X-Nomad-Token: $NOMAD_TOKEN" \\\n  -u "$NOMAD_HTTP_AUTH" \\\n  '${cluster.server.url}/v1/system/gc?namespace=posted'\n`,
    );
  });

  it("monitor follows the agent that is asked, a node or another server, below its own level", async () => {
    const [asked, other] = cluster.servers;
    for (const [flags, agent] of [
      [[], asked],
      [[`-node-id=${node.slice(0, 8)}`], cluster.clients[0]],
      [["-json", `-server-id=${other.name}`], other],
    ]) {
      const monitor = launch(["monitor", "-log-level=DEBUG", ...flags], { env: asked.environment("DROVER") });
      await until("a line", () => agent.signal("SIGHUP") ?? monitor.stdout.includes("reloading on SIGHUP"));
      monitor.child.kill();
      expect((await monitor.exited).stdout.startsWith("{")).to.equal(flags[0] === "-json");
    }
  });

  it("SIGHUP changes the log level, and names what needs a restart", async () => {
    const [, agent] = cluster.servers;
    const original = readFileSync(agent.configFile, "utf8");
    const reload = (more) => {
      writeFileSync(agent.configFile, `${original}\n${more}`);
      agent.signal("SIGHUP");
    };
    const warnings = () => agent.output.split("need a restart").length - 1;
    const reloads = () => agent.output.split("reloading on SIGHUP").length;
    reload('log_level = "warn"\ndatacenter = "dc2"');
    await until("the warning", () => warnings() === 1);
    const before = reloads();
    agent.signal("SIGHUP");
    await until("the next warning", () => warnings() === 2);
    expect([reloads(), agent.output.includes('settings=["datacenter"]')]).to.eql([before, true]);
    reload("");
  });

  it("operator debug archives state, logs and Node's profiles, spaced by -pprof-interval", async () => {
    const cwd = newFolder();
    const { stdout, stderr } = await run(
      "operator debug -duration=1s -interval=600ms -pprof-interval=500ms -event-topic=all -verbose",
      { cwd },
    );
    const [archive] = readdirSync(cwd);
    expect([stderr, stdout.includes(archive)]).to.eql(["", true]);
    execFileSync("tar", ["-xzf", archive, "--strip-components=1"], { cwd });
    const read = (path) => JSON.parse(readFileSync(join(cwd, path), "utf8"));
    expect(read("interval/0000/jobs.json").map(({ ID }) => ID)).to.include("web-shop");
    for (const folder of ["server/server0.global", "server/server1.global", `client/${node}`]) {
      expect(readdirSync(join(cwd, folder))).to.have.members([
        "agent-host.json",
        "heap.heapprofile",
        "monitor.log",
        "profile.cpuprofile",
        "resources_0000.json",
        "resources_0001.json",
      ]);
      expect(read(`${folder}/profile.cpuprofile`).nodes[0].callFrame.functionName).to.equal("(root)");
      expect(read(`${folder}/agent-host.json`).Environment.CONSUL_HTTP_ADDR).to.equal("<redacted>");
    }
  });

  it("node config lists a client's servers", async () => {
    const { stdout } = await cluster.clients[0].drover(["node", "config", "-servers"]);
    expect(stdout.trim().split("\n")).to.have.members(
      cluster.servers.map(({ ports }) => `127.0.0.1:${ports.rpc}`),
    );
    expect((await run("node config -servers")).stderr).to.equal("This agent is not a client.\n");
  });

  it("completes a job's name, and installs that once in a shell's file", async () => {
    expect((await run("drover web status", { env: { COMP_LINE: "drover job status web" } })).stdout).to.equal(
      "web-shop\n",
    );
    const env = { HOME: newFolder(), SHELL: "/bin/bash" };
    writeFileSync(join(env.HOME, ".bashrc"), "mine");
    for (let i = 0; i < 2; i++) await drover(["-autocomplete-install"], { env });
    expect(
      execFileSync("bash", ["-c", "tail -n +2 .bashrc >set-up; . ./set-up; complete -p drover"], {
        cwd: env.HOME,
      }).toString(),
    ).to.include("-C 'drover' drover");
    await drover(["-autocomplete-uninstall"], { env });
    expect(readFileSync(join(env.HOME, ".bashrc"), "utf8")).to.equal("mine\n");
  });

  it("fuzzy search finds any part of a name, with where it is", async () => {
    const search = async (Text, Context) =>
      (await cluster.server.api("POST", "/v1/search/fuzzy", { Text, Context })).Matches;
    expect(await search("B-SH", "jobs")).to.eql({
      jobs: [{ ID: "web-shop", Scope: ["default", "web-shop"] }],
    });
    expect((await search("bin/s", "jobs")).commands).to.deep.include({
      ID: "/bin/sh",
      Scope: ["default", "web-shop", "app", "main"],
    });
    expect((await search("lient", "all")).nodes).to.eql([{ ID: "client0", Scope: [node] }]);
    expect(
      (await cluster.server.fetch("/v1/search/fuzzy", { method: "POST", body: '{"Text": "w"}' })).status,
    ).to.equal(400);
  });

  it("publishes how each task has fared", async () => {
    const { Gauges } = await cluster.clients[0].get("/v1/metrics");
    const valueOf = (name) =>
      Gauges.find(({ Name, Labels }) => Name === `nomad.client.allocs.${name}` && Labels.job === "web-shop")
        .Value;
    expect(["running", "failed", "restart", "oom_killed"].map(valueOf)).to.eql([1, 0, 0, 0]);
  });
});
