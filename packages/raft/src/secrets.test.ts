import { seededRandom } from "@drover/base";
import { rejection, SimulatedClock } from "@drover/base/testing";
import { call, sealedNetwork, unaryEndpoint } from "@drover/rpc";
import { SimulatedNetwork } from "@drover/rpc/testing";
import { expect } from "chai";
import { FetchRootKey } from "./peers/methods.js";
import { FOREVER, numbered, restart, roster, scenario } from "./simulation/scenario.js";

const secret = Buffer.alloc(32, 1);
const keyOf = (cluster, { raft }) => cluster.clock.run(raft.rootKey(raft.status.clusterId));
const keyFile = ({ raft }) => `keystore/${raft.status.clusterId}.key`;

describe("Raft: a shared secret", () => {
  const options = { secret, snapshotThreshold: 20, trailingEntries: 5 };

  scenario(
    "lets in only servers that hold it, and tells the others why not",
    { servers: 1, options },
    async (cluster) => {
      const leader = await cluster.settle();
      await cluster.write(...numbered("w", 40));
      const strangers = [Buffer.alloc(32, 2), undefined].map((own) =>
        cluster.add({ secret: own, bootstrapExpect: 0 }),
      );
      const friend = cluster.add({ bootstrapExpect: 0 });
      await cluster.clock.advance(5000);
      expect([roster(leader), friend.ledger.commands]).to.eql([["s1", "s4"], numbered("w", 40)]);
      expect(strangers.map(({ raft }) => raft.status.clusterId)).to.eql(["", ""]);
      expect(cluster.trace.join()).to.include("s2 warn The server at s1:4648 has a different encrypt key.");
      expect(cluster.trace.join()).to.include(
        "s3 warn The server at s1:4648 has an encrypt key, and this one has none.",
      );
      const [{ failure }] = await cluster.clock.run(leader.raft.join(["s3:4648"], FOREVER));
      expect(failure).to.equal("The server at s3:4648 has no encrypt key, and this one has.");
    },
  );

  it("hides what is said, and a recorded stream cannot be played again", async () => {
    const [clock, random] = [new SimulatedClock(), seededRandom(1)];
    const network = new SimulatedNetwork(clock, random);
    const heard = [];
    const answer = ({ clusterId }) => ({ key: Buffer.from(String(heard.push(clusterId))) });
    await sealedNetwork(network.host("a"), random, { secret }).listen("a:1", [
      unaryEndpoint(FetchRootKey, answer),
    ]);

    const wire = network.host("b").connect("a:1");
    const recorded = { frames: [] };
    const open = (method, signal) => {
      const stream = wire.open((recorded.method = method), signal);
      const send = (frame) => recorded.frames.push(frame) && stream.send(frame);
      return {
        send,
        writable: () => stream.writable(),
        [Symbol.asyncIterator]: () => stream[Symbol.asyncIterator](),
      };
    };
    const tapped = sealedNetwork({ connect: () => ({ open }) }, random, { secret }).connect("a:1");
    await clock.run(call(tapped, FetchRootKey, { clusterId: "plain words" }, FOREVER));
    expect(recorded.frames[2].sealed.toString()).not.to.include("plain words");

    const replay = wire.open(recorded.method, FOREVER);
    for (const frame of recorded.frames) replay.send(frame);
    const replies = replay[Symbol.asyncIterator]();
    expect((await clock.run(rejection(replies.next().then(() => replies.next())))).code).to.equal(
      "forbidden",
    );
    expect(heard).to.eql(["plain words"]);
  });
});

describe("Raft: the root key", () => {
  scenario(
    "is on a server's disk before any entry is, and in no log or snapshot",
    { servers: 1, options: { snapshotThreshold: 5 } },
    async (cluster) => {
      const leader = await cluster.settle();
      await cluster.write(...numbered("w", 10));
      const late = cluster.add({ bootstrapExpect: 0 });
      await cluster.until("it has entries", () => late.up && late.raft.status.members.length > 0);
      const { files, store } = late.disk.contents;
      expect(files.has(keyFile(leader))).to.equal(true);
      await cluster.settle();
      const key = await keyOf(cluster, leader);
      expect([key.length, await keyOf(cluster, late)]).to.eql([32, key]);
      const stored = [...files.get("raft/snapshot"), ...files.get("raft/state")];
      for await (const [, value] of store.entries({ from: "", to: "~" })) stored.push(value);
      expect(Buffer.concat(stored).includes(Buffer.from(key))).to.equal(false);
    },
  );

  scenario("is fetched again if its file is lost or damaged", { servers: 3 }, async (cluster) => {
    const leader = await cluster.settle();
    const key = await keyOf(cluster, leader);
    const [lost, damaged] = cluster.followers;
    lost.disk.contents.files.delete(keyFile(leader));
    damaged.disk.contents.files.set(keyFile(leader), [Buffer.from("A".repeat(48))]);
    for (const server of [lost, damaged]) restart(server);
    await cluster.settle();
    expect([await keyOf(cluster, lost), await keyOf(cluster, damaged)]).to.eql([key, key]);
  });

  scenario("is found when it is put back, however the file was saved", { servers: 1 }, async (cluster) => {
    const server = await cluster.settle();
    const [key, path, { files }] = [await keyOf(cluster, server), keyFile(server), server.disk.contents];
    const text = Buffer.concat(files.get(path)).toString().trim();
    files.delete(path);
    restart(server);
    await cluster.settle();
    expect(await keyOf(cluster, server)).to.equal(undefined);
    files.set("keystore/another.key", [Buffer.from(text)]);
    expect(await cluster.clock.run(server.raft.rootKey("another"))).to.equal(undefined);
    files.set(path, [Buffer.from(`\uFEFF ${text}\r\n`, "utf16le")]);
    expect(await keyOf(cluster, server)).to.eql(key);
  });
});
