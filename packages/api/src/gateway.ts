import type { Request } from "./request.js";
import type { OperationName } from "./table.js";

export interface Answer {
  readonly Json: string;
  /** 0 if the answer does not come from the replicated state. */
  readonly Index: number;
  readonly NextToken: string;
  readonly KnownLeader: boolean;
}

/** An agent's way into the cluster: its own server, or for a client any server. */
export interface Gateway {
  /** For reads, writes and operations of the kind "server". */
  answer(request: Request, signal: AbortSignal): Promise<Answer>;
  stream(request: Request<OperationName<"node">>, signal: AbortSignal): AsyncIterable<Uint8Array>;
}
