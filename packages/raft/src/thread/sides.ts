// What the two threads ask of each other. The engine runs Raft; the handle holds the state machine.
import { DroverError } from "@drover/base";
import type { AutopilotPolicy, JoinOutcome, LogMeasures, RaftReport, RaftStatus } from "../contract.js";
import type { Failure } from "./channel.js";

/** A snapshot crosses a slice at a time, when its reader asks for the next. */
interface SliceSource {
  nextSlice(): Promise<ArrayBuffer | undefined>;
}

export interface EngineSide extends SliceSource {
  propose(parcel: ArrayBuffer): void;
  /** Makes room for more: `bytes` of parcels have been applied since the last such call. */
  applied(progress: { readonly index: number; readonly bytes: number }): void;
  readIndex(): Promise<number>;
  transferLeadership(): Promise<void>;
  appoint(id: string): Promise<void>;
  remove(id: string): Promise<void>;
  join(addresses: readonly string[]): Promise<JoinOutcome[]>;
  setAutopilot(policy: AutopilotPolicy): void;
  rootKey(clusterId: string): Promise<Uint8Array | undefined>;
  report(): RaftReport;
  takeMeasures(): Promise<LogMeasures>;
  stop(): void;
}

export interface HandleSide extends SliceSource {
  status(status: RaftStatus): void;
  apply(parcel: ArrayBuffer): void;
  refuse(refusal: { readonly tickets: readonly number[]; readonly failure: Failure }): void;
  /** Captures the state after the last parcel, to be drawn with `nextSlice`. */
  capture(): void;
  /** Draws slices from the engine, and replaces the state with them. */
  restore(index: number): Promise<void>;
  started(): void;
  /** Gives the state machine's `longestPauseMs`. */
  ping(): number;
  /** The engine's last word. By now its port and folder are free. */
  ended(failure: Failure | undefined): void;
}

/** Either side may be the one to give up. */
export function unconfirmedRemoval(): DroverError {
  return new DroverError("outcome-unknown", "The removal was not confirmed.", {
    hint: "It takes a leader, and a majority of the remaining voters that answers.",
  });
}

/** Slices may be views of a buffer that is still in use, so what crosses is a copy. */
export function offerSlice(next: IteratorResult<Uint8Array, unknown> | undefined): ArrayBuffer | undefined {
  return next && !next.done ? new Uint8Array(next.value).buffer : undefined;
}

export async function* drawSlices(nextSlice: SliceSource["nextSlice"]): AsyncGenerator<Uint8Array, void> {
  for (let slice; (slice = await nextSlice());) yield Buffer.from(slice);
}
