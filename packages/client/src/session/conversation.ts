// One stream to one server, from the hello until something goes wrong.
import {
  childOf,
  DroverError,
  formatDuration,
  millis,
  Notifier,
  present,
  type Scope,
  sleep,
  toMillis,
  withScope,
  type World,
  Queue,
} from "@drover/base";
import { type Job, JobVersions, type Petition, type Ruling } from "@drover/model";
import {
  type ClaimReply,
  type ClaimRequest,
  type ClientMessage,
  type Connection,
  type DerivationRequest,
  type Hello,
  isBefore,
  type Lease,
  type NodeCall,
  nodeSession,
  type ServerMessage,
  type Stream,
  type TokenReply,
  type TokenRequest,
} from "@drover/rpc";
import { sendAnswer } from "./answer.js";
import { type Assignments, joinJobs } from "./assignments.js";
import type { Outbox } from "./outbox.js";
import type { Patience } from "./patience.js";
import type { Questions } from "./questions.js";

/** Longer than a server goes on trying a write across an election. */
const WRITE_TIMEOUT_MS = 10_000;
/** These two are long. A server that is behind says so. One that is only busy would be made busier by being asked again. */
const LIST_TIMEOUT_MS = 300_000;
const RECEIPT_TIMEOUT_MS = 60_000;

/** The node on whose behalf a session is held. */
export interface Member {
  /** As things are now. */
  hello(): Hello;
  /** For nodes in one process, which can share what each would decode. */
  readonly readJob?: (bytes: Uint8Array) => Job;
  assign(assignments: Assignments): void;
  answer(call: NodeCall, input: AsyncIterable<Uint8Array>, signal: AbortSignal): AsyncIterable<Uint8Array>;
}

export interface ConversationParts {
  readonly world: World;
  readonly connection: Connection;
  readonly member: Member;
  readonly outbox: Outbox;
  readonly patience: Patience;
  readonly petitions: Questions<Petition, Ruling>;
  readonly signings: Questions<TokenRequest, TokenReply>;
  readonly derivations: Questions<DerivationRequest, TokenReply>;
  readonly claims: Questions<ClaimRequest, ClaimReply>;
  /** Notified when the member's hello changes. */
  readonly hellos: Notifier;
  /** `count` is 1 for the lease that answers the hello. `askedAtMs` is on the monotonic clock. */
  readonly onLease: (lease: Lease, count: number, askedAtMs: number) => void;
}

/** Rejects with what ended it, unless that was the signal. */
export function converse(parts: ConversationParts, signal: AbortSignal): Promise<void> {
  return withScope(signal, (scope) => new Conversation(parts, scope).run());
}

class Conversation {
  readonly #parts: ConversationParts;
  readonly #scope: Scope;
  readonly #stream: Stream<ClientMessage, ServerMessage>;
  readonly #heard = new Notifier();
  readonly #jobs = new JobVersions();
  /** By the ID of the call. */
  readonly #answers = new Map<string, AbortController>();
  /** When each hello or heartbeat that has yet to be answered was sent. Answers come in order. */
  readonly #askedAtMs = new Queue<number>();
  #lease: Lease | undefined;
  #leases = 0;
  #listed = false;
  #recorded = 0;
  #rulings = 0;
  readonly #replies = { signings: 0, derivations: 0, claims: 0 };

  constructor(parts: ConversationParts, scope: Scope) {
    this.#parts = parts;
    this.#scope = scope;
    this.#stream = parts.connection.open(nodeSession, scope.signal);
  }

  async run(): Promise<void> {
    const scope = this.#scope;
    const { signings, derivations, claims } = this.#parts;
    scope.spawn("hellos", (signal) => this.#sendHellos(signal));
    scope.spawn("opening", async () => {
      await this.#expect("answer", this.#parts.patience.helloMs, () => this.#leases > 0);
      scope.spawn("heartbeats", (signal) => this.#sendHeartbeats(signal));
      scope.spawn("reports", (signal) => this.#sendReports(signal));
      scope.spawn("petitions", (signal) => this.#sendPetitions(signal));
      scope.spawn("signings", (signal) => this.#ask("signings", signings, (Sign) => ({ Sign }), signal));
      scope.spawn("derivations", (signal) =>
        this.#ask("derivations", derivations, (Derive) => ({ Derive }), signal),
      );
      scope.spawn("claims", (signal) => this.#ask("claims", claims, (Claim) => ({ Claim }), signal));
      const { Seen } = this.#parts.member.hello();
      await this.#expect(`allocations as of index ${Seen.Index}`, LIST_TIMEOUT_MS, () => this.#listed);
    });
    for await (const message of this.#stream) {
      scope.signal.throwIfAborted();
      this.#receive(message);
      this.#heard.notify();
    }
    throw new DroverError("unavailable", "The server ended the session.");
  }

  async #sendHellos(signal: AbortSignal): Promise<void> {
    for (;;) {
      this.#askForLease({ Hello: this.#parts.member.hello() });
      await this.#parts.hellos.next(signal);
    }
  }

  async #sendHeartbeats(signal: AbortSignal): Promise<void> {
    for (;;) {
      const ttlMs = toMillis(present(this.#lease, "heartbeats follow a lease").TTL);
      await sleep(this.#parts.world.clock, ttlMs / 2, signal);
      const before = this.#leases;
      this.#askForLease({ Heartbeat: {} });
      await this.#expect(
        "answer to a heartbeat",
        this.#parts.patience.heartbeatMs,
        () => this.#leases > before,
      );
    }
  }

  #askForLease(message: ClientMessage): void {
    this.#askedAtMs.push(this.#parts.world.clock.monotonicMs());
    this.#stream.send(message);
  }

  async #sendReports(signal: AbortSignal): Promise<void> {
    const { outbox } = this.#parts;
    for (let sequence = 1; ; sequence++) {
      const batch = await outbox.nextBatch(signal);
      this.#stream.send({ Reports: { Sequence: sequence, Allocations: batch } });
      await this.#expect("receipt for a report", RECEIPT_TIMEOUT_MS, () => this.#recorded === sequence);
      outbox.recorded(batch);
    }
  }

  async #sendPetitions(signal: AbortSignal): Promise<void> {
    for (let sent = 0; ;) {
      const batch = await this.#parts.petitions.next(signal);
      for (const [Sequence, Petition] of batch) this.#stream.send({ Ask: { Sequence, Petition } });
      const awaited = (sent += batch.length);
      await this.#expect("ruling on a remote task", WRITE_TIMEOUT_MS, () => this.#rulings === awaited);
    }
  }

  /** With no deadline: a server that is busy with them is no reason to leave it, and heartbeats find a dead one. */
  async #ask<Request, Reply>(
    kind: "signings" | "derivations" | "claims",
    questions: Questions<Request, Reply>,
    messageOf: (asking: { Sequence: number; Request: Request }) => ClientMessage,
    signal: AbortSignal,
  ): Promise<void> {
    // Only by then does the server know all of the node's allocations.
    await this.#heard.until(() => this.#listed, signal);
    for (let sent = 0; ;) {
      const batch = await questions.next(signal);
      for (const [Sequence, Request] of batch) this.#stream.send(messageOf({ Sequence, Request }));
      const awaited = (sent += batch.length);
      await this.#heard.until(() => this.#replies[kind] === awaited, signal);
    }
  }

  #receive(message: ServerMessage): void {
    if ("Alive" in message) {
      this.#lease = message.Alive;
      const nowMs = this.#parts.world.clock.monotonicMs();
      const askedAtMs = this.#askedAtMs.shift() ?? nowMs;
      this.#parts.patience.answered(message.Alive, nowMs - askedAtMs);
      this.#parts.onLease(message.Alive, ++this.#leases, askedAtMs);
    } else if ("Assignments" in message)
      this.#assign(joinJobs(message.Assignments, this.#jobs, this.#parts.member.readJob));
    else if ("Recorded" in message) this.#recorded = message.Recorded.Sequence;
    else if ("Call" in message) this.#answer(message.Call);
    else if ("HangUp" in message) this.#answers.get(message.HangUp)?.abort();
    else if ("Ruled" in message) {
      this.#rulings++;
      this.#parts.petitions.answered(message.Ruled.Sequence, message.Ruled.Ruling);
    } else if ("Signed" in message) {
      this.#replies.signings++;
      this.#parts.signings.answered(message.Signed.Sequence, message.Signed.Reply);
    } else if ("Derived" in message) {
      this.#replies.derivations++;
      this.#parts.derivations.answered(message.Derived.Sequence, message.Derived.Reply);
    } else if ("Claimed" in message) {
      this.#replies.claims++;
      this.#parts.claims.answered(message.Claimed.Sequence, message.Claimed.Reply);
    }
  }

  #assign(assignments: Assignments): void {
    const { member } = this.#parts;
    if (isBefore(assignments.asOf, member.hello().Seen)) {
      if (this.#listed) return;
      throw new DroverError(
        "unavailable",
        "The server's allocations are older than those that this node has seen.",
      );
    }
    this.#listed ||= assignments.full;
    // Changes mean nothing without the list that they build on.
    if (this.#listed) member.assign(assignments);
  }

  #answer(call: NodeCall): void {
    const { world, connection, member } = this.#parts;
    this.#scope.spawn("answer", async (signal) => {
      const { controller, release } = childOf(signal);
      this.#answers.set(call.ID, controller);
      await sendAnswer(
        connection,
        call.ID,
        (input, wanted) => member.answer(call, input, wanted),
        controller.signal,
      ).catch((err: unknown) =>
        world.log.debug({ err, operation: call.Operation }, "an answer was cut short"),
      );
      this.#answers.delete(call.ID);
      release();
    });
  }

  /** Time for which this process was held up does not count: the answer may be lying in its socket. */
  async #expect(what: string, timeoutMs: number, arrived: () => boolean): Promise<void> {
    const { clock } = this.#parts.world;
    for (let leftMs = timeoutMs; !arrived();) {
      if (leftMs <= 0)
        throw new DroverError("unavailable", `No ${what} within ${formatDuration(millis(timeoutMs))}.`);
      const [startMs, stepMs] = [clock.monotonicMs(), Math.min(leftMs, timeoutMs / 4)];
      await this.#heard.nextWithin(clock, Math.ceil(stepMs), this.#scope.signal);
      leftMs -= Math.min(stepMs, clock.monotonicMs() - startMs);
    }
  }
}
