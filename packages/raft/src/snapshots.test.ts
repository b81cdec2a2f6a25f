import { expect } from "chai";
import { SimulatedCluster } from "./simulation/cluster.js";
import { numbered, restart, scenario } from "./simulation/scenario.js";
import { PATHS } from "./storage/disk.js";

const options = { snapshotThreshold: 20, trailingEntries: 5 };
const hasSnapshot = ({ disk }) => disk.contents.files.has("raft/snapshot");

async function storedEntries({ disk }) {
  const keys = [];
  for await (const [key] of disk.contents.store.entries({ from: "entry/", to: "entry0" })) keys.push(key);
  return keys;
}

/** Leaves one follower down, and further behind than the leader's log reaches. */
async function leaveBehind(cluster, count) {
  await cluster.settle();
  const [behind] = cluster.followers;
  behind.crash();
  await cluster.clock.advance(2000);
  await cluster.write(...numbered("w", count));
  return behind;
}

/**
 * Tells a story again and again. The server that it arms loses power at its disk's first change, then at the second,
 * and so on, and must come back with the commands that the story gives. Gives the paths at which it crashed.
 */
async function crashAtEachChange(plan, story) {
  for (const paths = []; ;) {
    const cluster = new SimulatedCluster(plan);
    const step = paths.length;
    let victim;
    const commands = await story(cluster, (server) => {
      victim = server;
      const { onChange } = server.disk;
      let changes = 0;
      server.disk.onChange = (path) => {
        onChange(path);
        if (changes++ !== step) return;
        paths.push(path);
        server.crash();
      };
    });
    await cluster.clock.advance(1000);
    if (paths.length === step) return paths;
    // Alone at first, or a leader would cover up for a start that left the log short of the snapshot.
    cluster.network.isolate(victim.name);
    victim.start();
    await cluster.until("it has started", () => victim.up);
    const { commitIndex, snapshotIndex } = await cluster.clock.run(victim.raft.report());
    expect(commitIndex, paths.join()).to.be.at.least(snapshotIndex);
    cluster.network.heal();
    await cluster.settle();
    expect([victim.ledger.commands, await cluster.problems()], paths.join()).to.eql([commands, []]);
  }
}

describe("Raft: snapshots", () => {
  scenario(
    "the log is trimmed, and a restart restores the snapshot and replays the rest",
    { servers: 1, options },
    async (cluster) => {
      const server = await cluster.settle();
      await cluster.write(...numbered("w", 110));
      await cluster.clock.advance(6000);
      expect((await storedEntries(server)).length).to.be.within(5, 30);
      server.crash();
      server.start();
      await cluster.settle();
      expect(server.ledger.commands).to.eql(numbered("w", 110));
      expect(server.ledger.restores).to.equal(1);
    },
  );

  scenario(
    "a large state is not written out again for a few small writes",
    { servers: 1, options },
    async (cluster) => {
      await cluster.settle();
      await cluster.write("x".repeat(100_000), ...numbered("w", 150));
      expect(cluster.trace.filter((line) => line.includes("took a snapshot"))).to.have.length(1);
    },
  );

  scenario(
    "a follower that is not far behind catches up from the leader's disk",
    { servers: 3, tuning: { cacheBytes: 1000, batchBytes: 1000 } },
    async (cluster) => {
      const behind = await leaveBehind(cluster, 60);
      behind.start();
      await cluster.settle();
      expect(behind.ledger).to.deep.include({ commands: numbered("w", 60), restores: 0 });
    },
  );

  scenario(
    "under steady writes, a slow follower catches up with one snapshot",
    { servers: 3, options, tuning: { batchBytes: 4096 } },
    async (cluster) => {
      const behind = await leaveBehind(cluster, 100);
      behind.disk.delay = { minMs: 100, maxMs: 100 };
      behind.start();
      for (const command of numbered("x", 400)) {
        await cluster.write(command);
        await cluster.clock.advance(5);
      }
      await cluster.settle();
      expect(behind.ledger.commands).to.have.length(500);
      expect(cluster.trace.filter((line) => line.includes("sent a snapshot"))).to.have.length(1);
    },
  );

  it("a server recovers from a crash at each change to its disk while it takes one", async () => {
    const paths = await crashAtEachChange({ servers: 1, options }, async (cluster, arm) => {
      const server = await cluster.settle();
      await cluster.write(...numbered("w", 18));
      arm(server);
      void server.propose("last").catch(() => {});
      return [...numbered("w", 18), "last"];
    });
    expect(paths).to.eql([PATHS.log, PATHS.snapshot, PATHS.log]);
  });

  it("a deposed leader recovers from a crash at each change to its disk while it installs one, and drops its own entries", async () => {
    const paths = await crashAtEachChange({ servers: 3, options }, async (cluster, arm) => {
      const old = await cluster.settle();
      cluster.network.isolate(old.name);
      await cluster.clock.run(
        Promise.allSettled(numbered("lost", 60).map((command) => old.propose(command))),
      );
      old.crash();
      await cluster.clock.advance(2000);
      await cluster.write(...numbered("w", 50));
      cluster.network.heal();
      old.start();
      arm(old);
      return numbered("w", 50);
    });
    expect(paths).to.include.ordered.members([PATHS.state, PATHS.snapshot, PATHS.log]);
  });

  scenario(
    "one that is slow to take causes no election, and holds up no write",
    { servers: 3, options },
    async (cluster) => {
      const leader = await cluster.settle();
      leader.ledger.snapshot = function* () {
        for (let slice = 0; slice < 10_000; slice++) yield Buffer.from("[]");
      };
      await cluster.write(...numbered("w", 100));
      await cluster.clock.advance(1000);
      expect(hasSnapshot(leader)).to.equal(false);
      await cluster.until("it is saved", () => hasSnapshot(leader));
      expect(cluster.referee.leaders.size).to.equal(1);
    },
  );

  scenario(
    "one reaches a server that has moved, when no commit can be made without it",
    { servers: 3, options },
    async (cluster) => {
      const behind = await leaveBehind(cluster, 100);
      for (const server of cluster.followers) server.crash();
      await cluster.clock.advance(2000);
      const raftAddress = `${behind.name}:5000`;
      restart(behind, { bindAddress: raftAddress, self: { ...behind.options.self, raftAddress } });
      await cluster.settle([behind]);
      expect(behind.ledger.commands).to.eql(numbered("w", 100));
    },
  );

  scenario(
    "a leader whose own is damaged takes another, and sends that",
    { servers: 3, options },
    async (cluster) => {
      const behind = await leaveBehind(cluster, 100);
      await cluster.clock.advance(100);
      const { leader } = cluster;
      leader.disk.contents.files.get("raft/snapshot")[2][10] ^= 1;
      behind.start();
      expect(await cluster.settle()).to.equal(leader);
      expect(cluster.trace.join()).to.include("The snapshot in memory is damaged");
      expect(behind.ledger.commands).to.eql(numbered("w", 100));
    },
  );
});

describe("a log of few but large entries", () => {
  it("is cut short by a snapshot all the same", async () => {
    const cluster = new SimulatedCluster({
      servers: 1,
      tuning: { snapshotAfterBytes: 10_000 },
      options: { snapshotThreshold: 1000 },
    });
    await cluster.settle();
    await cluster.write("a".repeat(6000));
    await cluster.clock.advance(1000);
    expect(hasSnapshot(cluster.leader)).to.equal(false);
    await cluster.write("b".repeat(6000));
    await cluster.clock.advance(1000);
    expect(hasSnapshot(cluster.leader)).to.equal(true);
  });
});
