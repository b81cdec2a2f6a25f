import { rejection } from "@drover/base/testing";
import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { guardedStory } from "./keyholder.js";

const READS = 'namespace "default" { capabilities = ["list-jobs", "read-job", "read-logs"] }';
const followerOf = (cluster) => cluster.servers.find(({ leads }) => !leads);

/** `text` grows as the stream comes, and `end` is set when it has ended: to its error's message, if it has one. */
function follow(server, name, params, Token) {
  const stream = { text: "", end: undefined };
  const request = { name, params, body: new Uint8Array(), credentials: { Token, Source: "" } };
  const read = async (gateway) => {
    for await (const chunk of gateway.stream(request, new AbortController().signal))
      stream.text += Buffer.from(chunk);
  };
  server.serve(read).then(
    () => (stream.end = "ended"),
    ({ message }) => (stream.end = message),
  );
  return stream;
}

const framesIn = ({ text }) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
const eventsIn = (stream) => framesIn(stream).flatMap(({ Events = [] }) => Events);

const ENDINGS = {
  "is deleted": { end: (keyholder, holder) => keyholder.revoke(holder) },
  "loses the right": {
    end: (keyholder, { policy }) => keyholder.setPolicy(policy, 'agent { policy = "read" }'),
  },
  expires: { fields: { ExpirationTTL: "1m" }, end: (_keyholder, _holder, cluster) => cluster.advance("31s") },
};

describe("what is open with a token", () => {
  for (const [how, { fields, end }] of Object.entries(ENDINGS))
    it(
      `ends on every server when the token ${how}: events, logs and a blocking query`,
      guardedStory({ clients: 1 }, async (keyholder, cluster) => {
        await cluster.register(writtenJob("web"));
        await cluster.advance("30s");
        const holder = await keyholder.issue(READS, fields);
        const logs = { id: cluster.allocations("web")[0].ID, task: "main", type: "stdout", follow: "true" };
        const events = cluster.servers.map((at) =>
          follow(at, "events.stream", { topic: "Job" }, holder.token),
        );
        const tails = cluster.servers.map((at) => follow(at, "files.logs", logs, holder.token));
        let blocked;
        void cluster
          .answer("jobs.list", { at: followerOf(cluster), token: holder.token, params: { index: "999999" } })
          .catch(({ message }) => (blocked = message));
        const ends = () => [blocked, ...[...tails, ...events].map((stream) => stream.end)];

        // A change that leaves the right as it was ends nothing.
        await keyholder.setPolicy(holder.policy, `${READS}\nnode { policy = "read" }`);
        await cluster.advance("30s");
        expect(new Set(ends())).to.eql(new Set([undefined]));
        await end(keyholder, holder, cluster);
        await cluster.register(writtenJob("later"));
        await cluster.advance("100ms");
        expect(ends()).to.eql([...Array(4).fill("Permission denied"), ...Array(3).fill("ended")]);
        for (const stream of events) {
          expect(framesIn(stream).at(-1).Error).to.eql({ Code: "forbidden", Message: "Permission denied" });
          expect(stream.text).to.not.include("later");
        }
      }),
    );
});

describe("the event stream under ACLs", () => {
  it(
    "shows only what the token may read, as its policy now stands",
    guardedStory({ servers: 1, clients: 1 }, async (keyholder, cluster) => {
      const { token, policy } = await keyholder.issue('namespace "dev" { policy = "read" }');
      const stream = follow(cluster.leader, "events.stream", { namespace: "*" }, token);
      const seen = () => [...new Set(eventsIn(stream).map(({ Topic, Namespace }) => Namespace || Topic))];
      for (const Namespace of ["prod", "dev"])
        await cluster.register(writtenJob("web", { job: { Namespace } }));
      await cluster.ask("nodePools.apply", { body: { Name: "gpu" } });
      await cluster.advance("1s");
      expect(seen()).to.eql(["dev"]);

      await keyholder.setPolicy(policy, 'node_pool "gpu" { policy = "read" }');
      const before = eventsIn(stream).length;
      await cluster.register(writtenJob("db", { job: { Namespace: "dev" } }));
      for (const name of ["gpu", "other"]) await cluster.ask("nodePools.apply", { body: { Name: name } });
      await cluster.advance("1s");
      expect(
        eventsIn(stream)
          .slice(before)
          .map(({ Key }) => Key),
      ).to.eql(["gpu"]);
    }),
  );

  it(
    "takes the topics that Nomad gives to a namespace's readers and to operators",
    guardedStory({ servers: 1, clients: 0 }, async (keyholder, cluster) => {
      const { token } = await keyholder.issue(
        'namespace "default" { policy = "read" }\noperator { policy = "read" }',
      );
      const topic = ["Job", "HostVolume", "CSIVolume", "CSIPlugin", "Operator"].join("\n");
      const stream = follow(cluster.leader, "events.stream", { topic }, token);
      await cluster.advance("1s");
      expect(stream).to.eql({ text: "{}\n", end: undefined });
    }),
  );

  it(
    "is refused for a topic or namespace that could show nothing",
    guardedStory({ servers: 1, clients: 0 }, async (keyholder, cluster) => {
      const { token } = await keyholder.issue(READS);
      const asked = [{ topic: "Node" }, { topic: "Job\nACLToken" }, { namespace: "prod" }];
      const streams = [...asked.map((params) => [params, token]), [{}, ""]].map(([params, one]) =>
        follow(cluster.leader, "events.stream", params, one),
      );
      await cluster.advance("1s");
      for (const stream of streams) expect(stream).to.eql({ text: "", end: "Permission denied" });
    }),
  );
});

describe("a token's change", () => {
  it(
    "holds on every server as soon as it is acknowledged",
    guardedStory({ clients: 0 }, async (keyholder, cluster) => {
      for (const at of cluster.servers)
        for (const name of ["jobs.list", "agent.members"]) {
          const holder = await keyholder.issue(`${READS}\nnode { policy = "read" }`);
          await cluster.ask(name, { at, token: holder.token });
          await keyholder.revoke(holder);
          expect((await rejection(cluster.ask(name, { at, token: holder.token }))).code).to.equal(
            "forbidden",
          );
        }
    }),
  );

  it(
    "cannot be checked with no leader, so a server's own copy opens what an outage is mended with",
    guardedStory({ clients: 0 }, async (_keyholder, cluster) => {
      const at = followerOf(cluster);
      await cluster.advance("1s");
      for (const other of cluster.servers) if (other !== at) other.crash();
      await cluster.advance("5s");
      const peers = (token) => cluster.ask("raft.peers", { at, token, params: { stale: "" } });
      expect((await peers(cluster.token)).Servers).to.have.length(3);
      expect((await rejection(peers(""))).code).to.equal("forbidden");
    }),
  );

  it(
    "is not ruled out by a server that has just started, and has yet to replay its log",
    guardedStory({ clients: 0 }, async (_keyholder, cluster) => {
      const at = followerOf(cluster);
      for (const server of cluster.servers) server.crash();
      at.start();
      await cluster.advance("1s");
      expect((await rejection(cluster.ask("upgrade.status", { at }))).code).to.equal("unavailable");
      for (const server of cluster.servers) server.start();
      await cluster.until("a leader", () => cluster.settled);
      expect((await cluster.ask("upgrade.status", { at })).Servers).to.have.length(3);
    }),
  );
});
