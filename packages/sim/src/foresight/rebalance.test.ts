import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { loseLeader } from "../children/family.js";
import { story } from "../story.js";
import { join, liveOf, RACK, racksOf, sized } from "./fixtures.js";

const EMPTY = { servers: 1, clients: 0 };
const SPREAD = { Spreads: [{ Attribute: RACK }] };
const latest = (cluster) => cluster.ask("rebalance.read");
const spread = (id, count, group = {}, task = {}) =>
  sized(id, count, 100, { group: { ...SPREAD, ...group }, task });

/** The jobs start while there is only r1. */
async function lopsided(cluster, jobs, racks = ["r2", "r3"]) {
  await join(cluster, "r1");
  for (const job of jobs) await cluster.register(job);
  await cluster.advance("15s");
  for (const rack of racks) await join(cluster, rack);
}

/** Gives the run, and the fewest healthy allocations that a job had meanwhile. */
async function rebalance(cluster, jobId = "web", meanwhile = async () => {}) {
  await cluster.ask("rebalance.start");
  await meanwhile();
  let fewest = Infinity;
  const isOver = () => {
    const healthy = liveOf(cluster, jobId).filter(
      (one) => one.DeploymentStatus?.Healthy && !one.DesiredTransition.Migrate,
    );
    fewest = Math.min(fewest, healthy.length);
    return cluster.tables.rebalance.get("only").Status !== "running";
  };
  await cluster.until("the rebalance", isOver, "10m");
  return { ...(await latest(cluster)), fewest };
}

describe("a rebalance", () => {
  for (const MaxParallel of [1, 2])
    it(
      `restores a spread as its dry run said, ${MaxParallel} at a time, and a second moves nothing`,
      story(EMPTY, async (cluster) => {
        await lopsided(cluster, [spread("web", 6, { Migrate: { MaxParallel } }), sized("plain", 3, 100)]);
        const plan = await cluster.ask("rebalance.plan");
        expect([plan.Moved, racksOf(cluster, "web"), await latest(cluster)]).to.eql([
          4,
          "r1 r1 r1 r1 r1 r1",
          null,
        ]);
        const run = await rebalance(cluster);
        expect(run).to.deep.include({ Status: "complete", Moves: plan.Moves, fewest: 6 - MaxParallel });
        expect([racksOf(cluster, "web"), racksOf(cluster, "plain")]).to.eql([
          "r1 r1 r2 r2 r3 r3",
          "r1 r1 r1",
        ]);
        expect([(await cluster.ask("rebalance.plan")).Moved, (await rebalance(cluster)).Moved]).to.eql([
          0, 0,
        ]);
      }),
    );

  it(
    "follows targets and affinities, and uses the room that another job's move has made",
    story(EMPTY, async (cluster) => {
      const liking = (RTarget) => ({ job: { Affinities: [{ LTarget: RACK, RTarget, Weight: 100 }] } });
      const SpreadTarget = [
        { Value: "r2", Percent: 25 },
        { Value: "r3", Percent: 75 },
      ];
      await join(cluster, "r1");
      await cluster.register(sized("z-tenant", 1, 3000, liking("r3")));
      await cluster.register(spread("web", 4, { Spreads: [{ Attribute: RACK, SpreadTarget }] }));
      await join(cluster, "r2");
      await cluster.register(sized("a-hopeful", 1, 3000, liking("r1")));
      await cluster.advance("15s");
      await join(cluster, "r3");
      expect((await rebalance(cluster)).Moved).to.equal(6);
      expect(["z-tenant", "a-hopeful", "web"].map((id) => racksOf(cluster, id))).to.eql([
        "r3",
        "r1",
        "r2 r3 r3 r3",
      ]);
      expect((await rebalance(cluster)).Moved).to.equal(0);
    }),
  );

  it(
    "waits for the room of an allocation that is slow to stop",
    story(EMPTY, async (cluster) => {
      const liking = (RTarget) => ({ Affinities: [{ LTarget: RACK, RTarget, Weight: 100 }] });
      for (const [id, rack, liked] of [
        ["tenant", "r1", "r3"],
        ["hopeful", "r2", "r1"],
      ]) {
        await join(cluster, rack);
        await cluster.register(sized(id, 1, 3000, { job: liking(liked), task: { ShutdownDelay: "60s" } }));
        await cluster.advance("15s");
      }
      await join(cluster, "r3");
      expect([(await rebalance(cluster)).Moved, (await rebalance(cluster)).Moved]).to.eql([2, 0]);
    }),
  );

  it(
    "leaves alone what has local state, may not migrate or is being deployed, and says so",
    story(EMPTY, async (cluster) => {
      await lopsided(cluster, [
        spread("sticky", 2, { EphemeralDisk: { Sticky: true } }),
        spread("rooted", 2, { Migrate: { MaxParallel: 0 } }),
        spread("rolling", 2, { Update: { HealthCheck: "manual" } }),
        sized("work", 2, 100, { job: { Type: "batch" }, group: SPREAD }),
      ]);
      const { Moved, Spared } = await rebalance(cluster);
      expect([Moved, ...Spared.map(({ JobID, Reason }) => `${JobID}: ${Reason}`)]).to.eql([
        0,
        "rolling: its deployment has not succeeded",
        "rooted: its migrate block has max_parallel = 0",
        "sticky: it has a sticky disk",
      ]);
    }),
  );

  it(
    "moves no more of a job once one that it moved has failed",
    story(EMPTY, async (cluster) => {
      await lopsided(cluster, [spread("web", 4, { RestartPolicy: { Attempts: 0 } })], []);
      cluster.addClient({ attributes: { rack: "r2" }, script: () => ({ exitAfterMs: 100, exitCode: 1 }) });
      await cluster.advance("1s");
      const { Moved, Spared, fewest } = await rebalance(cluster);
      expect([Moved, fewest, Spared[0].Reason]).to.eql([
        1,
        3,
        "a new allocation of the job has failed, or is unhealthy",
      ]);
    }),
  );

  it(
    "goes on under a new leader, within the same limit",
    story({ clients: 0 }, async (cluster) => {
      await lopsided(cluster, [spread("web", 6)]);
      const run = await rebalance(cluster, "web", async () => {
        for (const wait of ["1ms", "10s", "3s"]) {
          await cluster.advance(wait);
          await loseLeader(cluster);
        }
      });
      expect([run.Moved, run.fewest, racksOf(cluster, "web")]).to.eql([4, 5, "r1 r1 r2 r2 r3 r3"]);
    }),
  );

  it(
    "can be canceled, and is not started twice",
    story(EMPTY, async (cluster) => {
      await lopsided(cluster, [spread("web", 6)]);
      const { CreateIndex } = await cluster.ask("rebalance.start");
      await cluster.advance("1s");
      expect(await cluster.ask("rebalance.start")).to.include({ CreateIndex });
      expect(await cluster.ask("rebalance.cancel")).to.include({ Canceled: true });
      await cluster.advance("1m");
      expect(await latest(cluster)).to.include({ Status: "canceled", Moved: 1 });
      expect(liveOf(cluster, "web")).to.have.length(6);
    }),
  );

  it(
    "is refused by name below its feature level",
    story({ ...EMPTY, featureLevel: 2 }, async (cluster) => {
      const { message } = await rejection(cluster.ask("rebalance.start"));
      expect(message).to.include('"operator rebalance" needs feature level 3');
    }),
  );
});
