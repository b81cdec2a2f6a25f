import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { drainStory } from "./maintenance.js";

const DATA = "alloc/data/rows";
const database = (task = {}) => ({ group: { EphemeralDisk: { Migrate: true } }, task });

async function startWithData(operator, cluster, task?) {
  await operator.start("db", database(task));
  const folder = operator.home.disk.folderOf(cluster.allocations("db")[0].ID);
  folder.append(DATA, "early");
  return folder;
}

/** What a later allocation has, once it runs, and the last thing that it said of its files. */
async function outcome(cluster, limit, heir = 1) {
  await cluster.until("its successor to run", () => cluster.statuses("db")[heir] === "running", limit);
  const { ID, NodeName, TaskStates } = cluster.allocations("db")[heir];
  const folder = cluster.clients.find(({ name }) => name === NodeName).disk.folderOf(ID);
  const data = await folder.read(DATA, 0, 99).then(
    (found) => String(found.data),
    () => undefined,
  );
  const said = TaskStates.main.Events.findLast(({ DisplayMessage }) => DisplayMessage.includes("files"));
  return { NodeName, data, said: said?.DisplayMessage };
}

describe("a migrating disk", () => {
  const THREE = { servers: 3 };

  it(
    "follows its task to another node, with what the task wrote as it stopped, however long that took",
    drainStory(async (operator, cluster) => {
      const folder = await startWithData(operator, cluster, { ShutdownDelay: "5m" });
      await operator.drain();
      await cluster.advance("4m");
      expect(cluster.statuses("db")).to.eql(["running", "pending"]);
      folder.append(DATA, " late");
      expect(await outcome(cluster, "2m")).to.include({ NodeName: "client1", data: "early late" });
    }, THREE),
  );

  it(
    "stays on its node through an update",
    drainStory(async (operator, cluster) => {
      await startWithData(operator, cluster);
      await cluster.register(writtenJob("db", database({ Env: { V: "2" } })));
      expect(await outcome(cluster, "1s")).to.eql({ NodeName: "client0", data: "early", said: undefined });
    }),
  );

  for (const [where, replace] of Object.entries({
    "on its node": (_operator, cluster) => cluster.register(writtenJob("db", database({ Env: { V: "2" } }))),
    "on another": (operator) => operator.drain(),
  }))
    for (const restarts of [false, true])
      it(
        `passes through a successor ${where} that is replaced before it starts${restarts ? ", and its agent too" : ""}`,
        drainStory(async (operator, cluster) => {
          await startWithData(operator, cluster, { ShutdownDelay: "20s" });
          await replace(operator, cluster);
          await cluster.advance("2s");
          await cluster.register(writtenJob("db", database({ Env: { V: "3" } })));
          await cluster.advance("2s");
          const machine = cluster.clients.find(({ name }) => name === cluster.allocations("db")[1].NodeName);
          if (restarts) {
            machine.crash();
            machine.start();
          }
          expect(await outcome(cluster, "1m", 2)).to.include({ data: "early" });
        }),
      );

  for (const [who, pick] of Object.entries({
    "the old node's agent": (cluster) => cluster.clients[0],
    "the new node's agent": (cluster) => cluster.clients[1],
    "the leader": (cluster) => cluster.leader,
  }))
    it(
      `arrives though ${who} restarts meanwhile`,
      drainStory(async (operator, cluster) => {
        await startWithData(operator, cluster, { ShutdownDelay: "3m" });
        await operator.drain();
        await cluster.advance("2m");
        const machine = pick(cluster);
        machine.crash();
        await cluster.advance("5s");
        machine.start();
        expect(await outcome(cluster, "5m")).to.include({ data: "early" });
      }, THREE),
    );

  it(
    "arrives after two outages that are minutes apart",
    drainStory(async (operator, cluster) => {
      await startWithData(operator, cluster, { ShutdownDelay: "3m" });
      await operator.drain();
      for (const pause of ["5s", "2m"]) {
        await cluster.advance(pause);
        operator.home.crash();
        await cluster.advance("2s");
        operator.home.start();
      }
      expect(await outcome(cluster, "5m")).to.include({ data: "early" });
    }),
  );

  it(
    "is not waited for from an original that comes back, and is kept",
    drainStory(async (operator, cluster) => {
      const Disconnect = { LostAfter: "1h", Reconcile: "keep_original" };
      await operator.start("db", { group: { EphemeralDisk: { Migrate: true }, Disconnect } });
      operator.home.crash();
      await cluster.until("its replacement", () => cluster.statuses("db").length === 2, "2m");
      // So that it first asks for the files when the original is within reach again.
      cluster.clients[1].crash();
      operator.home.start();
      await cluster.advance("3s");
      cluster.clients[1].start();
      await cluster.advance("2m");
      expect(operator.fates("db")).to.eql(["client0 run/running", "client1 stop/complete"]);
    }),
  );

  it(
    "is not waited for when its node is down",
    drainStory(async (operator, cluster) => {
      await startWithData(operator, cluster);
      operator.home.cutPower();
      await cluster.until("the loss", () => cluster.statuses("db")[0] === "lost");
      const { data, said } = await outcome(cluster, "1s");
      expect(data).to.equal(undefined);
      expect(said).to.match(/^Starting without the files of allocation \w{8}: .*"client0".* is down/);
    }),
  );

  it(
    "is given up on when its node falls silent during the wait",
    drainStory(async (operator, cluster) => {
      await startWithData(operator, cluster, { ShutdownDelay: "1h" });
      await operator.drain();
      await cluster.advance("5s");
      cluster.network.isolate("client0");
      expect((await outcome(cluster, "100s")).said).to.include("Starting without");
    }),
  );
});
