import { sampleFingerprint, sampleJob } from "@drover/model/testing";
import { expect } from "chai";
import { LoneState } from "../testing/lone-state.js";
import { batchOn, planFor, report } from "../testing/plans.js";

describe("the turns of a roll", () => {
  const ids = Array.from({ length: 20 }, (_, i) => `a${i}`);
  let state, revision;
  const say = (those, roll, status = "running") =>
    state.run("allocation.report", {
      NodeID: "n1",
      Allocations: those.map((id) =>
        report(id, status, {
          Roll: roll && { Revision: ++revision, Condition: "up", Wants: 0, Took: 0, ...roll },
        }),
      ),
    });
  const holders = () => ids.filter((id) => state.tables.allocations.get(id).Turn);

  function start(Count, MaxParallel) {
    [state, revision] = [new LoneState(), 0];
    state.addNode(sampleFingerprint("n1"));
    const { EvalID } = state.register(sampleJob("web", { group: { Count, Update: { MaxParallel } } }));
    state.run("plan.apply", planFor(state.tables, EvalID, { Placements: [batchOn("n1", ids)] }));
  }

  /** How often the whole queue is drawn up. */
  function surveysDuring(work) {
    const { allocations } = state.tables;
    const by = allocations.by.bind(allocations);
    let surveys = 0;
    allocations.by = (index, value) => {
      if (index === "rolling") surveys++;
      return by(index, value);
    };
    work();
    return surveys;
  }

  for (const [when, Count, given] of [
    ["there is room for two", 20, ["a0", "a1"]],
    ["the group is too short for any", 22, []],
  ])
    it(`cost no look at the whole group for each that asks, when ${when as string}`, () => {
      start(Count, 2);
      say(ids, {});
      const surveys = surveysDuring(() => ids.forEach((id) => say([id], { Wants: 9 })));
      expect([holders(), surveys]).to.eql([given, given.length + 1]);
    });

  it("go to those that ask in one entry, and to one that is down behind a queue", () => {
    start(21, 2);
    say(ids, {});
    say(ids.slice(0, 10), { Wants: 9 });
    expect(holders()).to.eql(["a0"]);
    say(["a15"], { Wants: 9, Condition: "down" });
    expect(holders()).to.eql(["a0", "a15"]);
  });

  it("are given once an allocation that never reported on a roll is out of the way", () => {
    start(19, 1);
    say(ids.slice(0, 19), { Wants: 9 });
    expect(holders()).to.eql([]);
    say(["a19"], undefined, "complete");
    expect(holders()).to.eql(["a0"]);
  });
});
