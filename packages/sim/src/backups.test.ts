import { readArchive, storedSize, writeArchive } from "@drover/archive";
import { explain, pack, unpack } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { copyRootKeys, restoreBackup, saveBackup, wipeServers } from "./backups.js";
import { SimulatedCluster } from "./cluster.js";
import { story } from "./story.js";

const QUICK = { Update: { MinHealthyTime: 1e9 } };
const followerOf = (cluster) => cluster.servers.find(({ leads, isUp }) => isUp && !leads);
const save = (cluster) => cluster.clock.run(saveBackup(followerOf(cluster)));
const restore = (cluster, chunks, at = followerOf(cluster)) => cluster.clock.run(restoreBackup(at, chunks));
const jobsAt = ({ state }) => Array.from(state.tables.jobs.scan(), ({ JobID }) => JobID);
const runningJobs = (cluster) =>
  cluster.tasks.map(({ spec }) => cluster.tables.allocations.get(spec.allocationId)?.JobID).sort();
const declare = (cluster, id) => cluster.register(writtenJob(id, { group: { Count: 0 } }));

async function run(cluster, id, parts = { group: QUICK }) {
  await cluster.register(writtenJob(id, parts));
  await cluster.advance("3s");
  const [{ ID }] = cluster.allocations(id);
  return cluster.tasks.find(({ spec }) => spec.allocationId === ID);
}

function expectOneState({ servers }) {
  const inOrder = (rows) => rows?.map((row) => JSON.stringify(row)).sort();
  const [first, ...others] = servers.map(({ state }) =>
    Array.from(state.snapshot(), unpack).map((slice) => ({ ...slice, rows: inOrder(slice.rows) })),
  );
  for (const other of others) expect(other).to.eql(first);
  expect(servers.filter(({ state }) => state.isStaging)).to.eql([]);
}

async function* flowing(chunks) {
  yield* chunks;
}

/** A sound archive with other contents. */
function forged({ chunks }, { level = 1, change = (slices) => slices, unlisted = "" }) {
  return readArchive(flowing(chunks), async (meta, drawn) => {
    const slices = [];
    for await (const slice of drawn) slices.push(slice);
    const changed = change(slices);
    const Size = changed.reduce((sum, slice) => sum + storedSize(slice), 0);
    const Tables = meta.Drover.Tables.filter(({ Name }) => Name !== unlisted);
    return writeArchive(
      { ...meta, Size, Drover: { ...meta.Drover, Level: level, Tables } },
      flowing(changed),
    );
  });
}

const without = (table) => (slices) => slices.filter((slice) => unpack(slice).table !== table);

describe("when a backup is restored in place", () => {
  it(
    "its jobs come back, later ones stop, and tasks that it knows are left alone",
    story({}, async (cluster) => {
      const steady = await run(cluster, "steady");
      await run(cluster, "stopped");
      await run(cluster, "purged");
      const backup = await save(cluster);
      await cluster.ask("jobs.stop", { params: { id: "stopped" } });
      await cluster.ask("jobs.stop", { params: { id: "purged", purge: "true" } });
      await run(cluster, "later");
      const latecomer = cluster.addClient();
      await cluster.advance("1s");

      await restore(cluster, backup.chunks);
      await cluster.advance("2s");
      expect(runningJobs(cluster)).to.eql(["purged", "steady", "stopped"]);
      expect(steady.isRunning).to.equal(true);
      expect(cluster.tables.nodes.get(latecomer.nodeId).Status).to.equal("ready");
      expectOneState(cluster);
    }),
  );

  it(
    "the servers learn what became of its allocations since",
    story({}, async (cluster) => {
      const report = await run(cluster, "report", { job: { Type: "batch" } });
      await run(cluster, "web", { group: { Update: { MinHealthyTime: 10e9 } } });
      const backup = await save(cluster);
      report.exit(0);
      await cluster.advance("10s");

      await restore(cluster, backup.chunks);
      await cluster.advance("2s");
      expect([cluster.statuses("report"), runningJobs(cluster)]).to.eql([["complete"], ["web"]]);
      expect(Array.from(cluster.tables.deployments.scan(), ({ Status }) => Status)).to.eql(["successful"]);
    }),
  );

  for (const purge of ["false", "true"]) {
    it(
      `batch work that was stopped since, with purge=${purge}, runs again, even if its client has restarted`,
      story({ clients: 1 }, async (cluster) => {
        const first = await run(cluster, "report", { job: { Type: "batch" } });
        const backup = await save(cluster);
        await cluster.ask("jobs.stop", { params: { id: "report", purge } });
        await cluster.advance("2s");
        expect(first.isRunning).to.equal(false);

        cluster.clients[0].crash();
        await restore(cluster, backup.chunks);
        cluster.clients[0].start();
        await cluster.advance("5s");
        expect([cluster.statuses("report"), runningJobs(cluster)]).to.eql([["lost", "running"], ["report"]]);
      }),
    );
  }

  it(
    "writes meanwhile wait and none fails, and a blocking query wakes",
    story({ clients: 0 }, async (cluster) => {
      await declare(cluster, "kept");
      const backup = await save(cluster);
      await declare(cluster, "later");
      const params = { id: "later", index: String(cluster.leader.state.index + 5) };
      const blocked = rejection(cluster.send("jobs.read", { params, at: followerOf(cluster) }));

      const restoring = restoreBackup(cluster.leader, backup.chunks);
      const writes = [];
      for (let i = 0; i < 150; i++) {
        const body = { Job: writtenJob(`w${i}`, { group: { Count: 0 } }) };
        writes.push(cluster.send("jobs.register", { body, at: cluster.servers[i % 3] }));
        await cluster.clock.advance(0.5);
      }
      const [index, ...answers] = await cluster.clock.run(Promise.all([restoring, ...writes]));
      const after = answers.flatMap(({ JobModifyIndex }, i) => (JobModifyIndex > index ? `w${i}` : []));
      expect(after.length).to.be.within(1, 149);
      expect(jobsAt(cluster.leader)).to.have.members(["kept", ...after]);
      expect(await cluster.clock.run(blocked, 1000)).to.include({ code: "not-found" });
    }),
  );

  it(
    "a server that missed it takes no client backwards, and catches up",
    story({ clients: 1 }, async (cluster) => {
      const backup = await save(cluster);
      await run(cluster, "later");
      const laggard = cluster.servers.findLast(({ leads }) => !leads);
      const others = cluster.servers.filter((server) => server !== laggard).map(({ name }) => name);
      cluster.network.isolate(laggard.name);
      await restore(cluster, backup.chunks, cluster.leader);
      await cluster.advance("10s");
      const fresh = await run(cluster, "fresh");

      cluster.network.heal();
      cluster.network.partition([laggard.name, "client0"], others);
      await cluster.advance("12s");
      expect([jobsAt(laggard), cluster.tasks]).to.eql([["later"], [fresh]]);
      cluster.network.heal();
      await cluster.advance("30s");
      expectOneState(cluster);
    }),
  );
});

describe("a restore changes nothing", () => {
  async function prepare(cluster) {
    await declare(cluster, "kept");
    const backup = await save(cluster);
    await declare(cluster, "later");
    return backup;
  }
  async function expectUntouched(cluster) {
    await cluster.advance("1s");
    expect(jobsAt(cluster.leader)).to.eql(["kept", "later"]);
    expectOneState(cluster);
  }

  it(
    "if its archive is cut short, damaged, of a later level, or holds nonsense",
    story({ clients: 0 }, async (cluster) => {
      const backup = await prepare(cluster);
      const { chunks } = backup;
      const flipped = chunks.map((chunk, i) =>
        i === 5 ? chunk.map((byte, at) => byte ^ Number(at === 40)) : chunk,
      );
      for (const [archive, reason] of [
        [chunks.slice(0, -1), "is cut short"],
        [flipped, "fails its checksum"],
        [await forged(backup, { level: 99 }), "needs feature level 99"],
        [await forged(backup, { change: () => [] }), "holds no state"],
        [await forged(backup, { change: (slices) => slices.slice(1) }), "its header cannot be read"],
        [await forged(backup, { change: (slices) => [...slices, pack(7)] }), "other than state"],
        [
          await forged(backup, { change: (slices) => [...slices, pack({ table: "x", rows: [] })] }),
          "unknown table",
        ],
        [await forged(backup, { change: (slices) => slices.slice(0, 1) }), '"jobs" has 0 rows'],
        [await forged(backup, { change: without("jobVersions") }), '"jobVersions" has 0 rows'],
      ]) {
        const error = await rejection(restore(cluster, archive));
        expect([error.code, error.message.includes(reason) || error.message]).to.eql(["invalid", true]);
        await expectUntouched(cluster);
      }
    }),
  );

  it(
    "if its rows refer to others that it lacks",
    story({ clients: 1 }, async (cluster) => {
      await run(cluster, "purged");
      await cluster.ask("jobs.stop", { params: { id: "purged", purge: "true" } });
      await cluster.ask("variables.put", { params: { path: "secret" }, body: { Items: { k: "v" } } });
      const jobless = await save(cluster);
      const backup = await prepare(cluster);
      for (const [whole, table, reason] of [
        [backup, "jobVersions", 'job "kept" lacks its current version'],
        [backup, "summaries", 'job "kept" lacks its summary'],
        [backup, "dataKeys", 'variable "secret" lacks its data key'],
        [jobless, "jobVersions", "lacks its job"],
      ]) {
        const archive = await forged(whole, { change: without(table), unlisted: table });
        expect((await rejection(restore(cluster, archive))).message).to.include(reason);
        await expectUntouched(cluster);
      }
    }),
  );

  for (const [what, upset] of Object.entries({
    "stands still": (cluster) => cluster.advance("31s"),
    "is given up": (_, sender) => sender.abort(),
    "loses the server that it came through": (cluster, _, entrance) => {
      entrance.crash();
      entrance.start();
      return cluster.advance("5s");
    },
  })) {
    it(
      `if its upload ${what}, and holds up another only until then`,
      story({ clients: 0 }, async (cluster) => {
        const { chunks } = await prepare(cluster);
        async function* halfway() {
          yield* chunks.slice(0, 5);
          await new Promise(() => {});
        }
        const [sender, entrance] = [new AbortController(), followerOf(cluster)];
        restoreBackup(entrance, halfway(), { signal: sender.signal }).catch(() => {});
        await cluster.until("staging", () => cluster.leader.state.isStaging);
        expect(await rejection(restore(cluster, chunks))).to.include({ code: "conflict" });
        await upset(cluster, sender, entrance);
        await expectUntouched(cluster);
        await restore(cluster, chunks);
        expect(jobsAt(cluster.leader)).to.eql(["kept"]);
      }),
    );
  }
});

describe("when the leader is killed during a restore", () => {
  it("every server ends with the old state or the new, whichever entry it had come to", async () => {
    const outcomes = new Set();
    for (let step = 0; ; step++) {
      let isLast;
      await story({ clients: 0, seed: step }, async (cluster) => {
        await declare(cluster, "kept");
        const backup = await save(cluster);
        await declare(cluster, "later");
        await cluster.advance("1s");
        const { leader } = cluster;
        const goal = leader.state.index + step;
        const told = restoreBackup(followerOf(cluster), backup.chunks).then(
          () => "restored",
          ({ code }) => code,
        );
        await cluster.until("that entry", () => leader.state.index >= goal);
        isLast = leader.state.history.epoch > 0;
        leader.crash();
        const outcome = await cluster.clock.run(told);
        leader.start();
        await cluster.advance("3s");

        expectOneState(cluster);
        const jobs = jobsAt(leader).join();
        const allowed = {
          restored: ["kept"],
          unavailable: ["kept,later"],
          "outcome-unknown": ["kept", "kept,later"],
        };
        expect(allowed[outcome], `step ${step}: ${outcome}`).to.include(jobs);
        outcomes.add(jobs);
        await declare(cluster, "afterwards");
      })();
      if (isLast) break;
    }
    expect([...outcomes]).to.have.members(["kept", "kept,later"]);
  });
});

describe("when every server has lost its data", () => {
  it(
    "clients are refused and keep their tasks, until their cluster's backup and its key are restored",
    story({}, async (cluster) => {
      const steady = await run(cluster, "steady");
      await cluster.ask("variables.put", { params: { path: "secret" }, body: { Items: { k: "v" } } });
      const backup = await save(cluster);
      // The clients come to know a later epoch, and later indexes, than the backup does.
      await restore(cluster, backup.chunks);
      const later = await run(cluster, "later");
      await wipeServers(cluster);
      const newcomer = cluster.addClient();
      await cluster.advance("1m");
      expect(Array.from(cluster.tables.nodes.scan(), ({ ID }) => ID)).to.eql([newcomer.nodeId]);
      expect([steady.isRunning, later.isRunning]).to.eql([true, true]);

      const [keyFile] = backup.rootKeys.keys();
      expect(explain(await rejection(restore(cluster, backup.chunks)))).to.include(
        `<data_dir>/server/${keyFile}`,
      );
      expect(jobsAt(cluster.leader)).to.eql([]);
      copyRootKeys(backup, cluster.servers);
      await restore(cluster, backup.chunks);
      await cluster.advance("5s");
      expect(cluster.tasks).to.eql([steady]);
      expect(Array.from(cluster.tables.nodes.scan(), ({ Status }) => Status)).to.eql(Array(3).fill("ready"));

      // From now on the new cluster's own key is enough.
      for (const server of cluster.servers) {
        server.crash();
        server.files.delete(keyFile);
        server.start();
      }
      await cluster.until("a leader", () => cluster.servers.every(({ isUp }) => isUp));
      expect((await cluster.ask("variables.read", { params: { path: "secret" } })).Items).to.eql({ k: "v" });
      await run(cluster, "fresh");
      expect(runningJobs(cluster)).to.eql(["fresh", "steady"]);
    }),
  );

  for (const [title, Items, WithoutVariables, kept] of [
    ["a backup in which no variable has items needs no key", {}, false, ["lock"]],
    ["a backup whose key is lost can be restored without its variables", { k: "v" }, true, []],
  ]) {
    it(
      title,
      story({ clients: 0 }, async (cluster) => {
        await declare(cluster, "kept");
        await cluster.ask("variables.put", { params: { path: "lock", "lock-acquire": "" }, body: { Items } });
        const { chunks } = await save(cluster);
        await wipeServers(cluster);
        await cluster.clock.run(restoreBackup(followerOf(cluster), chunks, { WithoutVariables }));
        expect(jobsAt(cluster.leader)).to.eql(["kept"]);
        expect(Array.from(cluster.tables.variables.scan(), ({ Path }) => Path)).to.eql(kept);

        await cluster.ask("variables.put", { params: { path: "new" }, body: { Items: { n: "1" } } });
        expect((await cluster.ask("variables.read", { params: { path: "new" } })).Items).to.eql({ n: "1" });
      }),
    );
  }

  it(
    "a lock is given a higher index than any that the old cluster gave out after its backup",
    story({ clients: 0 }, async (cluster) => {
      const acquire = () =>
        cluster.ask("variables.put", {
          params: { path: "l", "lock-acquire": "" },
          body: { Lock: { ID: "mine" } },
        });
      let last = await acquire();
      const { chunks } = await save(cluster);
      for (let i = 0; i < 50; i++) last = await acquire();
      await wipeServers(cluster);
      await restore(cluster, chunks);
      expect((await acquire()).ModifyIndex).to.be.above(last.ModifyIndex);
    }),
  );

  it(
    "a client is refused even once the new cluster has passed its index",
    story({ clients: 1 }, async (cluster) => {
      const steady = await run(cluster, "steady");
      const { index } = cluster.leader.state;
      await wipeServers(cluster);
      while (cluster.leader.state.index <= index) await declare(cluster, "filler");
      await cluster.advance("10s");
      expect([cluster.tables.nodes.size, steady.isRunning]).to.eql([0, true]);
    }),
  );

  it(
    "work on a node that the backup knows, and that is gone, moves elsewhere",
    story({}, async (cluster) => {
      await run(cluster, "web");
      const backup = await save(cluster);
      cluster.clients.find(({ driver }) => driver.running.length > 0).crash();
      await wipeServers(cluster);
      copyRootKeys(backup, cluster.servers);
      await restore(cluster, backup.chunks);
      await cluster.advance("65s");
      expect(cluster.statuses("web")).to.eql(["lost", "running"]);
    }),
  );
});

describe("when work moves between two clusters", () => {
  const acquire = async (cluster) => {
    const asking = { params: { path: "l", "lock-acquire": "" }, body: { Lock: { ID: "mine" } } };
    return (await cluster.ask("variables.put", asking)).ModifyIndex;
  };

  it(
    "a lock's index grows with every move, though the cluster has held that history before",
    story({ clients: 0, seed: 1 }, async (home) => {
      const standby = await SimulatedCluster.start({ clients: 0, seed: 2 });
      let last = await acquire(home);
      async function moveTo(cluster, { chunks }) {
        for (const each of [home, standby]) await each.advance("10s");
        await restore(cluster, chunks);
        expect(await acquire(cluster)).to.be.above(last);
        for (let i = 0; i < 50; i++) last = await acquire(cluster);
      }
      const first = await save(home);
      await moveTo(standby, first);
      await moveTo(home, await save(standby));
      const second = await save(home);
      for (let i = 0; i < 50; i++) last = await acquire(home);
      await moveTo(standby, second);
      await moveTo(home, await save(standby));
      await moveTo(standby, first);
      expect(standby.failures()).to.eql([]);
    }),
  );

  it(
    "the index does not leap for a cluster's own backup",
    story({ clients: 0 }, async (cluster) => {
      const last = await acquire(cluster);
      expect(await restore(cluster, (await save(cluster)).chunks)).to.be.within(last + 1, last + 100);
    }),
  );
});

describe("with no leader", () => {
  it(
    "a backup can be saved only if it may be stale",
    story({ clients: 0 }, async (cluster) => {
      await declare(cluster, "kept");
      const { leader } = cluster;
      for (const server of cluster.servers) if (server !== leader) server.crash();
      await cluster.advance("3s");
      expect(await rejection(cluster.clock.run(saveBackup(leader)))).to.include({ code: "unavailable" });
      const { index } = await cluster.clock.run(saveBackup(leader, { stale: true }));
      expect(index).to.equal(leader.state.index);
    }),
  );
});
