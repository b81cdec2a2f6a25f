import { minutes, randomBelow, seededRandom } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { story } from "../story.js";
import { join, liveOf, RACK, sized } from "./fixtures.js";

const EMPTY = { servers: 1, clients: 0 };
const whatIf = (cluster, body) => cluster.ask("simulations.whatIf", { body });
const jobsOf = async (cluster, body) => (await whatIf(cluster, body)).Scenarios[0].Jobs;
const preempting = (cluster) =>
  cluster.ask("scheduler.configure", { body: { PreemptionConfig: { ServiceSchedulerEnabled: true } } });

async function run(cluster, ...jobs) {
  for (const job of jobs) await cluster.register(job);
  await cluster.advance("15s");
}

describe("what-if", () => {
  it(
    "tells what would move, be preempted and not fit, and changes nothing",
    story({ clients: 0 }, async (cluster) => {
      for (const rack of ["r1", "r2"]) await join(cluster, rack);
      await preempting(cluster);
      const on = (rack, Priority) => ({ job: { Priority, Affinities: [{ LTarget: RACK, RTarget: rack }] } });
      await run(cluster, sized("vital", 1, 3000, on("r1", 90)), sized("spare", 1, 3000, on("r2", 20)));
      await run(cluster, sized("agent", 1, 100, { job: { Type: "system", Priority: 95 } }));
      const { index } = cluster.leader.state;
      const at = cluster.servers.find((server) => server !== cluster.leader);
      const { Fits, Scenarios } = await cluster.ask("simulations.whatIf", {
        at,
        body: { LoseNodes: ["client0"] },
      });
      const [spare, agent, vital] = Scenarios[0].Jobs;
      expect(spare).to.deep.include({ JobID: "spare", Preempted: 1, Unplaced: 1, Stopped: 0, Fits: false });
      expect(spare.Reasons).to.eql([
        'Group "app", on 1 node: a ready, eligible node is wanted; client0 has the status down',
        'Group "app", on 1 node: memory 3000 is wanted; the most free on any of them is 996, on client1',
      ]);
      expect(agent).to.include({ JobID: "agent", Stopped: 1, Moved: 0, Fits: true });
      expect(vital.Moves).to.eql([{ Name: "vital.app[0]", From: "client0", To: "client1" }]);
      expect([Fits, cluster.leader.state.index, cluster.tasks.length]).to.eql([false, index, 4]);
    }),
  );

  it(
    "loses the nodes that a filter matches, or those of each value in turn",
    story(EMPTY, async (cluster) => {
      for (const rack of ["r1", "r1", "r2"]) await join(cluster, rack);
      await run(cluster, sized("web", 2, 3000));
      for (const Lose of [
        'attr.rack == "r1"',
        'Attributes.rack != "r2"',
        "attr.kernel.name == linux and node.unique.name != client2",
      ])
        expect((await whatIf(cluster, { Lose })).Scenarios[0], Lose).to.include({
          LostNodes: 2,
          Fits: false,
        });
      for (const Each of ["attr.rack", RACK, "Attributes.rack"]) {
        const { Fits, Scenarios } = await whatIf(cluster, { Each });
        expect([Fits, ...Scenarios.map((one) => `${one.Value} ${one.Fits}`)]).to.eql([
          false,
          "r1 false",
          "r2 true",
        ]);
      }
      expect((await whatIf(cluster, { Each: "attr.rack", AddNodes: 1, Like: "client2" })).Fits).to.equal(
        true,
      );
    }),
  );

  it(
    "counts what waits already only against new nodes, which system jobs get too",
    story(EMPTY, async (cluster) => {
      for (const rack of ["r1", "r2"]) await join(cluster, rack);
      await run(cluster, sized("agent", 1, 100, { job: { Type: "system" } }), sized("web", 4, 3000));
      expect((await whatIf(cluster, { Job: sized("small", 1, 100) })).Fits).to.equal(true);
      expect((await whatIf(cluster, { AddNodes: 1, Like: "client0" })).Fits).to.equal(false);
      const [agent, web] = await jobsOf(cluster, { AddNodes: 2, Like: "client0" });
      expect([agent.Started, web.Started, web.Unplaced, web.UnplacedNow]).to.eql([2, 2, 0, 2]);
    }),
  );

  it(
    "rolls a job out to its end, canaries and all",
    story(EMPTY, async (cluster) => {
      await join(cluster, "r1");
      const web = (MemoryMB) => sized("web", 3, MemoryMB, { group: { Update: { Canary: 1 } } });
      await run(cluster, web(500));
      expect((await jobsOf(cluster, { Job: web(1000) }))[0]).to.include({ Replaced: 3, Fits: true });
      // Its canary and its second allocation fit. Only the third does not.
      expect((await jobsOf(cluster, { Job: web(1500) }))[0]).to.include({ Replaced: 2, Unplaced: 1 });
    }),
  );

  it(
    "lets the wait for a node that is silent already run out",
    story(EMPTY, async (cluster) => {
      const client = await join(cluster, "r1");
      await run(
        cluster,
        sized("db", 1, 100, { group: { Disconnect: { LostAfter: minutes(10), Replace: false } } }),
      );
      client.cutPower();
      await cluster.advance("2m");
      expect((await jobsOf(cluster, { LoseNodes: ["client0"] }))[0]).to.include({ Unplaced: 1, Fits: false });
    }),
  );

  it(
    "finds that a parent's children would not fit, nor a system job that no node suits",
    story({ servers: 1, clients: 1 }, async (cluster) => {
      const parent = (MemoryMB) =>
        sized("render", 1, MemoryMB, { job: { Type: "batch", ParameterizedJob: {} } });
      await cluster.register(parent(100));
      const agent = sized("agent", 1, 100, {
        job: { Type: "system", Constraints: [{ LTarget: RACK, RTarget: "r9" }] },
      });
      expect((await jobsOf(cluster, { Job: parent(100) }))[0]).to.include({ Started: 1, Fits: true });
      expect((await jobsOf(cluster, { Job: parent(90_000) }))[0]).to.include({
        JobID: "render/child",
        Fits: false,
      });
      expect((await jobsOf(cluster, { Job: agent }))[0].Reasons[0]).to.include(`${RACK} = r9 is wanted`);
    }),
  );

  it(
    "refuses a question that it cannot answer, with the reason",
    story({ servers: 1, clients: 1 }, async (cluster) => {
      const refusals = [
        [{}, "The question changes nothing."],
        [{ LoseNodes: ["cleint0"] }, 'There is no node "cleint0".'],
        [{ Lose: 'meta.rack == "r3"' }, 'No node matches meta.rack == "r3".'],
        [{ Each: "meta.rack" }, 'No node has "meta.rack".'],
        [{ AddNodes: 2 }, "AddNodes and Like go together."],
        [{ AddNodes: 10_001, Like: "client0" }, "10000"],
        [{ Job: sized("web", 1, 100, { job: { Namespace: "nowhere" } }) }, "nonexistent namespace"],
      ];
      for (const [body, reason] of refusals)
        expect((await rejection(whatIf(cluster, body))).message).to.include(reason);
    }),
  );
});

describe("what-if's verdict", () => {
  const TRAITS = [
    {},
    {},
    { Constraints: [{ Operand: "distinct_hosts" }] },
    { Spreads: [{ Attribute: RACK }] },
    { Constraints: [{ LTarget: RACK, Operand: "!=", RTarget: "r0" }] },
    { Disconnect: { LostAfter: minutes(1), Replace: false } },
    { Disconnect: { LostAfter: minutes(1) } },
  ];
  const verdicts = new Set();
  after(() => expect(verdicts.size, "both verdicts come up").to.equal(2));

  for (let seed = 0; seed < 24; seed++)
    it(
      `matches what happens when the ${["loss", "loss", "drain"][seed % 3]} is real: seed ${seed}`,
      story({ ...EMPTY, seed }, async (cluster) => {
        const random = seededRandom(seed);
        const any = (choices) => choices[randomBelow(random, choices.length)];
        // No two are alike. Between equals the scheduler draws lots, and so may the next time draw otherwise.
        for (let i = 0; i < 5; i++) await join(cluster, `r${i % 3}`, any([2048, 4096, 4096]) + 7 * i);
        if (seed % 2 === 0) await preempting(cluster);
        const counts = new Map(Array.from({ length: 5 }, (_, i) => [`job${i}`, any([1, 2, 3])]));
        for (const [id, count] of counts) {
          const job = {
            Type: any(["service", "service", "batch"]),
            Priority: any([20, 50, 80]) + counts.size - Number(id.at(-1)),
          };
          await cluster.register(
            sized(id, count, any([400, 900, 1500]) + randomBelow(random, 50), { job, group: any(TRAITS) }),
          );
          await cluster.advance("1s");
        }
        await run(cluster, sized("agent", 1, 50, { job: { Type: "system", Priority: 100 } }));

        const victim = any(cluster.clients);
        const isDrain = seed % 3 === 2;
        const [forecast] = (await whatIf(cluster, { [isDrain ? "DrainNodes" : "LoseNodes"]: [victim.name] }))
          .Scenarios;
        const short = () => [...counts].map(([id, count]) => count - liveOf(cluster, id).length);
        const before = short();
        if (isDrain)
          await cluster.ask("nodes.drain", {
            params: { id: victim.nodeId },
            body: { DrainSpec: { Deadline: -1 } },
          });
        else victim.cutPower();
        await cluster.advance("3m");

        const foreseen = [...counts.keys()].map(
          (id) => forecast.Jobs.find(({ JobID }) => JobID === id)?.Unplaced ?? 0,
        );
        expect(short()).to.eql(foreseen);
        expect(forecast.Fits).to.equal(short().every((count, i) => count <= before[i]));
        verdicts.add(forecast.Fits);
      }),
    );
});
