// How long a node waits for an answer before it tries another server. When all of them are slow, moving on only adds to
// their work, since a new session costs a whole list. So the slower the answers have been, the longer it waits.
import { toMillis } from "@drover/base";
import type { Lease } from "@drover/rpc";

const USUAL_HELLO_MS = 5000;
const LONGEST_HELLO_MS = 20_000;
const LONGEST_USUAL_HEARTBEAT_MS = 10_000;
/** Half of the grace that servers give by default. */
const LONGEST_OVERRUN_MS = 5000;
/** It waits this many times as long as the slowest of the recent answers took. */
const MARGIN = 4;

export class Patience {
  #ttlMs = 0;
  #slowestMs = 0;

  /** Leases are longer in a large cluster, where thousands may be asking at once. */
  get helloMs(): number {
    return Math.max(
      USUAL_HELLO_MS,
      Math.min(LONGEST_HELLO_MS, Math.max(this.#ttlMs / 2, MARGIN * this.#slowestMs)),
    );
  }

  /** A heartbeat is sent half way. Usually, the last quarter of the lease is left for reaching another server. */
  get heartbeatMs(): number {
    const usualMs = Math.min(this.#ttlMs / 4, LONGEST_USUAL_HEARTBEAT_MS);
    return Math.max(usualMs, Math.min(MARGIN * this.#slowestMs, this.#ttlMs / 2 + LONGEST_OVERRUN_MS));
  }

  answered({ TTL }: Pick<Lease, "TTL">, tookMs: number): void {
    this.#ttlMs = toMillis(TTL);
    this.#slowestMs = Math.max(Math.ceil(tookMs), Math.floor(this.#slowestMs / 2));
  }
}
