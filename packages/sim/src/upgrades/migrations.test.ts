import { FEATURE_LEVEL, keysUnder } from "@drover/base";
import { seal, unseal } from "@drover/client/testing";
import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { Replicas } from "../replicas.js";
import { story } from "../story.js";
import { put, runsOf } from "../templates/fixtures.js";
import { levelsOf, swap } from "./fixtures.js";

/** Plays a story for step 0, 1, 2 and so on, until one has not come to its step. Gives how many did. */
async function atEveryStep(shapeOf, play) {
  for (let step = 0; ; step++) {
    let isStruck = false;
    await story(shapeOf(), async (cluster) => void (isStruck = await play(cluster, step)))();
    if (!isStruck) return step;
  }
}

describe("a kill at every step of a migration", () => {
  for (const blow of ["crash", "cutPower"])
    it(`leaves a client's store whole: ${blow}`, async () => {
      const steps = await atEveryStep(
        () => ({ servers: 1, clients: 1 }),
        async (cluster, step) => {
          const [client] = cluster.clients;
          const { store, nodeId } = client;
          await cluster.register(writtenJob("web", { group: { Count: 2 } }));
          await cluster.advance("20s");
          client.crash();
          const toFormat1 = [
            { type: "delete", key: "census" },
            { type: "put", key: "format", value: seal(1) },
          ];
          await store.write(toFormat1, { sync: true });

          // A step is the moment before or after one of the store's operations, up to the end of the migration.
          let [left, isMigrated] = [step, false];
          const pass = () => {
            if (isMigrated || left-- !== 0) return undefined;
            client[blow]();
            return new Promise(() => {});
          };
          for (const method of ["get", "write"]) {
            const plain = store[method].bind(store);
            store[method] = async (...args) => {
              const result = await (pass() ?? plain(...args));
              await pass();
              isMigrated ||= method === "write";
              return result;
            };
          }
          client.start();
          await cluster.advance("1s");
          const isStruck = left < 0;
          client.start();
          await cluster.advance("1m");

          const contents = new Map();
          for await (const [key, bytes] of store.entries(keysUnder("")))
            contents.set(key, unseal(key, bytes));
          expect([client.nodeId, contents.get("format"), contents.get("census")]).to.eql([nodeId, 2, 2]);
          expect(cluster.statuses("web")).to.eql(["running", "running"]);
          if (blow === "crash") expect(runsOf(cluster, "web")).to.have.length(2);
          return isStruck;
        },
      );
      expect(steps).to.be.at.least(4);
    });

  const victims = {
    "the leader": (cluster) => [cluster.leader],
    "a follower": (cluster) => [cluster.servers.find(({ leads }) => !leads)],
    "all servers": (cluster) => cluster.servers,
  };
  for (const [who, victimsIn] of Object.entries(victims))
    it(`leaves every server's state whole, and all alike: ${who}`, async () => {
      let replicas;
      const steps = await atEveryStep(
        () => ({
          clients: 1,
          featureLevel: 1,
          options: { snapshotThreshold: 1 },
          replicas: (replicas = new Replicas()),
        }),
        async (cluster, step) => {
          await cluster.ask("upgrade.hold");
          await cluster.register(writtenJob("web"));
          for (const server of cluster.servers) await swap(cluster, server);
          await cluster.advance("1s");

          // A step is any change on any server's disk: the entry, and then the first snapshots in the new format.
          const struck = victimsIn(cluster);
          let left = step;
          for (const { disk } of cluster.servers) {
            const plain = disk.onChange;
            disk.onChange = (path) => {
              plain(path);
              if (left-- === 0) for (const server of struck) server.reboot();
            };
          }
          cluster.send("upgrade.finalize").catch(() => {});
          await cluster.advance("100ms");
          const Items = { value: "more than half of a snapshot ".repeat(1000) };
          if (left >= 0)
            cluster.send("variables.put", { params: { path: "big" }, body: { Items } }).catch(() => {});
          await cluster.advance("2s");
          const isStruck = left < 0;
          left = -1;

          await cluster.until("all to be up", () => cluster.servers.every(({ isUp }) => isUp));
          await cluster.ask("upgrade.finalize");
          await put(cluster, "after", "a");
          await cluster.until("them to agree", () => cluster.settled);
          expect(levelsOf(cluster)).to.eql([FEATURE_LEVEL, FEATURE_LEVEL, FEATURE_LEVEL]);
          expect([replicas.violations, runsOf(cluster, "web").length]).to.eql([[], 1]);
          return isStruck;
        },
      );
      expect(steps).to.be.at.least(9);
    });
});
