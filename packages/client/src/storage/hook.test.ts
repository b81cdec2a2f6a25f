import { seededRandom } from "@drover/base";
import { rejection, SimulatedClock } from "@drover/base/testing";
import { sampleGroup } from "@drover/model/testing";
import { expect } from "chai";
import { Latch } from "../latch.js";
import { csiVolumes } from "./hook.js";

describe("an allocation whose claim is put off", () => {
  it("asks again after 1s, then up to 1m apart, says why once, and gives up after 24 hours", async () => {
    const clock = new SimulatedClock();
    const [askedAt, notes] = [[], []];
    const data = {
      Type: "csi",
      Source: "data",
      AccessMode: "single-node-writer",
      AttachmentMode: "file-system",
    };
    const allocation = {
      assignment: { ID: "a", Name: "db.app[0]" },
      group: sampleGroup({ group: { Volumes: { data } } }),
      tasks: [{ note: ({ DisplayMessage }) => notes.push(DisplayMessage) }],
      stopping: new Latch(),
      node: {
        world: { clock, random: seededRandom("claims") },
        storage: { mounts: { pathOf: () => undefined } },
        async claim() {
          askedAt.push(clock.monotonicMs());
          return { Delay: "volume max claims reached" };
        },
      },
    };
    const failure = rejection(csiVolumes.setUp(allocation, new AbortController().signal));
    await clock.advance(25 * 3_600_000);
    expect((await failure).message).to.equal(
      'cannot mount "data": gave up after 24h: volume max claims reached',
    );
    const gaps = askedAt.slice(1).map((at, i) => at - askedAt[i]);
    expect(gaps[0]).to.be.within(500, 1000);
    expect(Math.max(...gaps)).to.be.within(59_000, 60_000);
    expect((askedAt.at(-1) - askedAt[0]) / 3_600_000).to.be.within(24, 24.02);
    expect(notes).to.eql(['Waiting for volume "data": volume max claims reached']);
  });
});
