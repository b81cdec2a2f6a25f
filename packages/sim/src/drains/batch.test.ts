import { minutes, seconds, sleep } from "@drover/base";
import { AT_ONCE } from "@drover/model";
import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { drainStory } from "./maintenance.js";

const batch = (task?, group?) => ({ job: { Type: "batch" }, group, task });
const statusOf = async (cluster) => (await cluster.ask("jobs.read", { params: { id: "crunch" } })).Status;
const RUN_AGAIN = ["client0 stop/complete", "client1 run/running"];

/** Evaluates the job, as any change in the cluster might. */
async function stir(operator, cluster) {
  await cluster.ask("nodes.evaluate", { params: { id: operator.home.nodeId } });
  await cluster.advance("1s");
}

describe("a drain, of batch work", () => {
  it(
    "lets it finish until the deadline while services move, and then stops it",
    drainStory(async (operator, cluster) => {
      await operator.start("web");
      await operator.start("slow", batch());
      await operator.start("quick", batch({ Env: { EXIT_MS: "60000" } }));
      await operator.drain(minutes(2));
      await cluster.advance("119s");
      expect(["web", "quick", "slow"].map((id) => operator.fates(id))).to.eql([
        RUN_AGAIN,
        ["client0 run/complete"],
        ["client0 run/running"],
      ]);
      await operator.awaitDrains("2s");
      await cluster.advance("1s");
      expect([operator.fates("quick"), operator.fates("slow")]).to.eql([["client0 run/complete"], RUN_AGAIN]);
    }),
  );

  for (const [when, EXIT_MS] of [
    ["before", "20000"],
    ["as", "32000"],
  ])
    it(
      `takes work that ends by itself ${when} it is stopped for done, though its sidecar is killed`,
      drainStory(async (operator, cluster) => {
        const task = (Name, more) => ({ Name, Driver: "raw_exec", Config: { command: "true" }, ...more });
        const Tasks = [
          task("main", { Env: { EXIT_MS } }),
          task("side", { Lifecycle: { Hook: "prestart", Sidecar: true } }),
        ];
        await operator.start("crunch", batch(undefined, { Tasks, ShutdownDelay: "20s" }));
        await cluster.advance("10s");
        await operator.drain(AT_ONCE);
        await operator.awaitDrains();
        await stir(operator, cluster);
        expect(operator.fates("crunch")).to.eql(["client0 stop/complete"]);
      }),
    );

  it(
    "runs it again under its name, and only once it has ended",
    drainStory(async (operator, cluster) => {
      await operator.start("crunch", batch({ Env: { STOP_MS: "4000" } }));
      await operator.drain(AT_ONCE);
      await cluster.advance("1s");
      await stir(operator, cluster);
      expect(operator.fates("crunch")).to.eql(["client0 stop/running"]);
      // Exiting with 0 on the signal is not finishing.
      cluster.tasks[0].exit(0);
      await cluster.advance("1s");
      const [stopped, next] = cluster.allocations("crunch");
      expect(operator.fates("crunch")).to.eql(RUN_AGAIN);
      expect(stopped.DesiredDescription).to.equal("alloc is being migrated");
      expect(next).to.include({
        Name: stopped.Name,
        PreviousAllocation: stopped.ID,
        RescheduleTracker: null,
      });
    }),
  );

  it(
    "keeps it queued until there is a node",
    drainStory(
      async (operator, cluster) => {
        await operator.start("crunch", batch({ Env: { EXIT_MS: "60000" } }));
        await operator.drain(AT_ONCE);
        await cluster.advance("10m");
        const { Summary } = await cluster.ask("jobs.summary", { params: { id: "crunch" } });
        expect([await statusOf(cluster), Summary.app.Queued]).to.eql(["pending", 1]);
        await operator.mark("eligible");
        await cluster.advance("2m");
        expect([await statusOf(cluster), ...operator.fates("crunch")]).to.eql([
          "dead",
          "client0 stop/complete",
          "client0 run/complete",
        ]);
      },
      { servers: 1, clients: 1 },
    ),
  );

  it(
    "runs again what was waiting to restart",
    drainStory(async (operator, cluster) => {
      await operator.start("crunch", batch());
      cluster.tasks[0].exit(1);
      await operator.drain(AT_ONCE);
      await cluster.advance("2s");
      expect(operator.fates("crunch")).to.eql(RUN_AGAIN);
    }),
  );

  it(
    "runs again what was being stopped when its node was lost",
    drainStory(async (operator, cluster) => {
      await operator.start("crunch", batch());
      operator.home.cutPower();
      await operator.drain(AT_ONCE);
      await operator.awaitDrains("30s");
      await cluster.advance("1s");
      expect(operator.fates("crunch")).to.eql(["client0 stop/lost", "client1 run/running"]);
    }),
  );

  describe("does not run again what finished by itself", () => {
    async function expectDone(operator, cluster) {
      await operator.awaitDrains();
      await cluster.advance("1m");
      expect([await statusOf(cluster), ...operator.fates("crunch")]).to.eql([
        "dead",
        "client0 stop/complete",
      ]);
    }

    it(
      "before its client heard of the stop",
      drainStory(async (operator, cluster) => {
        await operator.start("crunch", batch());
        cluster.network.isolate(operator.home.name);
        await operator.drain(AT_ONCE);
        await stir(operator, cluster);
        cluster.tasks[0].exit(0);
        cluster.network.heal();
        await expectDone(operator, cluster);
      }),
    );

    it(
      "while its agent was away",
      drainStory(async (operator, cluster) => {
        await operator.start("crunch", batch());
        operator.home.crash();
        cluster.tasks[0].exit(0);
        await operator.drain(AT_ONCE);
        // The next agent hears of the stop before it has found the task.
        const { driver } = operator.home;
        const recover = driver.recover.bind(driver);
        driver.recover = (query, signal) => sleep(cluster.clock, 2000, signal).then(() => recover(query));
        operator.home.start();
        await expectDone(operator, cluster);
      }),
    );

    it(
      "during its shutdown_delay",
      drainStory(async (operator, cluster) => {
        await operator.start("crunch", batch({ ShutdownDelay: seconds(30), Env: { EXIT_MS: "30000" } }));
        await operator.drain(AT_ONCE);
        await expectDone(operator, cluster);
      }),
    );

    it(
      "though that had its sidecar killed",
      drainStory(async (operator, cluster) => {
        const [main] = writtenJob("crunch").TaskGroups[0].Tasks;
        const Tasks = [
          { ...main, Leader: true, Env: { EXIT_MS: "30000" } },
          { ...main, Name: "shipper" },
        ];
        await operator.start("crunch", batch({}, { Tasks, ShutdownDelay: seconds(30) }));
        await operator.drain(AT_ONCE);
        await expectDone(operator, cluster);
      }),
    );
  });
});
