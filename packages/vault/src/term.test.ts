import { seconds, toMillis } from "@drover/base";
import { SimulatedClock } from "@drover/base/testing";
import { expect } from "chai";
import { awaitInstant, firstTerm, renewedTerm } from "./term.js";

const moment = { now: 0, chance: 0 };
const plan = ({ next, dueAt }) => `${next} at ${toMillis(dueAt) / 1000}`;
const first = (lease_duration, renewable) => plan(firstTerm({ lease_duration, renewable }, moment));
const renewed = (full, lease_duration) =>
  plan(renewedTerm({ fullLife: seconds(full) }, { lease_duration, renewable: true }, moment));

describe("a token's or a lease's term", () => {
  it("is renewed before half of it has passed, for as long as Vault grants it in full", () => {
    expect([first(100, true), renewed(100, 100), renewed(100, 99), renewed(100, 500)]).to.eql([
      "renew at 40",
      "renew at 40",
      "renew at 39.6",
      "renew at 200",
    ]);
  });

  it("is replaced with time to spare if it cannot be renewed, or Vault has cut it short", () => {
    expect([
      first(3600, false),
      first(120, false),
      first(6, false),
      renewed(3600, 2000),
      renewed(3600, 100),
    ]).to.eql(["replace at 3240", "replace at 90", "replace at 4", "replace at 1640", "replace at 0"]);
  });

  it("comes due though the wall's clock is set back, or jumps ahead", async () => {
    for (const [shift, dueMs] of [
      [-seconds(9000), 600_000],
      [seconds(9000), 60_000],
    ]) {
      const base = new SimulatedClock();
      let offset = 0;
      const clock = {
        now: () => base.now() + offset,
        monotonicMs: () => base.monotonicMs(),
        after: (...args) => base.after(...args),
      };
      const startMs = base.monotonicMs();
      const waited = awaitInstant(clock, base.now() + seconds(600), new AbortController().signal).then(
        () => base.monotonicMs() - startMs,
      );
      offset = shift;
      await base.advance(700_000);
      expect(await waited).to.be.closeTo(dueMs, 2);
    }
  });
});
