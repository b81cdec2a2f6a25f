// The tokens of an allocation's identities, for whatever on this node needs one. None is signed until it is asked
// for, and none is renewed unless somebody waits for its successor. They are stored with the allocation.
import {
  after,
  Backoff,
  between,
  DroverError,
  type Logger,
  nanos,
  Notifier,
  seconds,
  toMillis,
} from "@drover/base";
import type { AllocationContext } from "../allocations/context.js";
import type { HeldToken } from "../store/records.js";

const SHORTEST_RENEWAL = seconds(1);
/** A cluster's first signing key takes a moment, which is worth no warning. */
const QUIET_TRIES = 6;

export type TokenRef = Pick<HeldToken, "task" | "name">;

type Owner = Pick<AllocationContext, "node" | "assignment"> & { readonly log: Logger };

/** What waits does so for as long as no server can sign, and throws "invalid" once none ever will. */
export class Tokens {
  readonly #owner: Owner;
  readonly #onChange: () => void;
  readonly #changes = new Notifier();
  readonly #dueMs = new WeakMap<HeldToken, number>();
  #held: readonly HeldToken[];
  #asked: readonly TokenRef[] = [];

  constructor(owner: Owner, held: readonly HeldToken[], onChange: () => void) {
    this.#owner = owner;
    this.#held = held;
    this.#onChange = onChange;
  }

  get held(): readonly HeldToken[] {
    return this.#held;
  }

  /** The latest, even if it has expired. */
  peek(ref: TokenRef): string | undefined {
    return this.#find(ref)?.jwt;
  }

  /** The token that follows `known`, once that is due for renewal. With undefined, one that is not due yet. */
  next(ref: TokenRef, known: string | undefined, signal: AbortSignal): Promise<string> {
    return this.#await(ref, signal, (held) => {
      const leftMs = this.#msUntilRenewal(held);
      return held.jwt !== known && leftMs > 0 ? "wanted" : leftMs;
    });
  }

  /** A new one, whatever is held. */
  renew(ref: TokenRef, signal: AbortSignal): Promise<string> {
    const old = this.#find(ref);
    return this.#await(ref, signal, (held) => (held === old ? 0 : "wanted"));
  }

  /** One that is shown once, and so is neither kept nor given to the task. */
  async signOnce(ref: TokenRef & { readonly service: string }, signal: AbortSignal): Promise<string> {
    return (await this.#ask(ref, signal, ref.service)).jwt;
  }

  /** `judge` says of a token that it will do, or in how many ms to ask for another. All who wait share one request. */
  async #await(
    ref: TokenRef,
    signal: AbortSignal,
    judge: (held: HeldToken) => "wanted" | number,
  ): Promise<string> {
    for (;;) {
      const held = this.#find(ref);
      const waitMs = held ? judge(held) : 0;
      if (held && waitMs === "wanted") return held.jwt;
      if (waitMs === Infinity || this.#asked.some((one) => isSame(one, ref)))
        await this.#changes.next(signal);
      else if (waitMs !== "wanted" && waitMs > 0)
        await this.#changes.nextWithin(this.#owner.node.world.clock, Math.ceil(waitMs), signal);
      else return this.#replace(ref, signal);
    }
  }

  async #replace(ref: TokenRef, signal: AbortSignal): Promise<string> {
    this.#asked = [...this.#asked, ref];
    try {
      const token = await this.#ask(ref, signal);
      this.#held = [...this.#held.filter((one) => !isSame(one, ref)), token];
      this.#onChange();
      return token.jwt;
    } finally {
      this.#asked = this.#asked.filter((one) => one !== ref);
      this.#changes.notify();
    }
  }

  async #ask({ task, name }: TokenRef, signal: AbortSignal, Service = ""): Promise<HeldToken> {
    const { node, assignment, log } = this.#owner;
    const { clock, random } = node.world;
    const backoff = new Backoff(node.world, { firstMs: 50, maxMs: 10_000 });
    for (let tries = 1; ; tries++) {
      const reply = await node.sign({ AllocationID: assignment.ID, Task: task, Name: name, Service }, signal);
      if ("Refusal" in reply) throw new DroverError("invalid", reply.Refusal);
      if ("Grant" in reply) {
        const { Token: jwt, TTL } = reply.Grant;
        // At up to half of its life, so that tasks which started together do not restart together.
        const wait = nanos(Math.max(TTL * (0.4 + random.float() / 10), SHORTEST_RENEWAL));
        return { task, name, jwt, ...(TTL > 0 && { renewAt: after(clock.now(), wait) }) };
      }
      if (tries > QUIET_TRIES) log.warn({ task, identity: name, problem: reply.Delay }, "no token; retrying");
      await backoff.wait(signal);
    }
  }

  /** By the sooner of two clocks: the wall's can be set back, and the monotonic one stops while the machine sleeps. */
  #msUntilRenewal(held: HeldToken): number {
    if (!held.renewAt) return Infinity;
    const { clock } = this.#owner.node.world;
    const nowMs = clock.monotonicMs();
    const byWallMs = nowMs + toMillis(between(clock.now(), held.renewAt));
    const dueMs = Math.min(byWallMs, this.#dueMs.get(held) ?? Infinity);
    this.#dueMs.set(held, dueMs);
    return dueMs - nowMs;
  }

  #find(ref: TokenRef): HeldToken | undefined {
    return this.#held.find((one) => isSame(one, ref));
  }
}

function isSame(a: TokenRef, b: TokenRef): boolean {
  return a.task === b.task && a.name === b.name;
}
