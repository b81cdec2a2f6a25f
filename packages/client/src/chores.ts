// Work that is done again until it succeeds, by key. One key's is never done twice at once, and its failures hold
// up no other's.
import {
  type Cancel,
  Notifier,
  PeerRefusal,
  type Scope,
  waitAtMost,
  whenAborted,
  type World,
} from "@drover/base";

/** Consul limits the connections from one address. */
const MOST_AT_ONCE = 8;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 30_000;
/** How long a start or a stop waits. An outage must hold up neither. */
const PATIENCE_MS = 2000;

/** It may resolve with the ms after which it is due again. Whatever it throws, it has reported. */
type Work = (key: string, signal: AbortSignal) => Promise<number | undefined>;

export class Chores {
  readonly #world: World;
  readonly #work: Work;
  readonly #due = new Set<string>();
  readonly #atWork = new Set<string>();
  /** Those at work that are due once more if they succeed. */
  readonly #again = new Set<string>();
  readonly #timers = new Map<string, Cancel>();
  readonly #failures = new Map<string, number>();
  readonly #awaited = new Map<string, Notifier>();
  #scope: Scope | undefined;

  constructor(world: World, work: Work) {
    this.#world = world;
    this.#work = work;
  }

  start(scope: Scope): void {
    this.#scope = scope;
    whenAborted(scope.signal, () => this.#timers.forEach((cancel) => cancel()));
    this.#dispatch();
  }

  /** Has it done now, even if it waits to be tried again. The work never begins within this call. */
  add(key: string): void {
    this.#timers.get(key)?.();
    this.#timers.delete(key);
    this.#due.add(key);
    this.#dispatch();
  }

  /** The same, unless it has failed and waits. */
  addPatiently(key: string): void {
    if (this.#atWork.has(key)) this.#again.add(key);
    else if (!this.#failures.has(key)) this.add(key);
  }

  /** For when the cause of failures may have gone. */
  retryNow(): void {
    const failed = [...this.#failures.keys()];
    this.#failures.clear();
    for (const key of failed) this.add(key);
  }

  /** Resolves once each has been tried, however that ended, or soon in any case. */
  async tried(keys: readonly string[], signal: AbortSignal): Promise<void> {
    const ends = keys
      .filter((key) => this.#isBusy(key))
      .map((key) => {
        const end = this.#awaited.get(key) ?? new Notifier();
        this.#awaited.set(key, end);
        return end;
      });
    if (ends.length === 0) return;
    const limit = { clock: this.#world.clock, signal, timeoutMs: PATIENCE_MS };
    await waitAtMost(limit, (inTime) => Promise.all(ends.map((end) => end.next(inTime))));
  }

  /** One that waits for a later time is not. */
  #isBusy(key: string): boolean {
    return this.#due.has(key) || this.#atWork.has(key);
  }

  #dispatch(): void {
    for (const key of this.#due) {
      if (!this.#scope || this.#atWork.size === MOST_AT_ONCE) return;
      if (this.#atWork.has(key)) continue;
      this.#atWork.add(key);
      this.#scope.spawn("chore", (signal) => this.#attempt(key, signal));
    }
  }

  async #attempt(key: string, signal: AbortSignal): Promise<void> {
    // Changes that are made in one step are seen together.
    await Promise.resolve();
    this.#due.delete(key);
    let againInMs: number | undefined;
    try {
      againInMs = await this.#work(key, signal);
      this.#failures.delete(key);
      if (this.#again.has(key)) this.#due.add(key);
    } catch (error) {
      againInMs = this.#pauseAfter(key, error);
    }
    signal.throwIfAborted();
    this.#atWork.delete(key);
    this.#again.delete(key);
    if (againInMs !== undefined && !this.#due.has(key))
      this.#timers.set(
        key,
        this.#world.clock.after(againInMs, () => this.add(key)),
      );
    this.#dispatch();
    if (this.#isBusy(key)) return;
    this.#awaited.get(key)?.notify();
    this.#awaited.delete(key);
  }

  #pauseAfter(key: string, error: unknown): number {
    const failures = this.#failures.get(key) ?? 0;
    this.#failures.set(key, failures + 1);
    const pauseMs = Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS);
    return Math.max(pauseMs, error instanceof PeerRefusal ? error.retryAfterMs : 0);
  }
}
