import type { World } from "@drover/base";

const QUIET_MS = 60_000;
const MOST_AT_A_TIME = 20;

interface Complaint {
  readonly address: string;
  readonly from: string;
  readonly reason: string;
}

/** Logs refused connections. Anyone can cause those, so each is told once a minute, and only so many in all. */
export class Complaints {
  readonly #world: Pick<World, "clock" | "log">;
  readonly #told = new Set<string>();
  #sinceMs = -Infinity;

  constructor(world: Pick<World, "clock" | "log">) {
    this.#world = world;
  }

  add(complaint: Complaint): void {
    const nowMs = this.#world.clock.monotonicMs();
    if (nowMs - this.#sinceMs >= QUIET_MS) {
      this.#told.clear();
      this.#sinceMs = nowMs;
    }
    const key = `${complaint.from} ${complaint.reason}`;
    if (this.#told.has(key) || this.#told.size >= MOST_AT_A_TIME) return;
    this.#told.add(key);
    this.#world.log.warn(complaint, "refused a connection");
  }
}
