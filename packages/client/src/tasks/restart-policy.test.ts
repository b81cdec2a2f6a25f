import { seconds } from "@drover/base";
import { expect } from "chai";
import { decideRestart } from "./restart-policy.js";

describe("the restart policy", () => {
  const decide = ({ attempts = 0, at = 10, chance = 0, ending = "failed", ...policy }) =>
    decideRestart(
      { Attempts: 2, Interval: seconds(60), Delay: seconds(8), Mode: "fail", ...policy },
      { intervalStart: 0, attempts },
      ending,
      { now: seconds(at), chance },
    );

  it("adds up to a quarter to the delay", () => {
    expect([0, 0.5].map((chance) => decide({ chance }).delay)).to.eql([seconds(8), seconds(9)]);
  });

  it("counts attempts within an interval, and afresh after it", () => {
    expect(decide({ attempts: 1 }).history).to.eql({ intervalStart: 0, attempts: 2 });
    expect(decide({ attempts: 2, at: 59 }).action).to.equal("fail");
    expect(decide({ attempts: 2, at: 60 }).history).to.eql({ intervalStart: seconds(60), attempts: 1 });
  });

  it("waits for the interval's end in delay mode", () => {
    expect(decide({ attempts: 2, Mode: "delay" })).to.include({ delay: seconds(50), withinPolicy: false });
  });

  it("lets finished work finish even with no attempts, and never repeats a hopeless start", () => {
    expect(decide({ Attempts: 0, ending: "done" })).to.eql({ action: "finish" });
    expect(decide({ Attempts: 0 })).to.eql({ action: "fail", reason: "Policy allows no restarts" });
    expect(decide({ Mode: "delay", ending: "hopeless" }).action).to.equal("fail");
  });
});
