// Marks nodes down or disconnected when they fall silent. A heartbeat costs no log entry.
import { type Cancel, type Duration, millis, type Scope, sleep, toMillis } from "@drover/base";
import { isSilent } from "@drover/model";
import type { Term } from "./commit.js";

const STALL_CHECK_MS = 1000;

export class Heartbeats {
  readonly #term: Term;
  readonly #scope: Scope;
  readonly #timers = new Map<string, Cancel>();
  #lastAwakeMs: number;
  /** For how long in all this process has been held up, and so could hear nobody. */
  #pausedMs = 0;

  constructor(term: Term, scope: Scope) {
    const { ttl, failoverTtl } = term.options.heartbeats;
    this.#term = term;
    this.#scope = scope;
    this.#lastAwakeMs = term.clock.monotonicMs();
    const nodes = [...term.state.tables.nodes.scan()].filter((node) => !isSilent(node));
    const withinMs = toMillis(failoverTtl) + toMillis(this.#ttlAmong(nodes.length)) - toMillis(ttl);
    for (const { ID } of nodes) this.#expect(ID, withinMs);
    scope.spawn("stalls", (signal) => this.#watchForStalls(signal));
  }

  /** How many nodes it waits to hear from. */
  get size(): number {
    return this.#timers.size;
  }

  /** Of a lease that is granted now. */
  get ttl(): Duration {
    return this.#ttlAmong(this.size);
  }

  heardFrom(nodeId: string): void {
    this.#expect(nodeId, toMillis(this.ttl) + toMillis(this.#term.options.heartbeats.grace));
  }

  #ttlAmong(nodes: number): Duration {
    const { ttl, mostPerSecond = Infinity } = this.#term.options.heartbeats;
    const needed = millis(Math.floor((2000 * nodes) / mostPerSecond));
    return needed > ttl ? needed : ttl;
  }

  #expect(nodeId: string, withinMs: number): void {
    if (this.#scope.signal.aborted) return;
    const pausedMs = this.#notePause();
    this.#timers.get(nodeId)?.();
    const expire = (): void => this.#expire(nodeId, Math.min(withinMs, this.#notePause() - pausedMs));
    this.#timers.set(nodeId, this.#term.clock.after(withinMs, expire));
  }

  /** `owedMs` is how much of the wait for it passed in pauses. */
  #expire(NodeID: string, owedMs: number): void {
    if (owedMs > 0) return this.#expect(NodeID, owedMs);
    this.#timers.delete(NodeID);
    this.#term.log.warn({ node_id: NodeID }, "a node missed its heartbeat");
    this.#scope.spawn("expiry", async () => {
      const { clock, commit, meter } = this.#term;
      const startMs = clock.monotonicMs();
      await commit("node.miss", { NodeID });
      meter.sample("nomad.nomad.heartbeat.invalidate").add(clock.monotonicMs() - startMs);
    });
  }

  /** Gives the total so far. */
  #notePause(): number {
    const nowMs = this.#term.clock.monotonicMs();
    const gapMs = nowMs - this.#lastAwakeMs;
    this.#lastAwakeMs = nowMs;
    return gapMs > 2 * STALL_CHECK_MS ? (this.#pausedMs += gapMs) : this.#pausedMs;
  }

  async #watchForStalls(signal: AbortSignal): Promise<void> {
    try {
      for (;;) {
        await sleep(this.#term.clock, STALL_CHECK_MS, signal);
        this.#notePause();
      }
    } finally {
      for (const cancel of this.#timers.values()) cancel();
    }
  }
}
