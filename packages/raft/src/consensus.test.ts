import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { MAX_COMMAND_BYTES } from "./index.js";
import { FOREVER, numbered, restart, scenario } from "./simulation/scenario.js";

const codeOf = async (cluster, promise) => (await cluster.clock.run(rejection(promise))).code;
const succession = (cluster, old, limitMs) =>
  cluster.until("another server leads", () => cluster.leader && cluster.leader !== old, limitMs);

describe("Raft: writes", () => {
  scenario(
    "every server applies them in call order, and each caller gets its result",
    { servers: 3 },
    async (cluster) => {
      const leader = await cluster.settle();
      const commands = ["", ...numbered("w", 200)];
      const places = await cluster.clock.run(Promise.all(commands.map((command) => leader.propose(command))));
      expect(places).to.eql([...commands.keys()]);
      await cluster.settle();
      for (const { ledger } of cluster.servers) expect(ledger.commands).to.eql(commands);
    },
  );

  scenario("those made during one sync share the next", { servers: 1 }, async (cluster) => {
    const leader = await cluster.settle();
    leader.disk.delay = { minMs: 100, maxMs: 100 };
    const writes = [];
    for (const command of numbered("w", 50)) {
      writes.push(leader.propose(command));
      await cluster.clock.advance(1);
    }
    expect(await cluster.clock.run(Promise.all(writes), 160)).to.have.length(50);
  });

  scenario(
    "steady ones reach a follower that they do not wait for in batches",
    { servers: 3 },
    async (cluster) => {
      const leader = await cluster.settle();
      for (const command of numbered("w", 100)) await cluster.write(command);
      const lags = [];
      for (const command of numbered("x", 30)) {
        await cluster.clock.run(leader.propose(command), 10);
        const reports = Promise.all(cluster.servers.map(({ raft }) => raft.report()));
        const indexes = (await cluster.clock.run(reports)).map(({ lastIndex }) => lastIndex);
        lags.push(Math.max(...indexes) - Math.min(...indexes));
      }
      expect(Math.max(...lags)).to.be.above(2);

      for (const follower of cluster.followers) {
        await cluster.clock.run(leader.propose(follower.name));
        await cluster.clock.run(follower.raft.readBarrier(FOREVER), 15);
        expect(follower.ledger.commands.at(-1)).to.equal(follower.name);
      }
    },
  );

  scenario("steady ones wait only briefly when either follower stalls", { servers: 3 }, async (cluster) => {
    const leader = await cluster.settle();
    for (const { name, disk } of cluster.followers) {
      for (const command of numbered(`before ${name}`, 100)) await cluster.write(command);
      disk.stall();
      const rest = async () => {
        for (const command of numbered(`after ${name}`, 10)) await leader.propose(command);
      };
      await cluster.clock.run(rest(), 120);
      disk.resume();
    }
    expect(await cluster.settle()).to.equal(leader);
  });

  scenario("a commit does not wait for the leader's own disk", { servers: 3 }, async (cluster) => {
    const leader = await cluster.settle();
    leader.disk.stall();
    expect(await cluster.clock.run(leader.propose("a"), 20)).to.equal(0);
  });

  for (const servers of [1, 3]) {
    scenario(
      `none is acknowledged before a majority of ${servers} has synced it`,
      { servers },
      async (cluster) => {
        const leader = await cluster.settle();
        await cluster.write("kept");
        for (const { disk } of servers === 1 ? [leader] : cluster.followers) disk.stall();
        let acknowledged = false;
        void leader.propose("pending").then(() => (acknowledged = true));
        await cluster.clock.advance(1000);
        expect(acknowledged).to.equal(false);

        for (const server of cluster.servers) server.crash();
        for (const server of cluster.servers) {
          server.disk.resume();
          server.start();
        }
        expect((await cluster.settle()).ledger.commands[0]).to.equal("kept");
      },
    );
  }

  scenario(
    "a follower, another term and an oversized command are refused outright",
    { servers: 3 },
    async (cluster) => {
      const { raft } = await cluster.settle();
      const { term } = raft.status;
      expect(await codeOf(cluster, cluster.followers[0].propose("a"))).to.equal("unavailable");
      expect(await codeOf(cluster, raft.propose(term - 1, Buffer.from("b")))).to.equal("unavailable");
      expect(await codeOf(cluster, raft.propose(term, Buffer.alloc(MAX_COMMAND_BYTES + 1)))).to.equal(
        "too-large",
      );
      await cluster.write("c");
      expect(cluster.leader.ledger.commands).to.eql(["c"]);
    },
  );

  scenario(
    "a backlog past its bound is refused",
    { servers: 3, tuning: { backlogBytes: 2000 } },
    async (cluster) => {
      const leader = await cluster.settle();
      const writes = numbered("w", 20).map((command) => leader.propose(command));
      expect(await codeOf(cluster, Promise.all(writes))).to.equal("unavailable");
      await cluster.clock.run(Promise.allSettled(writes));
      expect(leader.ledger.commands).to.eql(numbered("w", 8));
    },
  );

  scenario(
    "a cut-off leader reports an unknown outcome, and its entry is replaced",
    { servers: 3 },
    async (cluster) => {
      const old = await cluster.settle();
      cluster.network.isolate(old.name);
      expect(await codeOf(cluster, old.propose("lost"))).to.equal("outcome-unknown");
      expect(old.raft.status.leadingTerm).to.equal(undefined);
      await succession(cluster, old);
      await cluster.write("kept");
      cluster.network.heal();
      await cluster.settle();
      expect(old.ledger.commands).to.eql(["kept"]);
    },
  );

  scenario("stopping answers every caller that waits", { servers: 3 }, async (cluster) => {
    const leader = await cluster.settle();
    const { raft } = leader;
    cluster.network.isolate(leader.name);
    const waiting = [leader.propose("sent"), raft.readBarrier(FOREVER), raft.applied(99, FOREVER)];
    await cluster.clock.advance(5);
    const errors = Promise.all([...waiting, leader.propose("not sent")].map(rejection));
    await cluster.clock.run(raft.stop());
    expect((await errors).map(({ code }) => code)).to.eql([
      "outcome-unknown",
      ...Array(3).fill("unavailable"),
    ]);
    expect(raft.status.leadingTerm).to.equal(undefined);
  });

  scenario("stopped servers leave no timer behind", { servers: 3 }, async (cluster) => {
    await cluster.settle();
    await cluster.write("a");
    await cluster.clock.run(Promise.all(cluster.servers.map(({ raft }) => raft.stop())));
    await cluster.clock.advance(5);
    expect(cluster.clock.pendingTimers).to.equal(0);
  });

  scenario(
    "a state machine that throws stops its server, and applies no more",
    { servers: 1 },
    async (cluster) => {
      const leader = await cluster.settle();
      const { raft, ledger } = leader;
      const [bug, seen] = [new Error("cannot read this entry"), []];
      ledger.apply = (index) => {
        seen.push(index);
        throw bug;
      };
      await cluster.clock.run(Promise.allSettled([leader.propose("a"), leader.propose("b"), raft.ended]));
      expect(leader.faults.splice(0)).to.eql([bug]);
      expect(seen).to.eql([raft.appliedIndex + 1]);
    },
  );
});

describe("Raft: reads", () => {
  scenario("a follower's read waits for what it has yet to apply", { servers: 3 }, async (cluster) => {
    const leader = await cluster.settle();
    const [late] = cluster.followers;
    cluster.network.cut(leader.name, late.name);
    await cluster.write("a");
    const read = late.raft.readBarrier(FOREVER).then(() => late.ledger.commands);
    await cluster.clock.advance(200);
    cluster.network.heal();
    expect(await cluster.clock.run(read)).to.eql(["a"]);
  });

  scenario("a leader that is cut off serves no read", { servers: 3 }, async (cluster) => {
    const old = await cluster.settle();
    cluster.network.isolate(old.name);
    expect(await codeOf(cluster, old.raft.readBarrier(FOREVER))).to.equal("unavailable");
  });

  scenario(
    "a read on a server that has just restarted sees every earlier write",
    { servers: 1 },
    async (cluster) => {
      const server = await cluster.settle();
      await cluster.write("a", "b");
      server.crash();
      server.start();
      await cluster.until("it is up", () => server.up);
      await cluster.clock.run(server.raft.readBarrier(FOREVER));
      expect(server.ledger.commands).to.eql(["a", "b"]);
    },
  );

  scenario(
    "a read outlasts an election, and one that is aborted ends alone",
    { servers: 3 },
    async (cluster) => {
      const leader = await cluster.settle();
      const [{ raft }] = cluster.followers;
      leader.crash();
      const impatient = new AbortController();
      const reads = Promise.allSettled([raft.readBarrier(impatient.signal), raft.readBarrier(FOREVER)]);
      impatient.abort();
      expect((await cluster.clock.run(reads)).map(({ status }) => status)).to.eql(["rejected", "fulfilled"]);
    },
  );
});

describe("Raft: leadership", () => {
  for (const servers of [3, 5]) {
    scenario(
      `a killed leader of ${servers} is replaced long before the election timeout`,
      { servers },
      async (cluster) => {
        for (let round = 0; round < 10; round++) {
          const old = await cluster.settle();
          const { term } = old.raft.status;
          old.crash();
          await succession(cluster, old, 150);
          expect(cluster.leader.raft.status.term).to.equal(term + 1);
          old.start();
        }
      },
    );
  }

  scenario(
    "so is one whose port closes a moment before its own streams do",
    { servers: 3 },
    async (cluster) => {
      const listeners = new Map();
      const host = cluster.network.host.bind(cluster.network);
      cluster.network.host = (name) => {
        const network = host(name);
        const listen = async (...given) => listeners.set(name, await network.listen(...given)).get(name);
        return { ...network, listen };
      };
      for (const server of cluster.servers) restart(server);
      const old = await cluster.settle();
      await cluster.clock.advance(1000);
      listeners.get(old.name).close();
      await cluster.clock.advance(15);
      old.crash();
      await succession(cluster, old, 150);
    },
  );

  scenario(
    "a silent leader is replaced after the election timeout, and not before",
    { servers: 3 },
    async (cluster) => {
      const old = await cluster.settle();
      cluster.network.isolate(old.name);
      await cluster.clock.advance(400);
      expect(cluster.leader).to.equal(old);
      await succession(cluster, old, 500);
    },
  );

  scenario("a server that returns causes no election", { servers: 3 }, async (cluster) => {
    const leader = await cluster.settle();
    const { term } = leader.raft.status;
    const [away] = cluster.followers;
    cluster.network.isolate(away.name);
    await cluster.clock.advance(40_000);
    expect((await cluster.clock.run(leader.raft.report())).reachable).to.have.length(2);
    cluster.network.heal();
    await cluster.settle();
    away.crash();
    away.start();
    await cluster.settle();
    expect(leader.raft.status.leadingTerm).to.equal(term);
    expect((await cluster.clock.run(leader.raft.report())).reachable).to.have.length(3);
  });

  scenario("a leader that is heard but cannot hear gives way", { servers: 3 }, async (cluster) => {
    const old = await cluster.settle();
    for (const { name } of cluster.followers) cluster.network.cut(name, old.name);
    await succession(cluster, old, 2500);
    await cluster.write("a");
    expect(old.leads).to.equal(false);
  });

  scenario(
    "a leader whose disk hangs gives way, and does not stand again",
    { servers: 3 },
    async (cluster) => {
      const old = await cluster.settle();
      old.disk.stall();
      await cluster.write("a");
      await succession(cluster, old, 6500);
      const { leader } = cluster;
      await cluster.clock.advance(10_000);
      await cluster.write("b");
      expect(cluster.leader).to.equal(leader);
      expect(cluster.trace.join()).to.include("its disk is not keeping up");
    },
  );

  scenario("a leader whose disk fails stops, and says why", { servers: 3 }, async (cluster) => {
    const old = await cluster.settle();
    old.disk.failure = new Error("no space left on device");
    old.propose("a").catch(() => {});
    await succession(cluster, old, 200);
    expect(old.faults.splice(0)[0].message).to.equal("Cannot write to memory: no space left on device");
  });

  scenario(
    "a leader may pause for seconds, but gives way once it has applied nothing for five",
    { servers: 3 },
    async (cluster) => {
      const old = await cluster.settle();
      const write = old.propose("a");
      old.pauseMachine(true);
      await cluster.clock.advance(4000);
      expect(cluster.referee.leaders.size).to.equal(1);
      await succession(cluster, old, 2500);
      old.pauseMachine(false);
      expect(await cluster.clock.run(write)).to.equal(0);
    },
  );

  scenario(
    "a leader with a large state is excused a longer pause, and no more",
    { servers: 3 },
    async (cluster) => {
      const old = await cluster.settle();
      old.ledger.longestPauseMs = 10_000;
      await cluster.clock.advance(2000);
      old.pauseMachine(true);
      const followed = () => cluster.servers.find((server) => server !== old).raft.status.leader?.name;
      await cluster.clock.advance(14_000);
      expect(followed()).to.equal(old.name);
      await cluster.clock.advance(4000);
      expect(followed()).not.to.be.oneOf([old.name, undefined]);
    },
  );

  scenario(
    "a leader whose main thread hangs gives way, even with nothing to apply",
    { servers: 3 },
    async (cluster) => {
      const old = await cluster.settle();
      await cluster.clock.advance(1000);
      old.pauseMachine(true);
      await cluster.clock.advance(8000);
      expect(cluster.leader).not.to.be.oneOf([old, undefined]);
    },
  );

  scenario("a transfer loses no write and waits for no timeout", { servers: 3 }, async (cluster) => {
    const old = await cluster.settle();
    const writes = Promise.all(numbered("w", 20).map((command) => old.propose(command)));
    await cluster.clock.run(old.raft.transferLeadership(FOREVER), 50);
    expect(old.raft.status.leader.name).to.be.oneOf(
      cluster.servers.filter((server) => server !== old).map(({ name }) => name),
    );
    expect(await writes).to.have.length(20);
  });

  scenario("writes go on after a transfer that failed", { servers: 3 }, async (cluster) => {
    const leader = await cluster.settle();
    for (const { disk } of cluster.followers) disk.stall();
    const before = leader.propose("before");
    await cluster.clock.run(leader.raft.transferLeadership(FOREVER), 1200);
    for (const { disk } of cluster.followers) disk.resume();
    expect(await cluster.clock.run(Promise.all([before, leader.propose("after")]))).to.eql([0, 1]);
  });

  scenario("a server that is elected again takes writes at once", { servers: 2 }, async (cluster) => {
    const first = await cluster.settle();
    for (const command of ["a", "b"]) {
      await cluster.clock.run(cluster.leader.raft.transferLeadership(FOREVER));
      await cluster.settle();
      await cluster.write(command);
    }
    expect(cluster.leader).to.equal(first);
  });
});
