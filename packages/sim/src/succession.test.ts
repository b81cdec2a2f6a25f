import { after, seconds } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { forwardWrite, sharedCaller } from "@drover/rpc";
import { expect } from "chai";
import { story } from "./story.js";

/** As a follower sends it, but with no retry to hide a refusal. */
function sendWrite({ network, clock }, server) {
  const { signal } = new AbortController();
  const connection = network.host("sender").connect(server.options.self.rpcAddress);
  const write = { Name: "variables.delete", Params: { path: "a" }, Body: new Uint8Array() };
  const tag = { RequestID: "once", Deadline: after(clock.now(), seconds(8)) };
  return sharedCaller({ connection, clock, signal, method: forwardWrite })({ ...write, ...tag }, signal);
}

/** Gives a server that has won an election, and cannot commit its first entry until its voter's disk resumes. */
async function electUnready(cluster) {
  const { leader, clock, servers } = cluster;
  await cluster.advance("1s");
  const rest = servers.filter((server) => server !== leader);
  const hasWon = ({ raft }) => raft.status.role === "leader";
  leader.crash();
  await clock.advanceUntil(() => rest.some(hasWon), 5000);
  const [heir, voter] = [rest.find(hasWon), rest.find((server) => !hasWon(server))];
  voter.disk.stall();
  return { heir, voter };
}

describe("a forwarded write", () => {
  it(
    "is held by a new leader until it is ready, and then made",
    story({ clients: 0 }, async (cluster) => {
      const { heir, voter } = await electUnready(cluster);
      const answer = sendWrite(cluster, heir);
      await cluster.advance("100ms");
      expect(heir.leads).to.equal(false);
      voter.disk.resume();
      expect(await cluster.clock.run(answer, 100)).to.include({ Status: 204 });
    }),
  );

  it(
    "is turned away once a new leader steps down without having been ready",
    story({ clients: 0 }, async (cluster) => {
      const { heir, voter } = await electUnready(cluster);
      voter.crash();
      expect(await rejection(cluster.clock.run(sendWrite(cluster, heir), 5000))).to.include({
        code: "unavailable",
      });
      expect(heir.raft.status.role).not.to.equal("leader");
    }),
  );

  it(
    "is turned away at once by a follower",
    story({ clients: 0 }, async (cluster) => {
      const follower = cluster.servers.find(({ leads }) => !leads);
      expect(await rejection(cluster.clock.run(sendWrite(cluster, follower), 100))).to.include({
        code: "unavailable",
      });
    }),
  );
});
