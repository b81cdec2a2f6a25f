import { between, fromTimestamp, minutes, nanos, seconds } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { AT_ONCE } from "@drover/model";
import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { drainStory } from "./maintenance.js";

const BATCH = { job: { Type: "batch" } };
const ALONE = { servers: 1, clients: 1 };
const tell = (operator, cluster, name, body?) =>
  cluster.ask(name, { params: { id: operator.home.nodeId }, body });

async function silence(operator, cluster) {
  cluster.network.isolate(operator.home.name);
  await cluster.until("the node to be missed", () => operator.node().Status !== "ready");
}

describe("an ineligible node", () => {
  it(
    "has its work updated in place and stopped, and gets none until it is eligible",
    drainStory(async (operator, cluster) => {
      await operator.start("web", { group: { Count: 2 } });
      await operator.mark("ineligible");
      await cluster.register(writtenJob("web", { job: { Priority: 70 } }));
      await cluster.register(writtenJob("new"));
      await cluster.advance("1m");
      const web = cluster
        .allocations("web")
        .map(({ JobVersion, ClientStatus }) => `v${JobVersion} ${ClientStatus}`);
      expect([web.sort(), operator.fates("new")]).to.eql([["v0 complete", "v1 running"], []]);

      await operator.mark("eligible");
      await cluster.advance("1s");
      expect(operator.fates("new")).to.eql(["client0 run/running"]);
    }, ALONE),
  );

  it(
    "says so in its metrics, also after a restart",
    drainStory(async (operator, cluster) => {
      const label = async () => {
        await cluster.advance("1s");
        return (await cluster.clock.run(operator.home.metrics.gauges()))[0].labels
          .node_scheduling_eligibility;
      };
      await operator.mark("ineligible");
      expect(await label()).to.equal("ineligible");
      operator.home.crash();
      operator.home.start();
      expect(await label()).to.equal("ineligible");
      await operator.mark("eligible");
      expect(await label()).to.equal("eligible");
    }),
  );
});

describe("a node's drain", () => {
  it(
    "is recorded as it is set, changed and cancelled",
    drainStory(async (operator, cluster) => {
      await operator.start("crunch", BATCH);
      const wordy = { DrainSpec: {}, Meta: { message: "x".repeat(17_000) } };
      expect((await rejection(tell(operator, cluster, "nodes.drain", wordy))).message).to.include(
        "at most 16 KiB",
      );
      const receipt = await tell(operator, cluster, "nodes.drain", {
        DrainSpec: {},
        Meta: { message: "kernel" },
      });
      const { DrainStrategy, ModifyIndex } = operator.node();
      const { StartedAt } = DrainStrategy;
      expect(receipt).to.eql({
        EvalIDs: null,
        EvalCreateIndex: 0,
        NodeModifyIndex: ModifyIndex,
        Index: ModifyIndex,
      });
      expect(DrainStrategy).to.eql({ Deadline: 0, ForceDeadline: null, IgnoreSystemJobs: false, StartedAt });
      expect((await rejection(operator.mark("eligible"))).message).to.include("while it is draining");

      await cluster.advance("2h");
      await tell(operator, cluster, "nodes.drain", {
        DrainSpec: { Deadline: minutes(5), IgnoreSystemJobs: true },
      });
      const { DrainStrategy: changed, LastDrain } = operator.node();
      expect(changed).to.include({ StartedAt, IgnoreSystemJobs: true });
      expect(between(fromTimestamp(LastDrain.UpdatedAt), fromTimestamp(changed.ForceDeadline))).to.be.closeTo(
        minutes(5),
        1e6,
      );

      await tell(operator, cluster, "nodes.drain", { DrainSpec: null, MarkEligible: true });
      await cluster.advance("10m");
      expect(operator.node()).to.include({
        Drain: false,
        DrainStrategy: null,
        SchedulingEligibility: "eligible",
      });
      expect(operator.node().LastDrain).to.deep.include({
        Status: "canceled",
        StartedAt,
        Meta: { message: "kernel" },
      });
      expect(
        operator
          .node()
          .Events.slice(-3)
          .map(({ Subsystem, Message }) => `${Subsystem}: ${Message}`),
      ).to.eql([
        "Drain: Node drain strategy set",
        "Drain: Node drain strategy updated",
        "Drain: Node drain disabled",
      ]);
      expect(operator.fates("crunch")).to.eql(["client0 run/running"]);
    }),
  );

  it(
    "is refused for a node that does not exist, and with terms that make no sense",
    drainStory(async (operator, cluster) => {
      for (const name of ["nodes.drain", "nodes.evaluate", "nodes.purge"]) {
        const error = await rejection(cluster.ask(name, { params: { id: "nowhere" }, body: {} }));
        expect(error).to.include({ code: "not-found", message: "node not found" });
      }
      for (const Deadline of [1e30, "soon"])
        expect((await rejection(operator.drain(Deadline))).message).to.include("Deadline");
      for (const wrong of ["", "maybe"])
        expect((await rejection(operator.mark(wrong))).message).to.include("Eligibility");
      expect(operator.node()).to.include({ Drain: false, SchedulingEligibility: "eligible" });
    }),
  );

  it(
    "outlasts the node's registering again",
    drainStory(async (operator, cluster) => {
      await operator.start("crunch", BATCH);
      await operator.drain();
      operator.home.driver.health = { health: "healthy", description: "Changed", attributes: {} };
      await cluster.advance("31s");
      expect(operator.node().Drivers.raw_exec.HealthDescription).to.equal("Changed");
      expect(operator.node()).to.include({ Drain: true, SchedulingEligibility: "ineligible" });
    }),
  );

  it(
    "completes on a node that is down, and leaves the wait for its client to stop the work",
    drainStory(async (operator, cluster) => {
      await operator.start("web", { group: { Disconnect: { StopOnClientAfter: seconds(40) } } });
      await silence(operator, cluster);
      await operator.drain(AT_ONCE);
      await operator.awaitDrains("1s");
      await cluster.advance("30s");
      expect(operator.fates("web")).to.eql(["client0 stop/lost"]);

      cluster.network.heal();
      await cluster.advance("30s");
      expect(operator.node()).to.include({ Status: "ready", SchedulingEligibility: "ineligible" });
    }),
  );

  it(
    "waits for a disconnected node to return, and keeps the replacements",
    drainStory(async (operator, cluster) => {
      await operator.start("web", {
        group: { Count: 2, Disconnect: { LostAfter: minutes(30), Reconcile: "keep_original" } },
      });
      await silence(operator, cluster);
      await operator.drain();
      await cluster.advance("10m");
      expect(operator.node().Drain).to.equal(true);
      cluster.network.heal();
      await operator.awaitDrains();
      expect(operator.fates("web")).to.eql([
        ...Array(2).fill("client0 stop/complete"),
        ...Array(2).fill("client1 run/running"),
      ]);
    }),
  );

  it(
    "leaves a disconnected node its only copy until the deadline, and completes when that is lost",
    drainStory(async (operator, cluster) => {
      await operator.start("web", {
        group: { Migrate: { MaxParallel: 5 }, Disconnect: { LostAfter: minutes(10), Replace: false } },
      });
      await silence(operator, cluster);
      await operator.drain(minutes(5));
      await cluster.advance("4m");
      expect(operator.fates("web")).to.eql(["client0 run/unknown"]);
      await cluster.advance("5m");
      expect([operator.node().Drain, ...operator.fates("web")]).to.eql([
        true,
        "client0 stop/unknown",
        "client1 run/running",
      ]);
      await operator.awaitDrains("2m");
      expect(operator.fates("web")).to.eql(["client0 stop/lost", "client1 run/running"]);
    }),
  );
});

describe("a node that is purged", () => {
  it(
    "is forgotten, even while it drains, and its work is replaced",
    drainStory(async (operator, cluster) => {
      await operator.start("crunch", BATCH);
      await operator.drain(nanos(0));
      operator.home.cutPower();
      const { EvalIDs } = await tell(operator, cluster, "nodes.purge");
      await cluster.advance("1s");
      expect(operator.fates("crunch")).to.eql(["client0 stop/lost", "client1 run/running"]);
      expect(EvalIDs).to.eql([cluster.allocations("crunch")[1].EvalID]);
      await cluster.advance("1m");
      expect([cluster.tables.nodes.size, cluster.tables.nodeSecrets.size]).to.eql([1, 1]);
    }),
  );

  it(
    "registers anew if its client still runs",
    drainStory(async (operator, cluster) => {
      await operator.start("web");
      await tell(operator, cluster, "nodes.purge");
      await cluster.advance("20s");
      expect(operator.fates("web")).to.eql(["client0 stop/lost", "client0 run/running"]);
      expect(cluster.tasks).to.have.length(1);
    }, ALONE),
  );
});

describe("a client that drains itself", () => {
  const spec = { Deadline: minutes(1), IgnoreSystemJobs: false };
  async function secondsTaken(cluster, work) {
    const start = cluster.clock.now();
    await cluster.clock.run(work, 300_000);
    return between(start, cluster.clock.now()) / seconds(1);
  }

  it(
    "waits until its tasks have exited, past the deadline and a change of leader",
    drainStory(
      async (operator, cluster) => {
        await operator.start("crunch", { ...BATCH, task: { ShutdownDelay: seconds(45) } });
        const draining = operator.home.drain(spec);
        cluster.leader.crash();
        expect(await secondsTaken(cluster, draining)).to.be.within(105, 115);
        expect(operator.node().LastDrain).to.deep.include({
          Status: "complete",
          Meta: { message: "shutting down" },
        });
        expect(operator.home.driver.running).to.eql([]);
      },
      { servers: 3 },
    ),
  );

  it(
    "is done at once if it is empty, each time",
    drainStory(async (operator, cluster) => {
      for (let i = 0; i < 2; i++)
        expect(await secondsTaken(cluster, operator.home.drain(spec))).to.be.below(1);
      expect(
        operator.node().Events.filter(({ Message }) => Message === "Node drain complete"),
      ).to.have.length(2);
    }),
  );

  it(
    "gives up if no server answers, and leaves its tasks running",
    drainStory(async (operator, cluster) => {
      await operator.start("web");
      cluster.network.isolate(operator.home.name);
      expect(await secondsTaken(cluster, operator.home.drain(spec))).to.be.closeTo(20, 1);
      expect(operator.home.driver.running).to.have.length(1);
    }),
  );
});
