import { expect } from "chai";
import { simulate } from "./simulate.js";

const first = Number(process.env.RAFT_SEED ?? 0);
const count = Number(process.env.RAFT_SEEDS ?? (process.env.RAFT_SEED ? 1 : 24));

describe("Raft under random faults", () => {
  for (let seed = first; seed < first + count; seed++) {
    it(`keeps its promises, and settles once healed: RAFT_SEED=${seed}`, async () => {
      const { problems, trace } = await simulate(seed);
      if (process.env.RAFT_TRACE) console.log(trace.join("\n"));
      expect(problems).to.eql([]);
    });
  }

  it("replays a seed exactly, and gets work done in it", async () => {
    const outcome = await simulate(4);
    expect(await simulate(4)).to.eql(outcome);
    const { acknowledged, reads, leaders } = outcome.tally;
    expect(Math.min(acknowledged, reads, leaders)).to.be.above(1);
  });
});
