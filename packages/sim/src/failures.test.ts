import { rejection } from "@drover/base/testing";
import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { story } from "./story.js";

async function runOne(cluster) {
  await cluster.register(writtenJob("web"));
  await cluster.advance("12s");
  return cluster.clients.find(({ driver }) => driver.running.length === 1);
}
const statusOf = (cluster, { nodeId }) => cluster.tables.nodes.get(nodeId).Status;
const followerOf = (cluster) => cluster.servers.find(({ leads }) => !leads);

describe("when a node fails", () => {
  it(
    "its work moves elsewhere, and stops there when the node returns",
    story({}, async (cluster) => {
      const home = await runOne(cluster);
      cluster.network.isolate(home.name);
      await cluster.advance("21s");
      expect(statusOf(cluster, home)).to.equal("down");
      expect(cluster.statuses("web")).to.eql(["lost", "running"]);

      cluster.network.heal();
      await cluster.advance("10s");
      expect(statusOf(cluster, home)).to.equal("ready");
      expect([home.driver.running.length, cluster.tasks.length]).to.eql([0, 1]);
    }),
  );

  it(
    "batch work that it lost is run again, though it comes back and reports the task ended",
    story({ clients: 1 }, async (cluster) => {
      const job = writtenJob("report", { job: { Type: "batch" } });
      await cluster.register(job);
      await cluster.advance("1s");
      cluster.network.isolate("client0");
      await cluster.advance("25s");
      cluster.network.heal();
      await cluster.advance("10s");
      await cluster.register(job);
      await cluster.advance("10s");
      expect(cluster.statuses("report")).to.eql(["lost", "running"]);
    }),
  );

  it(
    "another job that is given its lost work's room waits for that work to exit",
    story({ clients: 1, machine: { script: () => ({ stopMs: 4000 }) } }, async (cluster) => {
      const big = (id) => writtenJob(id, { task: { Resources: { MemoryMB: 5000 } } });
      await cluster.register(big("first"));
      await cluster.advance("1s");
      cluster.network.isolate("client0");
      await cluster.advance("25s");
      await cluster.ask("jobs.stop", { params: { id: "first" } });
      await cluster.register(big("second"));
      cluster.network.heal();
      await cluster.until("the second to start", () => cluster.clients[0].driver.runs.length === 2);
      expect(cluster.tasks).to.have.length(1);
    }),
  );

  it(
    "a restart within its lease changes nothing",
    story({}, async (cluster) => {
      const home = await runOne(cluster);
      const [{ index }, tasks] = [cluster.leader.state, cluster.tasks];
      home.crash();
      await cluster.advance("10s");
      expect(cluster.leader.state.index).to.equal(index);
      home.start();
      await cluster.advance("30s");
      expect(cluster.tasks).to.eql(tasks);
      expect(cluster.statuses("web")).to.eql(["running"]);
    }),
  );

  it(
    "an allocation that was told to stop there does not stay running for ever",
    story({}, async (cluster) => {
      (await runOne(cluster)).crash();
      await cluster.ask("jobs.stop", { params: { id: "web" } });
      await cluster.advance("21s");
      expect(cluster.statuses("web")).to.eql(["lost"]);
    }),
  );
});

describe("when the leader fails", () => {
  it(
    "no live node is marked down, and a dead one still is",
    story({}, async (cluster) => {
      const home = await runOne(cluster);
      const dead = cluster.clients.find((client) => client !== home);
      dead.crash();
      cluster.leader.crash();
      await cluster.advance("65s");
      expect([statusOf(cluster, home), statusOf(cluster, dead)]).to.eql(["ready", "down"]);
      expect(home.driver.runs).to.have.length(1);
    }),
  );

  it(
    "a write takes effect once, wherever in its journey the crash comes",
    story({ clients: 0 }, async (cluster) => {
      for (let delayMs = 0; delayMs < 8; delayMs += 0.5) {
        const [leader, id] = [cluster.leader, `job-${delayMs}`];
        const body = { Job: writtenJob(id), EnforceIndex: true };
        const writing = cluster.send("jobs.register", { body, at: followerOf(cluster) });
        await cluster.clock.advance(delayMs);
        leader.crash();
        const { EvalID } = await cluster.clock.run(writing);
        const evaluations = await cluster.ask("jobs.evaluations", { params: { id } });
        expect(evaluations.filter((one) => one.TriggeredBy === "job-register").map(({ ID }) => ID)).to.eql([
          EvalID,
        ]);
        leader.start();
        await cluster.advance("2s");
      }
    }),
  );

  it(
    "its successor finishes a plan that was partly committed, and places nothing twice",
    story({ clients: 1, machine: { cpuMhz: 1e6, memoryMiB: 1e6 } }, async (cluster) => {
      cluster.clients[0].crash();
      const small = { Count: 1200, EphemeralDisk: { SizeMB: 10 } };
      await cluster.register(writtenJob("many", { group: small, task: { LogConfig: { Disabled: true } } }));
      await cluster.until("the first part", () => cluster.tables.allocations.size > 0);
      expect(cluster.tables.allocations.size).to.be.below(1200);
      cluster.leader.crash();
      await cluster.advance("3s");
      const names = cluster.allocations("many").map(({ Name }) => Name);
      expect([names.length, new Set(names).size]).to.eql([1200, 1200]);
    }),
  );
});

describe("a server that is cut off", () => {
  it(
    "answers stale reads, and refuses consistent ones and writes",
    story({ clients: 0 }, async (cluster) => {
      await cluster.register(writtenJob("old"));
      const at = cluster.leader;
      cluster.network.isolate(at.name);
      const reading = rejection(cluster.send("jobs.list", { at }));
      await cluster.advance("3s");
      await cluster.ask("jobs.register", { body: { Job: writtenJob("new") }, at: cluster.leader });

      expect(await cluster.clock.run(reading)).to.include({ code: "unavailable" });
      expect((await cluster.ask("jobs.list", { at, params: { stale: "" } })).map(({ ID }) => ID)).to.eql([
        "old",
      ]);
      const write = cluster.ask("jobs.register", { at, body: { Job: writtenJob("refused") } });
      expect(await rejection(write)).to.include({ code: "unavailable", message: "No cluster leader." });
    }),
  );

  it(
    "says that the outcome is unknown of a write that it may have passed on",
    story({ clients: 0 }, async (cluster) => {
      const at = followerOf(cluster);
      for (const other of cluster.servers) cluster.network.cut(other.name, at.name);
      const write = cluster.ask("jobs.register", { at, body: { Job: writtenJob("doubtful") } });
      expect(await rejection(write)).to.include({ code: "outcome-unknown" });
      expect(cluster.tables.jobs.size).to.equal(1);
    }),
  );

  it(
    "ends its consistent blocking queries",
    story({ clients: 0 }, async (cluster) => {
      const at = followerOf(cluster);
      const waiting = rejection(cluster.send("jobs.list", { at, params: { index: "1000", wait: "10m" } }));
      await cluster.advance("1s");
      cluster.network.isolate(at.name);
      expect(await cluster.clock.run(waiting, 15_000)).to.include({ code: "unavailable" });
    }),
  );
});
