// The way to the leader, whichever server that is, across elections.
import { Backoff, DroverError, hasCode, messageOf, Notifier, withDeadline, type World } from "@drover/base";
import { bulkOf } from "@drover/model";
import {
  type Acknowledgement,
  type ForwardedOperation,
  type ForwardedWrite,
  forwardOperation,
  forwardWrite,
  type Invoke,
  nodeRelay,
  type OperationAnswer,
  type Relayed,
  sharedCaller,
} from "@drover/rpc";
import type { ServerWorld } from "./context.js";

/** How long a request waits out an election. */
export const PATIENCE_MS = 8000;

const UNANSWERED = "The leader did not answer; the request may or may not have taken effect.";

/** One term's leader, here or elsewhere. */
export interface Leader {
  /** Aborts once it is no longer taken for the leader. */
  readonly signal: AbortSignal;
  readonly isHere: boolean;
  readonly write: Invoke<ForwardedWrite, OperationAnswer>;
  /** For any other operation. Only one that is elsewhere has it. */
  readonly forward?: Invoke<ForwardedOperation, OperationAnswer>;
  readonly relay: Invoke<Relayed, Acknowledgement>;
}

export function remoteLeader({ network, clock }: ServerWorld, address: string, signal: AbortSignal): Leader {
  const connection = network.connect(address);
  signal.addEventListener("abort", () => connection.close(), { once: true });
  const line = { connection, clock, signal };
  // Two streams, so that no heartbeat waits behind reports.
  const relayReports = sharedCaller({ ...line, method: nodeRelay, sizeOf: sizeOfReports });
  const relayRest = sharedCaller({ ...line, method: nodeRelay });
  return {
    signal,
    isHere: false,
    write: sharedCaller({ ...line, method: forwardWrite, sizeOf: ({ Body }) => Body.length }),
    forward: sharedCaller({ ...line, method: forwardOperation }),
    relay: (message, wanted) => ("Reports" in message ? relayReports : relayRest)(message, wanted),
  };
}

function sizeOfReports(message: Relayed): number {
  const reports = "Reports" in message ? message.Reports.Allocations : [];
  return reports.reduce((bytes, report) => bytes + bulkOf(report), 0);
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
   * Tries until an attempt gets an answer, so `attempt` must be safe to repeat. Once any attempt may have
   * taken effect, every failure is "outcome-unknown". Otherwise giving up is "unavailable".
   */
  async reach<T>(
    signal: AbortSignal,
    attempt: (leader: Leader, signal: AbortSignal, isInDoubt: boolean) => Promise<T>,
    patienceMs = PATIENCE_MS,
  ): Promise<T> {
    const { clock } = this.#world;
    const startMs = clock.monotonicMs();
    const tries = new Tries();
    // The usual case needs no deadline: a leader that gets nowhere steps down, which ends the attempt.
    if (this.#leader?.isHere) {
      try {
        return await attempt(this.#leader, signal, false);
      } catch (error) {
        tries.failed(error);
      }
    }
    const timeoutMs = startMs + patienceMs - clock.monotonicMs();
    return withDeadline({ clock, signal, timeoutMs, reason: () => tries.surrender() }, async (inTime) => {
      const backoff = new Backoff(this.#world, { firstMs: 20, maxMs: 250 });
      for (;;) {
        while (!this.#leader) await this.#changes.next(inTime);
        const leader = this.#leader;
        try {
          tries.isUnderWay = true;
          return await attempt(leader, inTime, tries.isInDoubt);
        } catch (error) {
          inTime.throwIfAborted();
          tries.failed(error);
        }
        // It rejects only when the leader changes, which is the moment to try again.
        await backoff.wait(leader.signal).catch(() => {});
        inTime.throwIfAborted();
      }
    });
  }
}

class Tries {
  isUnderWay = false;
  /** Whether one that has ended may have taken effect. */
  isInDoubt = false;
  #last: DroverError | undefined;

  /** Throws an error that trying again would not mend. */
  failed(error: unknown): void {
    if (!hasCode(error, "unavailable", "outcome-unknown")) throw this.isInDoubt ? stillInDoubt(error) : error;
    this.isUnderWay = false;
    this.isInDoubt ||= error.code === "outcome-unknown";
    this.#last = error;
  }

  surrender(): DroverError {
    const said = this.#last ? ` The last try said: ${this.#last.message}` : "";
    const hint = `Check that most of the servers are running and can reach each other.${said}`;
    if (!this.isInDoubt && !this.isUnderWay)
      return new DroverError("unavailable", "No cluster leader.", { hint });
    return new DroverError("outcome-unknown", UNANSWERED, { hint });
  }
}

/** A retry can fail before it comes to the remembered verdict, so its error says nothing of earlier attempts. */
function stillInDoubt(cause: unknown): DroverError {
  const hint = `It was tried again, and that try said: ${messageOf(cause)}`;
  return new DroverError("outcome-unknown", UNANSWERED, { hint, cause });
}

export function notLeading(): DroverError {
  return new DroverError("unavailable", "This server is not the leader.");
}
