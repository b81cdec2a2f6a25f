// Backups stream through the agent, so they have no limit on their size.
import type { IncomingMessage, ServerResponse } from "node:http";
import { BACKUP_SILENCE_MS, type OperationName, operations, type Request } from "@drover/api";
import { type Clock, DroverError } from "@drover/base";
import type { Roles } from "../roles.js";
import { sendJson, sendStream } from "./responses.js";

export async function carryBackup(
  { gateway, clock }: Pick<Roles, "gateway" | "clock">,
  request: Request<OperationName<"backup">>,
  response: ServerResponse,
  signal: AbortSignal,
): Promise<void> {
  const { name } = request;
  if (name === "snapshots.save") {
    const { Index, Digest, chunks } = await gateway.save({ ...request, name }, signal);
    response.setHeader("Digest", Digest).setHeader("X-Nomad-Index", Index);
    const watched = untilStalled(clock, chunks, () => response.destroy());
    return sendStream(response, operations[name].returns.contentType, watched, signal);
  }
  const Index = await withBody(response.req, (archive) =>
    gateway.restore({ ...request, name }, archive, signal),
  );
  sendJson(response, JSON.stringify({ Index }), { headers: { "X-Nomad-Index": Index } });
}

/** Until a download ends, a server holds on to the state that it captured. */
async function* untilStalled(
  clock: Clock,
  chunks: AsyncIterable<Uint8Array>,
  hangUp: () => void,
): AsyncIterable<Uint8Array> {
  let cancel = clock.after(BACKUP_SILENCE_MS, hangUp);
  try {
    for await (const chunk of chunks) {
      cancel();
      cancel = clock.after(BACKUP_SILENCE_MS, hangUp);
      yield chunk;
    }
  } finally {
    cancel();
  }
}

/** What `use` leaves unread is thrown away: closing the connection would lose the reason for a refusal. */
async function withBody<T>(
  incoming: IncomingMessage,
  use: (body: AsyncIterable<Uint8Array>) => Promise<T>,
): Promise<T> {
  const chunks = (incoming as AsyncIterable<Buffer>)[Symbol.asyncIterator]();
  const cutShort = (): Promise<never> =>
    Promise.reject(new DroverError("invalid", "The request's body was cut short."));
  const body = { [Symbol.asyncIterator]: () => ({ next: () => chunks.next().catch(cutShort) }) };
  const discard = async (): Promise<void> => {
    for await (const _ of body);
  };
  try {
    return await use(body);
  } finally {
    discard().catch(() => {});
  }
}
