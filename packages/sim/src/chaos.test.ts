import { randomBelow } from "@drover/base";
import { isTerminal } from "@drover/model";
import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { SimulatedCluster } from "./cluster.js";
import { story } from "./story.js";

const SEEDS = Number(process.env.SIM_SEEDS ?? 6);
const JOBS = ["a", "b", "c"];
const MEMORY_MIB = 1000;
const SLOTS_PER_NODE = 4;
const SHAPE = { clients: 3, machine: { memoryMiB: MEMORY_MIB * SLOTS_PER_NODE } };

/** Changes jobs while machines crash and the network splits, then mends everything. */
async function rampage(cluster, steps) {
  const pick = (items) => items[randomBelow(cluster.random, items.length)];
  const machines = [...cluster.servers, ...cluster.clients];
  const change = (name, asking) => {
    const at = pick(cluster.servers);
    if (at.isUp) cluster.send(name, { ...asking, at }).catch(() => {});
  };
  const update = () => {
    const group = { Count: pick([0, 1, 2, 3, 4]), Update: { MinHealthyTime: 1e9 } };
    const task = { Env: { V: pick(["1", "2"]) }, Resources: { MemoryMB: MEMORY_MIB } };
    change("jobs.register", { body: { Job: writtenJob(pick(JOBS), { group, task }) } });
  };
  const mend = () => {
    cluster.network.heal();
    for (const machine of machines) machine.start();
  };
  const stop = () => change("jobs.stop", { params: { id: pick(JOBS), purge: pick(["true", "false"]) } });
  const moves = [
    update,
    update,
    update,
    update,
    stop,
    mend,
    mend,
    () => pick(machines).crash(),
    () => cluster.network.isolate(pick(machines).name),
  ];

  for (let step = 0; step < steps; step++) {
    pick(moves)();
    await cluster.clock.advance(pick([1, 3, 10, 300, 2000, 12_000]));
    for (const { state } of cluster.servers.filter(({ isUp }) => isUp)) {
      for (const { ID } of state.tables.nodes.scan())
        expect(
          state.tables.allocations.by("node", ID).filter((one) => !isTerminal(one)),
        ).to.have.length.at.most(SLOTS_PER_NODE);
    }
    for (const { driver } of cluster.clients) expect(driver.running).to.have.length.at.most(SLOTS_PER_NODE);
  }
  mend();
  await cluster.advance("45s");
}

const contents = ({ tables }) =>
  ["jobs", "evaluations", "allocations", "deployments", "nodes"].map((name) => [...tables[name].scan()]);

describe("a cluster under random faults", () => {
  for (let seed = 1; seed <= SEEDS; seed++) {
    it(
      `overcommits no node, and settles on what its jobs ask for (seed ${seed})`,
      story({ ...SHAPE, seed }, async (cluster) => {
        await rampage(cluster, 40);
        expect(await cluster.ask("evaluations.list", { params: { status: "pending" } })).to.eql([]);
        const live = [...cluster.tables.allocations.scan()].filter((one) => !isTerminal(one));
        expect(cluster.tasks.map(({ spec }) => spec.allocationId)).to.have.members(live.map(({ ID }) => ID));
        for (const id of JOBS) {
          const job = await cluster.ask("jobs.read", { params: { id } }).catch(() => ({ Stop: true }));
          expect(
            live.filter(({ JobID }) => JobID === id),
            id,
          ).to.have.length(job.Stop ? 0 : job.TaskGroups[0].Count);
        }
        for (const { state } of cluster.servers)
          expect(contents(state)).to.eql(contents(cluster.leader.state));
      }),
    );
  }

  it("replays exactly from its seed", async () => {
    const play = async () => {
      const cluster = await SimulatedCluster.start({ ...SHAPE, seed: 99 });
      await rampage(cluster, 15);
      return contents(cluster.leader.state);
    };
    expect(await play()).to.eql(await play());
  });
});
