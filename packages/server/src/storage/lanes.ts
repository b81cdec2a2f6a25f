// Work that is kept at until it is done, with one worker for each key that has any.
import { breathe, Notifier, type Scope, type World } from "@drover/base";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 30_000;

/** Does what is due under a key, and tells whether all of it succeeded. */
type Work = (key: string, signal: AbortSignal) => Promise<boolean>;

interface Lane {
  readonly stirrings: Notifier;
  isStirred: boolean;
}

export class Lanes {
  readonly #world: World;
  readonly #scope: Scope;
  readonly #work: Work;
  readonly #lanes = new Map<string, Lane>();

  constructor(world: World, scope: Scope, work: Work) {
    this.#world = world;
    this.#scope = scope;
    this.#work = work;
  }

  /** Has the key worked on soon, even if it is pausing after a failure. It may be called inside `apply`. */
  stir(key: string): void {
    const known = this.#lanes.get(key);
    const lane = known ?? { stirrings: new Notifier(), isStirred: true };
    lane.isStirred = true;
    lane.stirrings.notify();
    if (known) return;
    this.#lanes.set(key, lane);
    this.#scope.spawn("volumes", (signal) => this.#run(key, lane, signal));
  }

  /** Those that are failing. */
  stirAll(): void {
    for (const key of this.#lanes.keys()) this.stir(key);
  }

  async #run(key: string, lane: Lane, signal: AbortSignal): Promise<void> {
    const { clock, random } = this.#world;
    for (let pauseMs = FIRST_PAUSE_MS; ;) {
      await breathe(clock);
      signal.throwIfAborted();
      lane.isStirred = false;
      const isDone = await this.#work(key, signal);
      if (lane.isStirred) continue;
      if (isDone) return void this.#lanes.delete(key);
      await lane.stirrings.nextWithin(clock, pauseMs * (0.5 + random.float() / 2), signal);
      pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
    }
  }
}
