import { seededRandom, silentLogger, withScope } from "@drover/base";
import { SimulatedClock } from "@drover/base/testing";
import { expect } from "chai";
import { Chores } from "./chores.js";

describe("a chore that fails", () => {
  it("is tried again after 1 s, then ever later up to 30 s, even if it asks for itself, and holds up no other", async () => {
    const clock = new SimulatedClock();
    const [startMs, tries] = [clock.monotonicMs(), { bad: [], good: [] }];
    const chores = new Chores({ clock, random: seededRandom(0), log: silentLogger }, async (key) => {
      tries[key].push((clock.monotonicMs() - startMs) / 1000);
      if (key === "good") return;
      chores.addPatiently(key);
      throw new Error("no");
    });
    await withScope(new AbortController().signal, async (scope) => {
      chores.start(scope);
      for (const key of ["bad", "good", "good"]) chores.add(key);
      await clock.advance(100_000);
      scope.close();
    });
    expect(tries).to.eql({ bad: [0, 1, 3, 7, 15, 31, 61, 91], good: [0] });
  });
});
