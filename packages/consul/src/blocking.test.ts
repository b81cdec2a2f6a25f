import { DroverError, minutes, PeerRefusal, seededRandom } from "@drover/base";
import { SimulatedClock } from "@drover/base/testing";
import { expect } from "chai";
import { followInConsul } from "./blocking.js";

/** Each reply is an index or an error. Gives the index and the time of each query. */
async function queriesFor(...replies) {
  const clock = new SimulatedClock();
  const [startMs, queries] = [clock.monotonicMs(), []];
  const ask = async ({ query }) => {
    const reply = replies[queries.push({ index: query.index, atMs: clock.monotonicMs() - startMs }) - 1];
    if (reply instanceof Error) throw reply;
    return { value: null, index: reply };
  };
  const following = (async () => {
    for await (const _ of followInConsul(
      { clock, random: seededRandom(0) },
      minutes(5),
      ask,
      new AbortController().signal,
    ))
      if (queries.length > replies.length) return;
  })();
  await clock.advance(600_000);
  await following;
  return queries;
}

describe("following a thing in Consul", () => {
  it("waits on the last index, and starts over when that goes back or a query fails", async () => {
    const queries = await queriesFor(5, 9, 3, 3, new DroverError("unavailable", "away"), 7);
    expect(queries.map(({ index }) => index)).to.eql([undefined, "5", "9", undefined, "3", undefined, "7"]);
  });

  it("does not spin on what keeps changing, or on an endpoint that cannot block", async () => {
    expect((await queriesFor(1, 2, 0)).map(({ atMs }) => atMs)).to.eql([0, 100, 200, 15_200]);
  });

  it("stays away for as long as a rate limit asks", async () => {
    const [, second] = await queriesFor(
      new PeerRefusal("Consul", { status: 429, headers: { "retry-after": "20" } }, ""),
    );
    expect(second.atMs).to.be.within(20_000, 20_250);
  });
});
