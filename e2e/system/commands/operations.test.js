import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { freePorts } from "../../support/ports.js";
import { until } from "../../support/waiting.js";

describe("operating jobs", () => {
  let cluster;
  before(() => (cluster = new Cluster()).start({ clients: 1 }));
  after(() => cluster.stop());

  const exits = (code, line, job) => cluster.server.exits(code, line, job);
  const output = async (line, job) => (await exits(0, line, job)).stdout;
  const refusal = async (line) => (await exits(1, line)).stderr;
  const journal = (id) => join(cluster.root, id);
  const linesOf = (id) =>
    existsSync(journal(id)) ? readFileSync(journal(id), "utf8").split("\n").slice(0, -1) : [];
  const hasLines = (id, count) => until(`${count} lines from ${id}`, () => linesOf(id).length === count);

  it("lists, tags and reverts versions", async () => {
    for (const V of ["a", "b"]) await output("job run -", shellJob("web", IDLE, { task: { Env: { V } } }));
    expect(await output("job tag apply -name good -version 0 -description Fine. web")).to.equal(
      'Job version 0 tagged with name "good"\n',
    );
    expect(await output("job history -p web")).to.match(
      /^Version     = 1\nStable      = true\n.*\nDiff        =\n[^]*Env\[V\]: "a" => "b"\n\nVersion         = 0\n[^]*Tag Name        = good\nTag Description = Fine.\n$/,
    );
    expect(await refusal("job revert web bad")).to.include('no version or tag "bad".\nIt has: 1, 0 (good)');
    expect(await output("job revert web good")).to.match(/Job Version = 2\nStatus += successful/);
    expect(await output("job history -p -diff-tag good -version 2 web")).to.not.include("Diff");
    expect(await output("job tag unset -name good web")).to.equal('Tag "good" removed from job "web"\n');
    expect(await output("job allocs web")).to.match(
      /^ID .*\n.* 2 +run +running .*\n.* 1 +stop .*\n.* 0 +stop .*\n$/,
    );
  });

  it("scales a group within its policy", async () => {
    const job = shellJob("pool", IDLE, { group: { Scaling: { Max: 3, Policy: { cooldown: "1m" } } } });
    await output("job run -", job);
    expect(await output("job scale pool 2")).to.match(/Status += successful/);
    expect(await refusal("job scale pool app 4")).to.include("greater than scaling policy maximum: 4 > 3");
    expect(await refusal("job scale pool app")).to.include('whole number, 0 or more; got "app"');
    await output("job run -detach -preserve-counts -", job);
    expect((await cluster.get("/v1/job/pool")).TaskGroups[0].Count).to.equal(2);
    expect(await output("job scaling-events pool")).to.match(
      /^Task Group +Count +PrevCount +Date\napp +2 +1 +\S+\n$/,
    );

    const [, id] = /\n(\w{8}) +true +horizontal +Namespace:default,Job:pool,Group:app\n$/.exec(
      await output("scaling policy list -job pool"),
    );
    expect(await output(`scaling policy info ${id}`)).to.match(
      /Min += 1\nMax += 3\n\nPolicy:\n{\n +"cooldown": "1m"/,
    );
  });

  it("signals, restarts and replaces allocations", async () => {
    const say = (word) => `echo ${word}$NOMAD_ALLOC_INDEX >> ${journal("daemon")}`;
    const script = `trap '${say("hup")}' HUP; ${say("up")}; for i in $(seq 6000); do sleep 0.1; done`;
    await cluster.register(
      shellJob("daemon", script, { count: 2, group: { RestartPolicy: { Attempts: 0 } } }),
    );
    const { ID } = (await cluster.allocations("daemon", "running", 2)).find(({ Name }) =>
      Name.endsWith("[1]"),
    );
    await hasLines("daemon", 2);
    await output(`alloc signal -s SIGHUP ${ID.slice(0, 8)}`);
    await hasLines("daemon", 3);
    await cluster.clients[0].exits(0, `alloc restart ${ID} main`);
    await hasLines("daemon", 4);
    expect(linesOf("daemon").slice(2)).to.eql(["hup1", "up1"]);

    expect(await refusal("job restart -task mian daemon")).to.include('no task "mian"');
    expect(await output("job restart -batch-size 100% -task main daemon")).to.match(
      /1st batch of 2 allocations\n[^]*\nJob restarted successfully!\n$/,
    );
    await hasLines("daemon", 6);
    expect(await output("job restart -reschedule -batch-wait 1ms daemon")).to.match(
      /replaced by.*\n.* is "running"\n.*Waiting 1ms[^]*replaced by/,
    );
    await cluster.allocations("daemon", "complete", 2);
    await hasLines("daemon", 8);
  });

  it("says when a restart finds no node for a replacement", async () => {
    await output("job run -", shellJob("cornered", IDLE, { count: 2 }));
    const [{ NodeID }] = await cluster.allocations("cornered", "running", 2);
    const mark = (Eligibility) =>
      cluster.server.api("PUT", `/v1/node/${NodeID}/eligibility`, { Eligibility });
    await mark("ineligible");
    try {
      expect(await refusal("job restart -reschedule cornered")).to.match(
        /^1 error .*\n.*Failed to place its replacement/,
      );
      await exits(2, `alloc stop ${(await cluster.allocations("cornered"))[0].ID}`);
    } finally {
      await mark("eligible");
    }
  });

  it("shows retries and their evaluations, and forces one", async () => {
    const group = { RestartPolicy: { Attempts: 0 }, ReschedulePolicy: { Attempts: 3, Delay: "1h" } };
    await cluster.register(shellJob("flaky", "exit 1", { type: "batch", group }));
    await cluster.allocations("flaky", "failed");
    expect(await output("job eval -force-reschedule -detach flaky")).to.match(/^Created eval ID: "\w{8}"\n$/);
    const booked = async () =>
      (await cluster.allocations("flaky", "failed", 2)).find(
        (one) => one.RescheduleTracker && one.FollowupEvalID,
      );
    const { ID, EvalID, FollowupEvalID } = await until("the next retry to be booked", booked);

    expect(await output(`alloc status ${ID}`)).to.match(
      /Reschedule Attempts += 1\/3\nReschedule Eligibility = .* from now\n/,
    );
    expect(await output(`eval status ${FollowupEvalID.slice(0, 8)}`)).to.match(
      /Wait Until += \d[^]*\nRelated Evaluations\nID .*\n.* alloc-failure /,
    );
    expect(await output(`eval status ${EvalID}`)).to.match(
      new RegExp(`Placed Allocations\nID .*\n${ID.slice(0, 8)} `),
    );
    expect(await output(`eval status -monitor ${EvalID}`)).to.include('finished with status "complete"');
    expect(await output("eval list -job flaky -status pending")).to.match(
      new RegExp(`^ID .*\n${FollowupEvalID.slice(0, 8)} +50 +alloc-failure +flaky `),
    );
    const [, token] = /-page-token (\S+)\n$/.exec(await output("eval list -job flaky -per-page 1"));
    expect(
      JSON.parse(await output(`eval list -json -job flaky -per-page 1 -page-token ${token}`))[0].ID,
    ).to.equal(token.split(".")[1]);
  });

  it("hands a static port over only once its slow holder has exited, in an update and after alloc stop", async () => {
    const { http: port } = await freePorts();
    const program = `
      const note = (line) => require("fs").appendFileSync(process.env.JOURNAL, line + "\\n");
      require("net").createServer().on("error", () => note("taken")).listen(process.env.NOMAD_PORT_http, "127.0.0.1", () => note("up"));
      process.on("SIGTERM", () => setTimeout(() => process.exit(note("down")), 1000));
      setTimeout(process.exit, 600_000);`;
    const version = (V) =>
      shellJob("holder", "", {
        group: { Networks: [{ ReservedPorts: [{ Label: "http", Value: port }] }] },
        task: {
          Config: { command: process.execPath, args: ["-e", program] },
          Env: { V, JOURNAL: journal("holder") },
          KillSignal: "SIGTERM",
          KillTimeout: "20s",
        },
      });
    await cluster.register(version("1"));
    await hasLines("holder", 1);
    await cluster.register(version("2"));
    await hasLines("holder", 3);
    await output(`alloc stop -detach ${(await cluster.allocations("holder"))[0].ID}`);
    await hasLines("holder", 5);
    expect(linesOf("holder")).to.eql(["up", "down", "up", "down", "up"]);
  });
});
