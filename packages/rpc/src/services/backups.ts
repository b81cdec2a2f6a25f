// Both ends of saving and restoring a backup through another agent. Neither holds more than a few chunks.
import { childOf, DroverError, hasCode, unlessAborted } from "@drover/base";
import { type Failure, fromFailure, toFailure } from "../failure.js";
import { drover } from "../generated/messages.js";
import { type Caller, type Connection, type Endpoint, endpoint, method, type Stream } from "../network.js";
import { recordCodec } from "../record-codec.js";
import type { ForwardedOperation } from "./operations.js";

const { v1 } = drover;

type Nothing = Record<string, never>;
type Chunks = AsyncIterable<Uint8Array>;
type Chunk = { readonly Chunk: Uint8Array };

interface Backup {
  readonly Index: number;
  readonly Digest: string;
  readonly chunks: Chunks;
}

/** Sends an archive, and gives the index of the state that it led to. */
export type Upload = (archive: Chunks) => Promise<number>;

export type BackupRequest = Pick<ForwardedOperation, "Params" | "Credentials">;

export const saveBackup = method(
  "Backups/Save",
  "agents",
  recordCodec<BackupRequest>(v1.BackupRequest),
  recordCodec<{ readonly Head: Omit<Backup, "chunks"> } | Chunk>(v1.SavePart),
);

type RestorePart = { readonly Head: BackupRequest } | Chunk | { readonly End: Nothing };
type RestoreReply = { readonly Ready: Nothing } | { readonly Index: number } | { readonly Failure: Failure };

/** No chunk is sent before `Ready`, so until then the caller can still turn to another server. */
export const restoreBackup = method(
  "Backups/Restore",
  "agents",
  recordCodec<RestorePart>(v1.RestorePart),
  recordCodec<RestoreReply>(v1.RestoreReply),
);

export const restoreAtLeader = method(
  "Backups/RestoreAtLeader",
  "servers",
  restoreBackup.request,
  restoreBackup.response,
);

export function saveEndpoint(save: (request: BackupRequest, caller: Caller) => Promise<Backup>): Endpoint {
  return endpoint(saveBackup, async (stream, caller) => {
    for await (const request of stream) {
      const { chunks, ...Head } = await save(request, caller);
      stream.send({ Head });
      return sendChunks(stream, chunks, caller.signal);
    }
  });
}

export async function saveFrom(
  connection: Connection,
  request: BackupRequest,
  signal: AbortSignal,
): Promise<Backup> {
  const { stream, received, hangUp } = dial((open) => connection.open(saveBackup, open), signal);
  async function* chunks(): Chunks {
    try {
      for await (const part of { [Symbol.asyncIterator]: () => received })
        if ("Chunk" in part) yield part.Chunk;
    } finally {
      hangUp();
    }
  }
  try {
    stream.send(request);
    const first = await received.next();
    if (first.done || !("Head" in first.value)) throw hungUp();
    return { ...first.value.Head, chunks: chunks() };
  } catch (error) {
    hangUp();
    throw error;
  }
}

export function restoreEndpoint(
  served: typeof restoreBackup,
  open: (request: BackupRequest, caller: Caller) => Promise<Upload>,
): Endpoint {
  return endpoint(served, async (stream, caller) => {
    const parts = stream[Symbol.asyncIterator]();
    async function* chunks(): Chunks {
      for (let part = await parts.next(); !part.done; part = await parts.next()) {
        if ("End" in part.value) return;
        if ("Chunk" in part.value) yield part.value.Chunk;
      }
      throw hungUp();
    }
    const first = await parts.next();
    if (first.done || !("Head" in first.value)) return;
    const upload = await open(first.value.Head, caller);
    stream.send({ Ready: {} });
    try {
      stream.send({ Index: await upload(chunks()) });
    } catch (error) {
      if (!(error instanceof DroverError)) throw error;
      // As a message, so that the caller can tell a refusal from a broken connection.
      stream.send({ Failure: toFailure(error) });
    }
  });
}

/** Resolves once a leader is ready for the archive. */
export async function restoreAt(
  connection: Connection,
  called: typeof restoreBackup,
  Head: BackupRequest,
  signal: AbortSignal,
): Promise<Upload> {
  const { stream, received, hangUp, open } = dial((own) => connection.open(called, own), signal);
  try {
    stream.send({ Head });
    if ((await received.next()).done) throw hungUp();
  } catch (error) {
    hangUp();
    throw error;
  }

  return async (archive) => {
    let isWhole = false;
    const replied = received.next().then(
      (reply) => (reply.done ? Promise.reject(brokenOff(isWhole, hungUp())) : reply.value),
      (error: unknown) => Promise.reject(hasCode(error, "unavailable") ? brokenOff(isWhole, error) : error),
    );
    const sent = sendChunks(stream, archive, open).then(() => {
      isWhole = true;
      stream.send({ End: {} });
    });
    try {
      // A refusal can come long before the last chunk has gone.
      const reply = await Promise.race([replied, sent.then(() => replied)]);
      if ("Index" in reply) return reply.Index;
      throw "Failure" in reply ? fromFailure(reply.Failure) : brokenOff(isWhole, hungUp());
    } finally {
      hangUp();
    }
  };
}

function dial<Out, In>(
  start: (signal: AbortSignal) => Stream<Out, In>,
  signal: AbortSignal,
): { stream: Stream<Out, In>; received: AsyncIterator<In>; open: AbortSignal; hangUp: () => void } {
  const { controller, release } = childOf(signal);
  const stream = start(controller.signal);
  const hangUp = (): void => {
    controller.abort();
    release();
  };
  return { stream, received: stream[Symbol.asyncIterator](), open: controller.signal, hangUp };
}

async function sendChunks(
  stream: Stream<Chunk, unknown>,
  chunks: Chunks,
  signal: AbortSignal,
): Promise<void> {
  for await (const chunk of chunks) {
    signal.throwIfAborted();
    if (!stream.send({ Chunk: chunk })) await unlessAborted(stream.writable(), signal);
  }
}

function hungUp(): DroverError {
  return new DroverError("unavailable", "The other agent hung up.");
}

function brokenOff(isWhole: boolean, cause: DroverError): DroverError {
  const outcome = isWhole ? "The snapshot may or may not have been restored." : "Nothing was restored.";
  return new DroverError(isWhole ? "outcome-unknown" : "unavailable", `${outcome} ${cause.message}`, {
    hint: "Restore it again.",
    cause,
  });
}
