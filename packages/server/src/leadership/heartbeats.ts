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
  /** When this process last came back from a pause, during which it could hear nobody. */
  #resumedMs = -Infinity;

  constructor(term: Term, scope: Scope) {
    const { ttl, failoverTtl } = term.options.heartbeats;
    this.#term = term;
    this.#scope = scope;
    this.#lastAwakeMs = term.clock.monotonicMs();
    const withinMs = toMillis(failoverTtl) + toMillis(this.ttl) - toMillis(ttl);
    for (const node of term.state.tables.nodes.scan()) if (!isSilent(node)) this.#expect(node.ID, withinMs);
    scope.spawn("stalls", (signal) => this.#watchForStalls(signal));
  }

  /** How many nodes it waits to hear from. */
  get size(): number {
    return this.#timers.size;
  }

  /** Of a lease that is granted now. */
  get ttl(): Duration {
    const { options, state } = this.#term;
    const { ttl, mostPerSecond = Infinity } = options.heartbeats;
    const needed = millis(Math.floor((2000 * state.tables.nodes.size) / mostPerSecond));
    return needed > ttl ? needed : ttl;
  }

  heardFrom(nodeId: string): void {
    this.#expect(nodeId, this.#patienceMs);
  }

  get #patienceMs(): number {
    return toMillis(this.ttl) + toMillis(this.#term.options.heartbeats.grace);
  }

  #expect(nodeId: string, withinMs: number): void {
    if (this.#scope.signal.aborted) return;
    this.#timers.get(nodeId)?.();
    this.#timers.set(
      nodeId,
      this.#term.clock.after(withinMs, () => this.#expire(nodeId)),
    );
  }

  #expire(NodeID: string): void {
    const owedMs = this.#patienceMs - this.#listeningMs();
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

  #listeningMs(): number {
    const nowMs = this.#term.clock.monotonicMs();
    if (nowMs - this.#lastAwakeMs > 2 * STALL_CHECK_MS) this.#resumedMs = nowMs;
    this.#lastAwakeMs = nowMs;
    return nowMs - this.#resumedMs;
  }

  async #watchForStalls(signal: AbortSignal): Promise<void> {
    try {
      for (;;) {
        await sleep(this.#term.clock, STALL_CHECK_MS, signal);
        this.#listeningMs();
      }
    } finally {
      for (const cancel of this.#timers.values()) cancel();
    }
  }
}
