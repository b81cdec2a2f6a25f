import { sleep } from "@drover/base";
import { expect } from "chai";
import { Rig, storedJob } from "../testing/rig.js";

describe("an update on one node", () => {
  let rig, fetch;
  beforeEach(async () => {
    rig = new Rig();
    fetch = (signal) => sleep(rig.clock, 30_000, signal);
    rig.driver.prefetch = (_spec, signal) => fetch(signal);
    await rig.listen("s1");
    await rig.start();
    await rig.place("old", storedJob("j"));
  });

  const running = () => rig.driver.running.map(({ spec }) => spec.allocationId);
  async function update(changes = {}) {
    rig.crash();
    rig.servers.place("old", storedJob("j"), { DesiredStatus: "stop", ...changes });
    rig.servers.place("new", storedJob("j", {}, 1), { PreviousAllocation: "old" });
    // So that both changes arrive in one message, as those of a plan do.
    await rig.start();
  }

  it("keeps the old version running until the new one's driver has fetched what it needs", async () => {
    await update();
    await rig.clock.advance(29_000);
    expect(running()).to.eql(["old"]);
    await rig.clock.advance(1100);
    expect(running()).to.eql(["new"]);
  });

  it("goes ahead when the fetch fails", async () => {
    fetch = () => Promise.reject(new Error("no such image"));
    await update();
    expect(running()).to.eql(["new"]);
  });

  it("stops the old version as soon as the new one is stopped too", async () => {
    await update();
    rig.servers.stop("new");
    await rig.settle();
    expect([running(), rig.driver.runs.length]).to.eql([[], 1]);
  });

  for (const [what, changes] of Object.entries({
    "is lost": { ClientStatus: "lost" },
    "is to stop with no delay": { DesiredTransition: { NoShutdownDelay: true } },
  }))
    it(`does not keep one that ${what}`, async () => {
      await update(changes);
      expect(running()).to.eql([]);
    });
});
