// The wires between simulated hosts: how long a packet takes, and which ways are cut.
import { type Cancel, type Clock, Queue, type Random } from "@drover/base";

/** gRPC's keepalive gives up on a silent connection after this long. */
const KEEPALIVE_MS = 30_000;

export interface DelayRange {
  readonly minMs: number;
  readonly maxMs: number;
}

/** Runs `arrive` at the far end, after all that was sent before it. */
export type Pipe = (arrive: () => void) => void;

export class Links {
  delay: DelayRange = { minMs: 0.1, maxMs: 1 };
  readonly #clock: Clock;
  readonly #random: Random;
  readonly #cuts: ((from: string, to: string) => boolean)[] = [];
  readonly #stalled = new Set<() => void>();

  constructor(clock: Clock, random: Random) {
    this.#clock = clock;
    this.#random = random;
  }

  cut(blocks: (from: string, to: string) => boolean): void {
    this.#cuts.push(blocks);
  }

  heal(): void {
    this.#cuts.length = 0;
    for (const resume of this.#stalled) resume();
  }

  /** Like TCP, a pipe loses nothing: a cut holds its packets back, until it heals or the pipe times out. */
  pipe(from: string, to: string, timedOut: () => void): Pipe {
    const packets = new Queue<{ dueMs: number; arrive: () => void }>();
    let giveUp: Cancel | undefined;
    const schedule = (): void => {
      const next = packets.peek();
      if (next) this.#clock.after(next.dueMs - this.#clock.monotonicMs(), deliver);
    };
    const resume = (): void => {
      this.#stalled.delete(resume);
      giveUp?.();
      schedule();
    };
    const deliver = (): void => {
      if (from !== to && this.#cuts.some((blocks) => blocks(from, to))) {
        this.#stalled.add(resume);
        giveUp = this.#clock.after(KEEPALIVE_MS, () => {
          this.#stalled.delete(resume);
          timedOut();
        });
        return;
      }
      const packet = packets.shift();
      schedule();
      packet?.arrive();
    };
    return (arrive) => {
      const { minMs, maxMs } = this.delay;
      const dueMs = this.#clock.monotonicMs() + minMs + this.#random.float() * (maxMs - minMs);
      packets.push({ dueMs, arrive });
      if (packets.size === 1) schedule();
    };
  }
}
