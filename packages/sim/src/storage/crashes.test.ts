// A volume passes from one allocation to the next and is then released, while something is killed at each step of that.
import { sleep } from "@drover/base";
import { pick } from "@drover/raft/simulation";
import { expect } from "chai";
import { SimulatedCluster } from "../cluster.js";
import { story } from "../story.js";
import {
  addVolume,
  breachesNow,
  claimsIn,
  leftovers,
  LIKE_A_FILE_SERVER,
  LIKE_DISKS,
  machineOf,
  runPlugin,
  runsOf,
  userOf,
  volumeSpec,
  writersOf,
} from "./fixtures.js";

const later = (cluster, ms, act) => cluster.clock.after(ms, act);

/** Each is given the machine on which the step is taken. */
const BLOWS = {
  "the plugin is killed": (cluster, client) => {
    for (const run of client.driver.running) if (run.spec.env.CSI_ENDPOINT) run.exit(137, 9);
  },
  "the client is killed": (cluster, client) => {
    client.crash();
    later(cluster, 3000, () => client.start());
  },
  "the node loses power until it is down": (cluster, client) => {
    client.cutPower();
    later(cluster, 60_000, () => client.start());
  },
  "the leader is killed": (cluster) => {
    const { leader } = cluster;
    leader.crash();
    later(cluster, 5000, () => leader.start());
  },
  "the leader is cut off": (cluster) => {
    cluster.network.isolate(cluster.leader.name);
    later(cluster, 30_000, () => cluster.network.heal());
  },
};

/** Its tasks run on, which only a controller can make harmless. */
const cutOff = (cluster, client) => {
  cluster.network.isolate(client.name);
  later(cluster, 60_000, () => cluster.network.heal());
};

/** Tells of each step: a plugin's call arriving or taking effect, or a claim changing its state in the log. */
function onEachStep(cluster, tell) {
  cluster.storage.intercept = ({ method, node }, moment) => {
    if (/attach|detach|stage|publish/.test(method))
      tell(
        `${moment} ${method}`,
        cluster.clients.find(({ name }) => name === node),
      );
  };
  const seen = new Set();
  const changed = ({ volumeClaims }) => {
    for (const { before, after } of volumeClaims) {
      const step = `${before?.State ?? "none"} to ${after?.State ?? "none"}`;
      const { AllocationID, NodeID } = after ?? before;
      if (before?.State === after?.State || seen.has(AllocationID + step)) continue;
      seen.add(AllocationID + step);
      queueMicrotask(() =>
        tell(
          step,
          cluster.clients.find(({ nodeId }) => nodeId === NodeID),
        ),
      );
    }
  };
  for (const { state } of cluster.servers) state.follow({ changed }, cluster.signal);
}

async function watchingUntil(cluster, what, holds) {
  const isSo = () => {
    expect(breachesNow(cluster)).to.eql([]);
    return holds();
  };
  await cluster.until(what, isSo, "15m").catch((error) => {
    throw new Error(`${error.message} ${leftovers(cluster).join("; ")}`, { cause: error });
  });
}

/** Gives the steps, in order. */
async function handOver(traits, servers = 1, strike = () => {}) {
  const cluster = await SimulatedCluster.start({ servers, clients: 3 });
  await runPlugin(cluster, traits);
  await addVolume(cluster, volumeSpec("data", "single-node-writer", { Secrets: { key: "secret" } }));
  const [{ ExternalID }] = cluster.tables.csiVolumes.scan();
  const steps = [];
  onEachStep(cluster, (step, client) => strike(cluster, client, steps.push(step) - 1));
  const isRunBy = (release) => () =>
    writersOf(cluster, ExternalID).some(
      ({ spec }) => spec.env.RELEASE === release && claimsIn(cluster)[0]?.AllocationID === spec.allocationId,
    );
  const insist = async (name, asking) => {
    while (!(await cluster.ask(name, { ...asking, at: cluster.latestLeader }).catch(() => {})))
      await cluster.advance("1s");
  };

  await insist("jobs.register", {
    body: { Job: userOf("db", "data", {}, { task: { Env: { RELEASE: "1" } } }) },
  });
  await watchingUntil(cluster, "the first writer", isRunBy("1"));
  const elsewhere = {
    LTarget: "${node.unique.name}",
    Operand: "!=",
    RTarget: runsOf(cluster, "db")[0].spec.origin.nodeName,
  };
  const moved = userOf(
    "db",
    "data",
    {},
    { job: { Constraints: [elsewhere] }, task: { Env: { RELEASE: "2" } } },
  );
  await insist("jobs.register", { body: { Job: moved } });
  await watchingUntil(cluster, "the second writer", isRunBy("2"));
  await insist("jobs.stop", { params: { id: "db" } });
  await watchingUntil(
    cluster,
    "all to be released",
    () => runsOf(cluster, "db").length + leftovers(cluster).length === 0,
  );
  expect(cluster.failures()).to.eql([]);
  return steps;
}

describe("a claim is never stuck, and its volume never has two writers", () => {
  const kinds = [
    ["disk", LIKE_DISKS, 34, { ...BLOWS, "the node is cut off until it is down": cutOff }],
    ["file server", LIKE_A_FILE_SERVER, 14, BLOWS],
  ];
  for (const [kind, traits, stepCount, blows] of kinds) {
    it(`on a ${kind}, which takes ${stepCount} steps if nothing goes wrong`, async () => {
      expect(await handOver(traits)).to.have.length(stepCount);
    });

    for (const [name, blow] of Object.entries(blows))
      it(`on a ${kind}, at whichever step ${name}`, async function () {
        this.timeout(120_000);
        for (let at = 0; at < stepCount; at++) {
          const steps = await handOver(
            traits,
            name.includes("leader") ? 3 : 1,
            (cluster, client, step) => step === at && blow(cluster, client),
          ).catch((error) => {
            throw new Error(`At step ${at}: ${error.message}`, { cause: error });
          });
          expect(steps.length).to.be.above(at);
        }
      });
  }

  for (const seed of [1, 2])
    it(
      `among jobs that compete for slow disks under one fault after another, with seed ${seed}`,
      story({ seed, clients: 3 }, async (cluster) => {
        const { clock, random, signal } = cluster;
        await runPlugin(cluster, { ...LIKE_DISKS, callMs: 1500 });
        for (const id of ["a", "b"]) await addVolume(cluster, volumeSpec(id));
        const jobIds = ["one", "two", "three"];
        const send = (name, asking) => void cluster.send(name, asking).catch(() => {});
        const acts = [
          () =>
            send("jobs.register", {
              body: { Job: userOf(pick(cluster, jobIds), pick(cluster, ["a", "b"])) },
            }),
          () =>
            send("jobs.register", {
              body: { Job: userOf(pick(cluster, jobIds), pick(cluster, ["a", "b"])) },
            }),
          () => send("jobs.stop", { params: { id: pick(cluster, jobIds), purge: "true" } }),
          () => send("system.gc"),
        ];
        const blows = [...Object.values(BLOWS), cutOff];
        let isOver = false;
        void (async () => {
          for (let turn = 0; turn < 120; turn++) {
            await sleep(clock, 10_000 * random.float(), signal);
            const client =
              machineOf(cluster, runsOf(cluster, pick(cluster, jobIds))[0]) ?? pick(cluster, cluster.clients);
            if (turn % 5 < 4) pick(cluster, acts)();
            else if (cluster.settled && cluster.servers.every(({ isUp }) => isUp))
              pick(cluster, blows)(cluster, client);
          }
          await sleep(clock, 70_000, signal);
          isOver = true;
        })();
        await watchingUntil(cluster, "the faults to end", () => isOver);
        expect(cluster.storage.story.filter((call) => call.startsWith("publish")).length).to.be.above(5);
        for (const id of jobIds) send("jobs.stop", { params: { id } });
        await watchingUntil(cluster, "all to be released", () => leftovers(cluster).length === 0);
      }),
    ).timeout(60_000);
});
