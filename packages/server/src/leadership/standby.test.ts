import { ReplicatedState } from "@drover/fsm";
import { sampleHistory } from "@drover/fsm/testing";
import { Occupancy } from "@drover/scheduler";
import { expect } from "chai";
import { Standby } from "./standby.js";

describe("a server's standing count of the room on nodes", () => {
  const roomsIn = (occupancy) => new Map([...occupancy.sites].map(({ room }) => [room.node.ID, room]));

  it("equals a fresh count after every kind of entry and after a snapshot, and so does a leader's copy", async () => {
    const [history, state] = [sampleHistory(), new ReplicatedState()];
    const standby = new Standby(state);
    state.follow(standby, new AbortController().signal);
    let mostMhz = 0;
    const compare = () => {
      const fresh = roomsIn(new Occupancy(state.tables));
      expect(roomsIn(standby.occupancy)).to.eql(fresh);
      expect(roomsIn(new Occupancy(state.tables, standby.occupancy))).to.eql(fresh);
      mostMhz = Math.max(mostMhz, ...[...fresh.values()].map(({ used }) => used.cpuMhz));
    };
    let earlier;
    for (const [i, entry] of history.log.entries()) {
      state.apply(i + 1, entry);
      compare();
      if (mostMhz > 0) earlier ??= Array.from(state.snapshot(), (slice) => Uint8Array.from(slice));
    }
    await state.restore(0, earlier);
    compare();
    expect(mostMhz).to.be.above(0);
  });
});
