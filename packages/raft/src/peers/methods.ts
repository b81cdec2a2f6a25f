// The Raft service of proto/raft.proto, and the core's messages in its terms.
import { method, wire } from "@drover/rpc";
import type { Body, Message } from "../core/messages.js";

export const Meet = method("Raft/Meet", wire.RaftGreeting, wire.RaftGreeting);
export const Exchange = method("Raft/Exchange", wire.RaftEnvelope, wire.RaftEnvelope);
export const InstallSnapshot = method("Raft/InstallSnapshot", wire.RaftSnapshotPart, wire.RaftSnapshotSaved);

/** Each kind of body has the name and the fields of its protobuf message. */
export function toEnvelope({ term, body }: Message): wire.RaftEnvelope.$Properties {
  return { term, [body.type]: body };
}

/** Nothing, if the envelope only keeps the stream alive or holds what a later version added. */
export function fromEnvelope(envelope: wire.RaftEnvelope): Message | undefined {
  const type = envelope.body;
  if (type === undefined || type === "greeting") return undefined;
  // Not a spread, which would lose the defaults that a decoded message keeps on its prototype.
  return { term: envelope.term, body: Object.assign(envelope[type] ?? {}, { type }) as Body };
}
