// Between clients and servers. Each union may gain members: ignore a message that is none of yours.
import type { Dictionary, Duration } from "@drover/base";
import type {
  AllocationReport,
  Assignment,
  DrainSpec,
  Eligibility,
  Fingerprint,
  Petition,
  RemoteTask,
  Ruling,
  TokenIssuer,
} from "@drover/model";
import type { BodyPart, InputPart } from "../answers.js";
import { sharedMethod } from "../calls/batches.js";
import { drover } from "../generated/messages.js";
import { method } from "../network.js";
import { recordCodec } from "../record-codec.js";
import type { ClaimReply, ClaimRequest } from "./storage.js";

const { v1 } = drover;

type Nothing = Record<string, never>;

/** How far a cluster's state has come. */
export interface Position {
  /** Names the cluster, and travels with its backups. Empty for a node that has been told nothing yet. */
  readonly History: string;
  /** It rises when a backup is restored, which can take the index back for a node of lost servers. */
  readonly Epoch: number;
  readonly Index: number;
}

export const OUTSET: Position = { History: "", Epoch: 0, Index: 0 };

export function isBefore(a: Position, b: Position): boolean {
  return (a.Epoch - b.Epoch || a.Index - b.Index) < 0;
}

/** Opens a session, and registers the node. It is sent again whenever it would be different. */
export interface Hello {
  readonly Fingerprint: Fingerprint;
  /** Made with the node's ID. Whoever first registers the ID must show the same one ever after. */
  readonly Secret: string;
  /** Of the last update that the client took. A server sends nothing older, and refuses a stranger. */
  readonly Seen: Position;
  /** The node asks to be drained, until its `Standing` shows that it was heard. */
  readonly Drain?: DrainSpec;
}

export interface ReportBatch {
  readonly Sequence: number;
  readonly Allocations: readonly AllocationReport[];
}

/** Names an identity of one of the node's own allocations. */
export interface TokenRequest {
  readonly AllocationID: string;
  readonly Task: string;
  readonly Name: string;
  /** For a service's identity: its name, as the node has filled it in. Otherwise empty. */
  readonly Service: string;
}

/** Has the leader make a token in Vault or Consul, for a task of one of the node's own allocations. */
export interface DerivationRequest {
  readonly AllocationID: string;
  readonly Task: string;
  readonly Issuer: TokenIssuer;
}

export interface TokenGrant {
  /** Empty if its issuer asks for none. */
  readonly Token: string;
  /** With 0 it never expires. */
  readonly TTL: Duration;
  /** By its holder, with its issuer. */
  readonly IsRenewable: boolean;
}

export type TokenReply =
  | { readonly Grant: TokenGrant }
  /** Why there is none yet. */
  | { readonly Delay: string }
  /** Why there will be none. */
  | { readonly Refusal: string };

export const MOST_OPEN_PETITIONS = 64;
export const MOST_OPEN_SIGNINGS = 16;
export const MOST_OPEN_DERIVATIONS = 8;

export type ClientMessage =
  | { readonly Hello: Hello }
  | { readonly Heartbeat: Nothing }
  /** One at a time: the next waits for `Recorded`. */
  | { readonly Reports: ReportBatch }
  /** At most `MOST_OPEN_PETITIONS` wait for `Ruled` at once. */
  | { readonly Ask: { readonly Sequence: number; readonly Petition: Petition } }
  /** At most `MOST_OPEN_SIGNINGS` wait for `Signed` at once. */
  | { readonly Sign: { readonly Sequence: number; readonly Request: TokenRequest } }
  /** At most `MOST_OPEN_DERIVATIONS` wait for `Derived` at once. */
  | { readonly Derive: { readonly Sequence: number; readonly Request: DerivationRequest } }
  /** At most `MOST_OPEN_CLAIMS` wait for `Claimed` at once. */
  | { readonly Claim: { readonly Sequence: number; readonly Request: ClaimRequest } };

/** The leader's answer to a hello or a heartbeat. */
export interface Lease {
  /** The next heartbeat is due within this time. */
  readonly TTL: Duration;
  /** Every server's `host:port`. */
  readonly Servers: readonly string[];
  /** Whether the server has ACLs on. If so the client applies them, whatever its own configuration says. */
  readonly IsGuarded: boolean;
}

/** What the servers have decided about the node itself. */
export interface Standing {
  readonly Eligibility: Eligibility;
  readonly Drain: boolean;
  /** It changes with every step of a drain, so that even one that was over at once shows. Empty before the first. */
  readonly DrainUpdatedAt: string;
}

export interface AssignmentUpdate {
  readonly AsOf: Position;
  /** All the node's allocations, as the first update of a session is; otherwise those that changed. */
  readonly Full: boolean;
  /**
   * In msgpack, each job version that `Allocations` refers to. One is left out if an allocation that
   * this session has sent, and has not since removed or moved to another version, refers to it too.
   */
  readonly Jobs: readonly Uint8Array[];
  readonly Allocations: readonly Assignment[];
  /** Allocations that the servers have forgotten. */
  readonly Removed: readonly string[];
  /** In a full update, and when it has changed. */
  readonly Standing?: Standing;
  /** The remote tasks that the node is to stop, or the first few hundred. In a full update, and when they change. */
  readonly Orphans?: { readonly Tasks: readonly RemoteTask[] };
}

/** An API operation for the node, or an `ERRAND`. It answers on a new `nodeAnswer` stream to the same server. */
export interface NodeCall {
  readonly ID: string;
  readonly Operation: string;
  readonly Params: Dictionary<string>;
  readonly Body: Uint8Array;
}

export type ServerMessage =
  | { readonly Alive: Lease }
  | { readonly Assignments: AssignmentUpdate }
  /** That batch of reports is committed. */
  | { readonly Recorded: { readonly Sequence: number } }
  | { readonly Call: NodeCall }
  /** The ID of a call whose answer is read no further. It comes this way, since unread input can block the other. */
  | { readonly HangUp: string }
  | { readonly Ruled: { readonly Sequence: number; readonly Ruling: Ruling } }
  | { readonly Signed: { readonly Sequence: number; readonly Reply: TokenReply } }
  | { readonly Derived: { readonly Sequence: number; readonly Reply: TokenReply } }
  | { readonly Claimed: { readonly Sequence: number; readonly Reply: ClaimReply } };

export const nodeSession = method(
  "Node/Session",
  "agents",
  recordCodec<ClientMessage>(v1.ClientMessage),
  recordCodec<ServerMessage>(v1.ServerMessage),
);

/** The call's ID, then the response body in chunks, then its end or a failure. */
export type AnswerPart = { readonly CallID: string } | BodyPart;

/** The node cancels the stream at `HangUp`, which follows the last part or the caller's going. */
export const nodeAnswer = method(
  "Node/Answer",
  "agents",
  recordCodec<AnswerPart>(v1.AnswerPart),
  recordCodec<InputPart>(v1.CallInput),
);

/** The leader checks the secret of every message: the server that relays it vouches for nothing. */
export interface Speaker {
  readonly NodeID: string;
  readonly Secret: string;
}

export type Relayed =
  | { readonly Hello: Hello }
  | { readonly Heartbeat: Speaker }
  | { readonly Reports: Speaker & { readonly Allocations: readonly AllocationReport[] } }
  | { readonly Ask: Speaker & { readonly Petition: Petition } }
  | { readonly Derive: Speaker & { readonly Request: DerivationRequest } }
  | { readonly Claim: Speaker & { readonly Request: ClaimRequest } };

export interface Acknowledgement {
  readonly TTL: Duration;
  /** Of the leader's state when it answered. */
  readonly Index: number;
  /** On a petition. */
  readonly Ruling?: Ruling;
  /** On a derivation. */
  readonly Derived?: TokenReply;
  /** On a claim. */
  readonly Claimed?: ClaimReply;
}

export const nodeRelay = sharedMethod<Relayed, Acknowledgement>(
  "Node/Relay",
  "servers",
  v1.RelayCalls,
  v1.RelayReplies,
);
