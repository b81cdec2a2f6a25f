// Gives sessions their turns to tell their nodes of changes. A message costs far more than an allocation in it, and each
// brings a report back. So past a burst they wait in line, and what piles up for a node meanwhile goes in one. It also
// leaves time for heartbeats when thousands of nodes come for their full lists at once.
import { abortable, type Cancel, type Clock, Pace } from "@drover/base";

const MESSAGES = { intervalMs: 2, burst: 1024 };
/** So many cost as much as a message. */
const ALLOCATIONS_PER_MESSAGE = 16;
/** Those that are due go in rounds, and so share the writes to their sockets. */
const ROUND_MS = 50;
/** A server whose rounds come late is busy, and does not make up for it. */
const MOST_PER_ROUND = ROUND_MS / MESSAGES.intervalMs;

interface Sender {
  /** How many allocations it would send now. */
  readonly size: number;
  /** Whether that is its node's whole list, and not news. */
  readonly isFull: boolean;
}

/** In order of arrival. */
type Line = Map<Sender, () => void>;

export class Dispatcher {
  readonly #clock: Clock;
  readonly #pace = new Pace(MESSAGES);
  /** The two take turns, so that no stop or placement waits for all the nodes that have reconnected. */
  readonly #lists: Line = new Map();
  readonly #news: Line = new Map();
  /** How much more the lists have been given than the news, while both have waited. */
  #listsLead = 0;
  #cancelRound: Cancel | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  async turn(sender: Sender, signal: AbortSignal): Promise<void> {
    if (!this.#cancelRound && this.#pace.allows(this.#clock.monotonicMs(), costOf(sender))) return;
    const line = sender.isFull ? this.#lists : this.#news;
    await abortable<void>(signal, (resolve) => {
      line.set(sender, resolve);
      this.#cancelRound ??= this.#clock.after(ROUND_MS, () => this.#round());
      return () => this.#leave(line, sender);
    });
  }

  #round(): void {
    this.#cancelRound = this.#clock.after(ROUND_MS, () => this.#round());
    const nowMs = this.#clock.monotonicMs();
    for (let left = MOST_PER_ROUND; left > 0;) {
      const areBothWaiting = this.#lists.size > 0 && this.#news.size > 0;
      const isListsTurn = areBothWaiting ? this.#listsLead < 0 : this.#lists.size > 0;
      const line = isListsTurn ? this.#lists : this.#news;
      const [first] = line;
      if (!first) return;
      const [sender, resolve] = first;
      const cost = costOf(sender);
      if (!this.#pace.allows(nowMs, cost)) return;
      left -= cost;
      this.#listsLead = areBothWaiting ? this.#listsLead + (isListsTurn ? cost : -cost) : 0;
      this.#leave(line, sender);
      resolve();
    }
  }

  #leave(line: Line, sender: Sender): void {
    if (!line.delete(sender) || this.#lists.size + this.#news.size > 0) return;
    this.#cancelRound?.();
    this.#cancelRound = undefined;
  }
}

function costOf({ size }: Sender): number {
  return 1 + Math.floor(size / ALLOCATIONS_PER_MESSAGE);
}
