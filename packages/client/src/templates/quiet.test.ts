import { seconds } from "@drover/base";
import { expect } from "chai";
import { Quiet } from "./quiet.js";

const wait = (min, max) => ({
  Min: min === null ? null : seconds(min),
  Max: max === null ? null : seconds(max),
});

/** In seconds: when it is due after one change, and after changes that never cease. */
function limitsOf(own, settings = {}) {
  const quiet = new Quiet(own, settings);
  quiet.disturb(0);
  const least = quiet.dueMs;
  quiet.disturb(1e9);
  return [least / 1000, quiet.dueMs / 1000];
}

describe("a template's wait", () => {
  it("is its own, or else the client's, or else Nomad's", () => {
    expect(limitsOf(null)).to.eql([5, 240]);
    expect(limitsOf(null, { wait: wait(1, 2) })).to.eql([1, 2]);
    expect(limitsOf(wait(3, 7), { wait: wait(1, 2) })).to.eql([3, 7]);
    expect(limitsOf(wait(0, 0))).to.eql([0, 0]);
  });

  it("has four times its minimum for a maximum, and is never longer than that", () => {
    expect(limitsOf(wait(2, null))).to.eql([2, 8]);
    expect(limitsOf(wait(null, 1))).to.eql([1, 1]);
  });

  it("is kept within the client's bounds", () => {
    expect(limitsOf(wait(1, 100), { waitBounds: wait(2, 10) })).to.eql([2, 10]);
    expect(limitsOf(wait(0, 1), { waitBounds: wait(2, null) })).to.eql([2, 2]);
  });
});
