import { nodeToken } from "@drover/acl";
import { rejection } from "@drover/base/testing";
import { sampleFingerprint, writtenJob } from "@drover/model/testing";
import { nodeRelay, nodeSession, OUTSET, sharedCaller } from "@drover/rpc";
import { expect } from "chai";
import { guardedStory } from "./keyholder.js";

const { signal } = new AbortController();
const SECRET = "the-secret-of-another";
const hello = (id) => ({
  Hello: {
    Fingerprint: sampleFingerprint(id, { Drivers: {}, Attributes: {} }),
    Secret: SECRET,
    Seen: OUTSET,
  },
});

/** A node that runs nothing, with a session of its own. */
function another(cluster) {
  const connection = cluster.network.host("another").connect(cluster.leader.options.self.rpcAddress);
  const heard = [];
  const stream = connection.open(nodeSession, signal);
  const listen = async () => {
    for await (const message of stream) heard.push(message);
  };
  const ended = listen().catch((error) => error);
  return { connection, heard, ended, send: (message) => stream.send(message) };
}

async function runWeb(cluster, parts?) {
  await cluster.register(writtenJob("web", parts));
  await cluster.until("web to run", () => cluster.statuses("web")[0] === "running");
  return cluster.allocations("web")[0];
}

describe("a node", () => {
  it(
    "cannot speak for another with its own secret, in a session or by relay",
    guardedStory({ clients: 1 }, async (_keyholder, cluster) => {
      const { ID, NodeID } = await runWeb(cluster);
      const [own, borrowed] = [another(cluster), another(cluster)];
      own.send(hello("another"));
      borrowed.send(hello(NodeID));
      expect((await cluster.clock.run(borrowed.ended)).code).to.equal("forbidden");

      const relay = sharedCaller({
        connection: own.connection,
        method: nodeRelay,
        clock: cluster.clock,
        signal,
      });
      const speaker = { NodeID, Secret: SECRET };
      const Allocations = [{ ID, ClientStatus: "failed", TaskStates: {} }];
      for (const message of [
        hello(NodeID),
        { Heartbeat: speaker },
        { Reports: { Allocations, ...speaker } },
        { Ask: { Petition: { Stop: { ID: "t", AllocationID: ID } }, ...speaker } },
      ])
        expect((await rejection(cluster.clock.run(relay(message, signal)))).code).to.equal("forbidden");

      own.send({ Reports: { Sequence: 1, Allocations } });
      await cluster.until("the receipt", () => own.heard.some((message) => "Recorded" in message));
      expect(cluster.statuses("web")).to.eql(["running"]);
      expect(own.heard.flatMap(({ Assignments }) => Assignments?.Allocations ?? [])).to.eql([]);
    }),
  );

  it(
    "gets with its secret the disk that it inherits, and nothing else",
    guardedStory({ clients: 1 }, async (_keyholder, cluster) => {
      const { ID, NodeID } = await runWeb(cluster, { group: { EphemeralDisk: { Migrate: true } } });
      cluster.clients[0].disk.folderOf(ID).append("alloc/data/rows", "kept");
      another(cluster).send(hello("another"));
      await cluster.until("it to register", () => cluster.tables.nodes.size === 2);
      const credentials = { Token: nodeToken("another", SECRET), Source: "" };
      expect((await cluster.ask("rights.read", { token: credentials.Token })).Kind).to.equal("node");
      for (const name of ["allocations.snapshot", "files.list"]) {
        const chunks = cluster.leader.gateway.stream({ name, params: { id: ID }, credentials }, signal);
        expect((await rejection(cluster.clock.run(chunks[Symbol.asyncIterator]().next()))).code).to.equal(
          "forbidden",
        );
      }
      expect(
        (await rejection(cluster.ask("rights.read", { token: nodeToken(NodeID, SECRET) }))).code,
      ).to.equal("forbidden");

      const heir = cluster.addClient();
      await cluster.advance("1s");
      await cluster.ask("nodes.drain", { params: { id: NodeID }, body: { DrainSpec: { Deadline: 0 } } });
      await cluster.until("its successor to run", () => cluster.statuses("web")[1] === "running");
      const { data } = await heir.disk
        .folderOf(cluster.allocations("web")[1].ID)
        .read("alloc/data/rows", 0, 9);
      expect(String(data)).to.equal("kept");
    }),
  );
});
