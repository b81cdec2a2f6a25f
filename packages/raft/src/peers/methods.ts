// The Raft service of proto/raft.proto, and the core's messages in its terms.
import { DroverError, withDeadline } from "@drover/base";
import { call, type Method, method, wire } from "@drover/rpc";
import type { Body, Message } from "../core/messages.js";
import type { Surroundings } from "./surroundings.js";

export const Meet = method("Raft/Meet", "servers", wire.RaftGreeting, wire.RaftGreeting);
export const Exchange = method("Raft/Exchange", "servers", wire.RaftEnvelope, wire.RaftEnvelope);
export const InstallSnapshot = method(
  "Raft/InstallSnapshot",
  "servers",
  wire.RaftSnapshotPart,
  wire.RaftSnapshotSaved,
);
export const FetchRootKey = method("Raft/FetchRootKey", "servers", wire.RaftRootKeyRequest, wire.RaftRootKey);

/** One call, on a connection of its own. */
export async function ask<Out, In>(
  { world, network, tuning, scope }: Surroundings,
  address: string,
  asked: Method<Out, unknown, never, In>,
  request: Out,
): Promise<In> {
  const connection = network.connect(address);
  const reason = (): Error => new DroverError("unavailable", `${address} did not answer in time.`);
  const deadline = { clock: world.clock, signal: scope.signal, timeoutMs: 4 * tuning.electionMs, reason };
  try {
    return await withDeadline(deadline, (inTime) => call(connection, asked, request, inTime));
  } finally {
    connection.close();
  }
}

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
