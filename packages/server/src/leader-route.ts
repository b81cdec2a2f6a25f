// The way to the leader, whichever server that is, across elections.
import { Backoff, DroverError, explain, hasCode, Notifier, withDeadline, type World } from "@drover/base";
import {
  type Acknowledgement,
  type ForwardedOperation,
  forwardOperation,
  type Invoke,
  nodeRelay,
  type OperationAnswer,
  type Relayed,
  sharedCaller,
} from "@drover/rpc";
import type { ServerWorld } from "./context.js";

/** How long a request waits out an election. */
export const PATIENCE_MS = 8000;

/** One term's leader, here or elsewhere. */
export interface Leader {
  /** Aborts once it is no longer taken for the leader. */
  readonly signal: AbortSignal;
  readonly write: Invoke<ForwardedOperation, OperationAnswer>;
  readonly relay: Invoke<Relayed, Acknowledgement>;
}

export function remoteLeader({ network, clock }: ServerWorld, address: string, signal: AbortSignal): Leader {
  const connection = network.connect(address);
  signal.addEventListener("abort", () => connection.close(), { once: true });
  const line = { connection, clock, signal };
  return {
    signal,
    write: sharedCaller({ ...line, method: forwardOperation, sizeOf: ({ Body }) => Body.length }),
    relay: sharedCaller({ ...line, method: nodeRelay }),
  };
}

export class LeaderRoute {
  readonly #world: World;
  readonly #changes = new Notifier();
  #leader: Leader | undefined;
  #lostAtMs: number;

  constructor(world: World) {
    this.#world = world;
    this.#lostAtMs = world.clock.monotonicMs();
  }

  get leader(): Leader | undefined {
    return this.#leader;
  }

  set leader(leader: Leader | undefined) {
    if (this.#leader) this.#lostAtMs = this.#world.clock.monotonicMs();
    this.#leader = leader;
    this.#changes.notify();
  }

  get leaderlessMs(): number {
    return this.#leader ? 0 : Math.round(this.#world.clock.monotonicMs() - this.#lostAtMs);
  }

  /**
   * Tries until an attempt gets an answer, so `attempt` must be safe to repeat. Giving up is
   * "outcome-unknown" if any attempt may have taken effect, and otherwise "unavailable".
   */
  reach<T>(signal: AbortSignal, attempt: (leader: Leader, signal: AbortSignal) => Promise<T>): Promise<T> {
    let [isInDoubt, isTrying] = [false, false];
    let cause: unknown;
    const reason = (): Error => givenUp(isInDoubt || isTrying, cause);

    return withDeadline(
      { clock: this.#world.clock, signal, timeoutMs: PATIENCE_MS, reason },
      async (inTime) => {
        for (let backoff: Backoff | undefined; ;) {
          while (!this.#leader) await this.#changes.next(inTime);
          const leader = this.#leader;
          try {
            isTrying = true;
            return await attempt(leader, inTime);
          } catch (error) {
            inTime.throwIfAborted();
            if (!hasCode(error, "unavailable", "outcome-unknown")) throw error;
            [isTrying, cause] = [false, error];
            isInDoubt ||= error.code === "outcome-unknown";
          }
          backoff ??= new Backoff(this.#world, { firstMs: 20, maxMs: 250 });
          // It rejects only when the leader changes, which is the moment to try again.
          await backoff.wait(leader.signal).catch(() => {});
          inTime.throwIfAborted();
        }
      },
    );
  }
}

export function notLeading(): DroverError {
  return new DroverError("unavailable", "This server is not the leader.");
}

function givenUp(isInDoubt: boolean, cause: unknown): DroverError {
  const hint = `Check that most of the servers are running and can reach each other.${cause ? ` The last try said: ${explain(cause)}` : ""}`;
  return isInDoubt
    ? new DroverError(
        "outcome-unknown",
        "The leader did not answer; the request may or may not have taken effect.",
        { hint },
      )
    : new DroverError("unavailable", "No cluster leader.", { hint });
}
