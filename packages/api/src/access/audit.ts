// What the audit log is told: who asked for what, and what came of it.
import type { Bearer } from "@drover/acl";
import { type Dictionary, DroverError, type ErrorCode, hasCode, mapValues } from "@drover/base";
import { NEEDS_PATIENCE } from "../consultation.js";
import { nestsDeeperThan } from "../nesting.js";
import { DEEPEST_BODY, isOpenToStrangers, MOST_STRANGERS_BYTES, type Request } from "../request.js";
import { isChange, isOperation, operations } from "../table.js";

/** Only these are ever copied from a request or its answer, so that no secret can be. */
const TELLING = {
  params: ["namespace", "id", "name", "path", "allocID", "task", "action", "node", "node_id", "purge"],
  body: ["Namespace", "ID", "Name", "AccessorID", "NodeID", "AuthMethodName"],
  result: ["AccessorID", "EvalID", "DispatchedJobID"],
};
const LONGEST_TEXT = 256;

export interface AuditRecord {
  /** Null if the token is not known. */
  readonly who: Pick<Bearer, "Kind" | "ID" | "Name"> | null;
  readonly source: string;
  readonly operation: string;
  readonly about: Dictionary<string>;
  /** For a stream, "done" says that it has begun. */
  readonly outcome: "done" | "refused" | "failed";
  readonly code?: ErrorCode;
}

export type AuditLog = (record: AuditRecord) => void;

export interface Auditor {
  readonly log: AuditLog;
  /** Undefined for a token that is not known. */
  readonly who: (token: string) => Bearer | undefined;
}

/** Records a refusal of any operation, and every outcome of one that changes something or takes a backup. */
export async function audited<T>(
  { log, who }: Auditor,
  request: Request,
  work: () => Promise<T>,
): Promise<T> {
  const { Token = "", Source = "" } = request.credentials ?? {};
  const isAlwaysRecorded = isNoteworthy(request);
  // Beforehand, since a token may delete itself.
  const known = isAlwaysRecorded ? who(Token) : undefined;
  const record = (ending: Pick<AuditRecord, "outcome" | "code">, answer?: unknown): void => {
    const bearer = known ?? who(Token);
    log({
      who: bearer ? { Kind: bearer.Kind, ID: bearer.ID, Name: bearer.Name } : null,
      source: Source.slice(0, LONGEST_TEXT),
      operation: request.name,
      about: withoutTokens(subjectOf(request, ending.outcome, answer), who),
      ...ending,
    });
  };
  try {
    const answer = await work();
    if (isAlwaysRecorded && fieldOf(answer, "Status") !== NEEDS_PATIENCE)
      record(
        fieldOf(answer, "Status") === 409 ? { outcome: "failed", code: "conflict" } : { outcome: "done" },
        answer,
      );
    return answer;
  } catch (error) {
    const code = error instanceof DroverError ? error.code : "internal";
    if (hasCode(error, "forbidden", "unauthenticated")) record({ outcome: "refused", code });
    else if (isAlwaysRecorded) record({ outcome: "failed", code });
    throw error;
  }
}

/** A stream is judged by its first chunk. */
export async function* auditedStream(
  auditor: Auditor,
  request: Request,
  chunks: AsyncIterable<Uint8Array>,
): AsyncIterable<Uint8Array> {
  const iterator = chunks[Symbol.asyncIterator]();
  try {
    let step = await audited(auditor, request, () => iterator.next());
    for (; !step.done; step = await iterator.next()) yield step.value;
  } finally {
    await iterator.return?.();
  }
}

function isNoteworthy({ name }: Request): boolean {
  return isChange(name) || isOperation(name, "backup");
}

function subjectOf(
  { name, params, body }: Request,
  outcome: AuditRecord["outcome"],
  answer: unknown,
): Dictionary<string> {
  const mostBytes = outcome === "refused" || isOpenToStrangers(name) ? MOST_STRANGERS_BYTES : Infinity;
  const isLegible =
    "body" in operations[name] && body.length <= mostBytes && !nestsDeeperThan(DEEPEST_BODY, body);
  const sent = isLegible ? leniently(Buffer.from(body).toString()) : undefined;
  return {
    ...pick(fieldOf(sent, "Job") ?? sent, TELLING.body),
    ...pick(params, TELLING.params),
    ...pick(leniently(fieldOf(answer, "Json")), TELLING.result),
  };
}

/** A token's secret looks just like its accessor, and people give the one for the other. */
function withoutTokens(about: Dictionary<string>, who: Auditor["who"]): Dictionary<string> {
  return mapValues(about, (value) => (who(value)?.Kind === "token" ? "<redacted>" : value));
}

function pick(from: unknown, keys: readonly string[]): Dictionary<string> {
  return Object.fromEntries(
    keys.flatMap((key) => {
      const value = fieldOf(from, key);
      return typeof value === "string" && value !== "" ? [[key, value.slice(0, LONGEST_TEXT)]] : [];
    }),
  );
}

function fieldOf(value: unknown, key: string): unknown {
  return typeof value === "object" && value !== null ? (value as Dictionary<unknown>)[key] : undefined;
}

function leniently(json: unknown): unknown {
  try {
    return typeof json === "string" ? JSON.parse(json) : undefined;
  } catch {
    return undefined;
  }
}
