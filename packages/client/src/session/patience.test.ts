import { seconds } from "@drover/base";
import { expect } from "chai";
import { Patience } from "./patience.js";

function after(ttlSeconds, ...answersMs) {
  const patience = new Patience();
  for (const tookMs of answersMs) patience.answered({ TTL: seconds(ttlSeconds) }, tookMs);
  return [patience.heartbeatMs, patience.helloMs];
}

describe("a node's patience", () => {
  it("leaves a quarter of the lease for another server while answers are quick", () => {
    expect(after(10, 5, 600)).to.eql([2500, 5000]);
  });

  it("grows with slow answers, but ends within the servers' grace", () => {
    expect([after(10, 2000), after(10, 9000)]).to.eql([
      [8000, 8000],
      [10_000, 20_000],
    ]);
  });

  it("shrinks again once they are quick", () => {
    expect(after(10, 4000, 5, 5, 5)).to.eql([2500, 5000]);
  });

  it("is longer where leases are", () => {
    expect(after(40, 5)).to.eql([10_000, 20_000]);
  });
});
