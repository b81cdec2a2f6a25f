import { FEATURE_LEVEL } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { restoreBackup, saveBackup } from "../backups.js";
import { story } from "../story.js";
import { put, runsOf, valuesOf } from "../templates/fixtures.js";
import { levelsOf, secretJob, swap } from "./fixtures.js";

const OLD = { featureLevel: 1 };
const ALL_NEW = [FEATURE_LEVEL, FEATURE_LEVEL, FEATURE_LEVEL];
const nextStep = async (cluster) => (await cluster.ask("upgrade.status")).Next;

async function swapAll(cluster) {
  for (const server of cluster.servers) await swap(cluster, server);
}

describe("a cluster's feature level", () => {
  it(
    "starts at the highest that its founders support",
    story({}, async (cluster) => {
      await cluster.advance("1s");
      expect(levelsOf(cluster)).to.eql(ALL_NEW);
    }),
  );

  it(
    "rises once every server supports it and has stayed up, and no task restarts",
    story(OLD, async (cluster) => {
      await cluster.register(writtenJob("web", { group: { Count: 2 } }));
      for (const server of cluster.servers) {
        await cluster.advance("30s");
        expect(levelsOf(cluster)).to.eql([1, 1, 1]);
        await swap(cluster, server);
      }
      expect(await nextStep(cluster)).to.match(/^Wait/);
      await cluster.advance("15s");
      expect(levelsOf(cluster)).to.eql(ALL_NEW);
      await cluster.register(writtenJob("web", { group: { Count: 2 } }));
      await cluster.advance("5s");
      expect(runsOf(cluster, "web").map(({ isRunning }) => isRunning)).to.eql([true, true]);
      expect((await cluster.ask("jobs.read", { params: { id: "web" } })).Version).to.equal(0);
    }),
  );

  it(
    "stays while the last new server keeps dying, so that it can go back",
    story(OLD, async (cluster) => {
      await swapAll(cluster);
      const sickly = cluster.servers.find(({ leads }) => !leads);
      for (let i = 0; i < 6; i++) {
        sickly.crash();
        await cluster.advance("2s");
        sickly.start();
        await cluster.advance("3s");
      }
      await swap(cluster, sickly, 1);
      await cluster.advance("1m");
      expect(levelsOf(cluster)).to.eql([1, 1, 1]);
    }),
  );

  it(
    "is held once a server that failed during the upgrade has been removed",
    story(OLD, async (cluster) => {
      const last = cluster.servers.at(-1);
      for (const server of cluster.servers.slice(0, -1)) await swap(cluster, server);
      last.crash();
      await cluster.advance("2m");
      expect(cluster.leader.raft.status.members).to.have.length(2);
      expect(await cluster.ask("upgrade.status")).to.include({ Level: 1, IsHeld: true });
    }),
  );

  it(
    "cannot be finalized while a server is unhealthy",
    story(OLD, async (cluster) => {
      await cluster.ask("upgrade.hold");
      await swapAll(cluster);
      const sickly = cluster.servers.find(({ leads }) => !leads);
      sickly.crash();
      await cluster.advance("2s");
      expect((await rejection(cluster.ask("upgrade.finalize"))).message).to.include(sickly.name);
    }),
  );

  it(
    "refuses a request that needs a higher one, and names the servers that are behind",
    story(OLD, async (cluster) => {
      const [first, second, third] = cluster.servers;
      await swap(cluster, first);
      await cluster.ask("raft.transferLeadership", { params: { id: first.raft.status.selfId } });
      const { code, message } = await rejection(cluster.register(secretJob("web")));
      expect(code).to.equal("conflict");
      expect(message).to.match(/^"secret" needs feature level 2, and the cluster is at level 1/);
      expect(message).to.include(second.name).and.include(third.name).and.not.include(first.name);
      const { Error: verdict } = await cluster.ask("jobs.validate", { body: { Job: secretJob("web") } });
      expect(verdict).to.include('"secret" needs feature level 2');
      expect((await rejection(cluster.ask("upgrade.finalize"))).message).to.include(third.name);
    }),
  );

  it(
    "can be held, under any leader, so that every server can go back, and is raised by finalize",
    story(OLD, async (cluster) => {
      await cluster.ask("upgrade.hold");
      await swapAll(cluster);
      for (let i = 0; i < 50; i++) await put(cluster, `filler/${i}`, "enough for snapshots");
      await cluster.advance("1m");
      expect(await nextStep(cluster)).to.include("finalize");
      expect((await rejection(cluster.register(secretJob("web")))).message).to.include("held back");
      for (const server of cluster.servers) await swap(cluster, server, 1);
      expect(cluster.tables.variables.size).to.equal(50);

      await swapAll(cluster);
      expect(await cluster.ask("upgrade.finalize")).to.include({ Level: FEATURE_LEVEL });
      expect(await cluster.ask("upgrade.status")).to.include({ IsHeld: false, Next: "Upgrade the clients." });
    }),
  );

  it(
    "stops a server that has gone back too late, which then comes up whole on the new build",
    story({}, async (cluster) => {
      await put(cluster, "kept", "a");
      const server = cluster.servers.find(({ leads }) => !leads);
      server.install(1);
      server.reboot();
      await cluster.until("it to stop", () => server.faults.length > 0);
      const [{ message, hint }] = server.faults.splice(0);
      expect(message).to.include(
        `needs feature level ${FEATURE_LEVEL}, and this version of drover supports up to 1`,
      );
      expect(hint).to.include("downgrades are unsupported");
      server.install(FEATURE_LEVEL);
      server.reboot();
      await cluster.until("it to be back", () => server.isUp && server.state.tables.variables.size === 1);
    }),
  );

  it(
    "keeps out a new server that is below it",
    story({}, async (cluster) => {
      const late = cluster.add({ bootstrapExpect: 0 });
      late.kill();
      late.install(1);
      late.start();
      await cluster.advance("20s");
      expect(cluster.leader.raft.status.members).to.have.length(3);
      const joining = { params: { address: "server0:4648" }, at: late };
      expect((await cluster.ask("agent.join", joining)).error).to.include("Upgrade it before it joins");
      late.install(FEATURE_LEVEL);
      late.reboot();
      await cluster.until("it to join", () => cluster.leader.raft.status.members.length === 4);
    }),
  );

  it(
    "keeps a job that needs it off older clients, until one is upgraded",
    story({ servers: 1, machine: OLD }, async (cluster) => {
      await put(cluster, "nomad/jobs/web", "hush");
      const { EvalID: id } = await cluster.register(secretJob("web"));
      await cluster.advance("2s");
      const [metrics] = Object.values(
        (await cluster.ask("evaluations.read", { params: { id } })).FailedTGAllocs,
      );
      expect(metrics.ConstraintFiltered).to.eql({ "client below feature level 2": 2 });
      const [, client] = cluster.clients;
      client.crash();
      client.install(FEATURE_LEVEL);
      client.start();
      await cluster.until("the task", () => client.driver.running.length === 1);
      expect(valuesOf(runsOf(cluster, "web"))).to.eql(["hush"]);
    }),
  );

  it(
    "is kept when a backup from before it rose is restored",
    story(OLD, async (cluster) => {
      await put(cluster, "kept", "a");
      const backup = await cluster.clock.run(saveBackup(cluster.leader));
      await swapAll(cluster);
      await cluster.ask("upgrade.finalize");
      await put(cluster, "dropped", "a");
      await cluster.clock.run(restoreBackup(cluster.leader, backup.chunks));
      expect([cluster.leader.state.level, cluster.tables.variables.size]).to.eql([FEATURE_LEVEL, 1]);
    }),
  );
});

describe("whether a server is safe to stop", () => {
  it(
    "goes by the voters that would be left healthy",
    story({}, async (cluster) => {
      const safe = async () =>
        (await cluster.ask("upgrade.status")).Servers.map(({ SafeToStop }) => SafeToStop);
      await cluster.advance("1s");
      expect(await safe()).to.eql([true, true, true]);
      const down = cluster.servers.find(({ leads }) => !leads);
      down.crash();
      await cluster.advance("2s");
      expect(await safe()).to.eql(cluster.servers.map((server) => server === down));
      expect(await nextStep(cluster)).to.equal(`Bring ${down.name}.global back to health.`);
    }),
  );
});
