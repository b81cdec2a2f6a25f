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

/** What the second allocation has, once it runs, and the last thing that it said of its files. */
async function outcome(cluster, limit) {
  await cluster.until("its successor to run", () => cluster.statuses("db")[1] === "running", limit);
  const { ID, NodeName, TaskStates } = cluster.allocations("db")[1];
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
