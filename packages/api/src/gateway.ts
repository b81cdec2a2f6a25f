import type { Request } from "./request.js";
import type { OperationName } from "./table.js";

export interface Answer {
  readonly Json: string;
  /** The HTTP status that goes with `Json`. */
  readonly Status: number;
  /** 0 if the answer does not come from the replicated state. */
  readonly Index: number;
  readonly NextToken: string;
  readonly KnownLeader: boolean;
  /** How long the server has been without a leader. */
  readonly LastContactMs: number;
  /** Set, in place of `Json`, if what was read does not exist. That too has an index to wait on. */
  readonly NotFound: string;
}

export interface Backup {
  /** Of the state that it holds. */
  readonly Index: number;
  /** Of all the chunks, as the HTTP header gives it. */
  readonly Digest: string;
  readonly chunks: AsyncIterable<Uint8Array>;
}

/** An agent's way into the cluster: its own server, or for a client any server. */
export interface Gateway {
  /** For reads, writes and operations of the kind "server". */
  answer(request: Request, signal: AbortSignal): Promise<Answer>;
  stream(request: Request<OperationName<"node" | "feed">>, signal: AbortSignal): AsyncIterable<Uint8Array>;
  save(request: Request<"snapshots.save">, signal: AbortSignal): Promise<Backup>;
  /** Gives the index of the restored state. */
  restore(
    request: Request<"snapshots.restore">,
    archive: AsyncIterable<Uint8Array>,
    signal: AbortSignal,
  ): Promise<number>;
}
