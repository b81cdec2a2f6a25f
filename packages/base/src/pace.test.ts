import { expect } from "chai";
import { Pace } from "./pace.js";

describe("a pace", () => {
  it("allows a burst, then one per interval, and a burst again after a rest", () => {
    const pace = new Pace({ intervalMs: 10, burst: 3 });
    const times = [0, 0, 0, 0, 9, 10, 11, 20, 1000, 1000, 1000, 1000];
    expect(times.filter((nowMs) => pace.allows(nowMs))).to.eql([0, 0, 0, 10, 20, 1000, 1000, 1000]);
  });
});
