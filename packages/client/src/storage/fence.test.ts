import { expect } from "chai";
import { Fence } from "./fence.js";

describe("the fence against errands that were overtaken", () => {
  it("passes those in order and repeats, for each volume apart, and nothing from before the session", () => {
    const fence = new Fence();
    const passes = (subject, asOf) => {
      try {
        fence.pass(subject, asOf);
        return true;
      } catch {
        return false;
      }
    };
    expect(passes("a", 5)).to.equal(false);
    fence.startAt(10);
    expect([passes("a", 9), passes("a", 12), passes("a", 12), passes("a", 11), passes("b", 11)]).to.eql([
      false,
      true,
      true,
      false,
      true,
    ]);
    for (let i = 0; i < 5000; i++) fence.pass(`other ${i}`, 20);
    expect(passes("a", 11)).to.equal(false);
  });
});
