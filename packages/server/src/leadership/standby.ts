// What every server keeps current so that it can lead at once. Counting a million allocations afresh takes seconds, and a
// leader that is silent for so long is replaced by another, which does the same.
import type { Changes, ReplicatedState } from "@drover/fsm";
import { Occupancy } from "@drover/scheduler";

export class Standby {
  /** No plan ever reserves anything in it. */
  occupancy: Occupancy;
  readonly #state: ReplicatedState;

  constructor(state: ReplicatedState) {
    this.#state = state;
    this.occupancy = new Occupancy(state.tables);
  }

  changed(changes: Changes): void {
    this.occupancy.changed(changes);
  }

  replaced(): void {
    this.occupancy = new Occupancy(this.#state.tables);
  }
}
