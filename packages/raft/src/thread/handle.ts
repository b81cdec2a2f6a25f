// Raft as the state machine's thread sees it. It passes requests to the engine, and applies what comes back.
import {
  breathe,
  type Cancel,
  type Clock,
  DroverError,
  Notifier,
  present,
  unlessAborted,
} from "@drover/base";
import { fromFailure } from "@drover/rpc";
import type {
  AutopilotPolicy,
  JoinOutcome,
  LogMeasures,
  Raft,
  RaftReport,
  RaftStatus,
  StateMachine,
} from "../contract.js";
import { MAX_COMMAND_BYTES, type Tuning } from "../tuning.js";
import { Channel, type Port } from "./channel.js";
import { type Item, NO_COMMAND, packParcel, unpackParcel } from "./parcel.js";
import { drawSlices, type EngineSide, type HandleSide, offerSlice, unconfirmedRemoval } from "./sides.js";

interface Settlers<T> {
  readonly resolve: (value: T) => void;
  readonly reject: (error: unknown) => void;
}

export interface HandleSetup {
  readonly port: Port;
  readonly clock: Clock;
  readonly tuning: Tuning;
  /** Resolves when the engine has finished and its thread is gone, and rejects if that crashed. */
  readonly exited: Promise<void>;
}

export class Handle<Result> implements Raft<Result> {
  appliedIndex = 0;
  readonly ended: Promise<void>;
  readonly #machine: StateMachine<Result>;
  readonly #engine: Channel<EngineSide>;
  readonly #clock: Clock;
  readonly #tuning: Tuning;
  readonly #watchers = new Set<() => void>();
  readonly #progress = new Notifier();
  readonly #proposals = new Map<number, Settlers<Result>>();
  #status: RaftStatus | undefined;
  #outbox: Item[] = [];
  #lastTicket = 0;
  #nextRead: Promise<number> | undefined;
  #question: Promise<unknown> | undefined;
  #unreportedBytes = 0;
  #cancelReport: Cancel | undefined;
  #captured: Iterator<Uint8Array> | undefined;
  #stopping = false;
  #fault: { readonly error: unknown } | undefined;

  static start<Result>(machine: StateMachine<Result>, setup: HandleSetup): Promise<Raft<Result>> {
    return new Promise((resolve, reject) => {
      const handle: Handle<Result> = new Handle(machine, setup, () => resolve(handle));
      handle.ended.catch(reject);
    });
  }

  private constructor(
    machine: StateMachine<Result>,
    { port, clock, tuning, exited }: HandleSetup,
    started: () => void,
  ) {
    this.#machine = machine;
    this.#clock = clock;
    this.#tuning = tuning;
    this.#engine = new Channel(port);
    this.#engine.serve(this.#side(started), (error) => this.#fail(error));
    this.ended = this.#end(exited);
  }

  get status(): RaftStatus {
    return present(this.#status, "the engine tells its status before it says that it has started");
  }

  watch(listener: () => void): Cancel {
    this.#watchers.add(listener);
    return () => void this.#watchers.delete(listener);
  }

  propose(term: number, command: Uint8Array): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.#stopping) throw stopped();
      if (command.length > MAX_COMMAND_BYTES) {
        const sizes = `${command.length} bytes, and the limit is ${MAX_COMMAND_BYTES}`;
        throw new DroverError("too-large", `The write takes ${sizes}.`);
      }
      const ticket = ++this.#lastTicket;
      this.#proposals.set(ticket, { resolve, reject });
      if (this.#outbox.push({ at: term, ticket, data: command }) === 1)
        this.#clock.soon(() => this.#sendProposals());
    });
  }

  async readBarrier(signal: AbortSignal): Promise<void> {
    // A read may share only a question that has yet to be asked.
    const index = await unlessAborted((this.#nextRead ??= this.#readIndex()), signal);
    if (this.appliedIndex < index) await this.applied(index, signal);
  }

  async applied(index: number, signal: AbortSignal): Promise<void> {
    await this.#progress.until(() => this.appliedIndex >= index || this.#stopping, signal);
    if (this.appliedIndex < index) throw stopped();
  }

  async transferLeadership(signal: AbortSignal): Promise<void> {
    if (this.status.role !== "leader") return;
    this.#sendProposals();
    await unlessAborted(this.#engine.ask("transferLeadership"), signal);
  }

  appoint(id: string, signal: AbortSignal): Promise<void> {
    return unlessAborted(this.#engine.ask("appoint", id), signal);
  }

  remove(id: string, signal: AbortSignal): Promise<void> {
    const removing = this.#engine.ask("remove", id).catch(() => Promise.reject(unconfirmedRemoval()));
    return unlessAborted(removing, signal);
  }

  join(addresses: readonly string[], signal: AbortSignal): Promise<JoinOutcome[]> {
    return unlessAborted(this.#engine.ask("join", addresses), signal);
  }

  setAutopilot(policy: AutopilotPolicy): void {
    this.#engine.tell("setAutopilot", policy);
  }

  rootKey(clusterId: string): Promise<Uint8Array | undefined> {
    return this.#engine.ask("rootKey", clusterId);
  }

  report(): Promise<RaftReport> {
    return this.#engine.ask("report");
  }

  takeMeasures(): Promise<LogMeasures> {
    return this.#engine.ask("takeMeasures");
  }

  async stop(): Promise<void> {
    this.#beginStopping();
    await this.ended.catch(() => {});
  }

  #side(started: () => void): HandleSide {
    return {
      started: () => {
        if (!this.#stopping) started();
      },
      ping: () => this.#machine.longestPauseMs ?? 0,
      status: (status) => {
        if (!this.#stopping) this.#setStatus(status);
      },
      apply: (parcel) => this.#apply(parcel),
      refuse: ({ tickets, failure }) => {
        for (const ticket of tickets) this.#claim(ticket)?.reject(fromFailure(failure));
      },
      capture: () => {
        if (!this.#stopping) this.#captured = this.#machine.snapshot()[Symbol.iterator]();
      },
      nextSlice: () =>
        this.#vital(async () => {
          // A port goes on taking messages for as long as they come, and all else would wait for the whole snapshot.
          await breathe(this.#clock);
          const slice = offerSlice(this.#captured?.next());
          if (!slice) this.#captured = undefined;
          return slice;
        }),
      restore: (index) =>
        this.#vital(async () => {
          await this.#machine.restore(
            index,
            drawSlices(() => breathe(this.#clock).then(() => this.#engine.ask("nextSlice"))),
          );
          this.appliedIndex = index;
          this.#progress.notify();
        }),
      ended: (failure) => {
        if (failure) this.#fail(fromFailure(failure));
      },
    };
  }

  /** One question is out at a time, so the more reads there are, the more share a round of messages. */
  async #readIndex(): Promise<number> {
    await this.#question;
    await breathe(this.#clock);
    this.#nextRead = undefined;
    const answer = this.#engine.ask("readIndex");
    this.#question = answer.catch(() => {});
    return answer;
  }

  #sendProposals(): void {
    if (this.#outbox.length > 0) this.#engine.tell("propose", packParcel(this.#outbox.splice(0)));
  }

  #apply(parcel: ArrayBuffer): void {
    for (const { at: index, ticket, data } of unpackParcel(parcel)) {
      if (this.#stopping) return;
      if (ticket !== NO_COMMAND) {
        const result = this.#machine.apply(index, data);
        this.#claim(ticket)?.resolve(result);
      }
      this.appliedIndex = index;
    }
    this.#progress.notify();
    // No write waits for this report, so most parcels are spared the cost of one.
    this.#unreportedBytes += parcel.byteLength;
    if (this.#unreportedBytes >= this.#tuning.batchBytes) this.#reportProgress();
    else this.#cancelReport ??= this.#clock.after(this.#tuning.heartbeatMs, () => this.#reportProgress());
  }

  #reportProgress(): void {
    this.#engine.tell("applied", { index: this.appliedIndex, bytes: this.#unreportedBytes });
    this.#unreportedBytes = 0;
    this.#cancelReport?.();
    this.#cancelReport = undefined;
  }

  #claim(ticket: number): Settlers<Result> | undefined {
    const proposal = this.#proposals.get(ticket);
    this.#proposals.delete(ticket);
    return proposal;
  }

  #setStatus(status: RaftStatus): void {
    this.#status = status;
    for (const listener of this.#watchers) listener();
  }

  /** Runs the state machine's part in a snapshot. Its failure is the server's. */
  async #vital<T>(work: () => T | Promise<T>): Promise<T> {
    if (this.#stopping) throw stopped();
    try {
      return await work();
    } catch (error) {
      if (!this.#stopping) this.#fail(error);
      throw error;
    }
  }

  #fail(error: unknown): void {
    this.#fault ??= { error };
    this.#beginStopping();
  }

  #beginStopping(): void {
    if (this.#stopping) return;
    this.#stopping = true;
    this.#engine.tell("stop");
    this.#engine.stopAsking(stopped());
    this.#cancelReport?.();
    for (const { ticket } of this.#outbox.splice(0)) this.#claim(ticket)?.reject(stopped());
    const unknown = new DroverError("outcome-unknown", "The server stopped before the write was confirmed.");
    for (const ticket of this.#proposals.keys()) this.#claim(ticket)?.reject(unknown);
    this.#progress.notify();
    if (this.#status)
      this.#setStatus({ ...this.#status, role: "follower", leader: undefined, leadingTerm: undefined });
  }

  async #end(exited: Promise<void>): Promise<void> {
    await exited.catch((error: unknown) => this.#fail(error));
    this.#beginStopping();
    if (this.#fault) throw this.#fault.error;
  }
}

function stopped(): DroverError {
  return new DroverError("unavailable", "This server is shutting down.");
}
