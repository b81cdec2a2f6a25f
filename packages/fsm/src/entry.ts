// What the log holds, and what comes of applying it.
import { DroverError, type ErrorCode, FEATURE_LEVEL, pack, type UnixNanos, unpack } from "@drover/base";

/** Names a write across its retries. */
export interface RequestTag {
  readonly ID: string;
  /** It is refused after this time, and until then its result is remembered. */
  readonly Deadline: UnixNanos;
}

export interface Entry {
  /** It fixes the entry's format. It is the cluster's when it was proposed, or a higher one that it raises the cluster to. */
  readonly level: number;
  readonly type: string;
  readonly at: UnixNanos;
  /** New IDs are drawn from this. */
  readonly seed: string;
  readonly request: RequestTag | null;
  readonly body: unknown;
}

export interface Refusal {
  readonly code: ErrorCode;
  readonly message: string;
  readonly hint: string;
}

/** `index` is of the entry that decided it: for a repeated request, the first. */
export type Verdict<Result = unknown> =
  | { readonly index: number; readonly result: Result }
  | { readonly index: number; readonly refusal: Refusal };

/** A list, because a record would spell out its keys in every entry. The level stays first in any later format. */
type Stored = [
  level: number,
  type: string,
  at: UnixNanos,
  seed: string,
  request: [ID: string, Deadline: UnixNanos] | null,
  body: unknown,
];

/** Most plans are a score of records, no two alike. msgpackr takes several times as long over those as V8's JSON. */
const WITH_JSON_BODY = "plan.apply";

export function encodeEntry({ level, type, at, seed, request, body }: Entry): Uint8Array {
  const stored = type === WITH_JSON_BODY ? JSON.stringify(body) : body;
  return pack([level, type, at, seed, request && [request.ID, request.Deadline], stored] satisfies Stored);
}

export function decodeEntry(index: number, bytes: Uint8Array, supported = FEATURE_LEVEL): Entry {
  const [level, type, at, seed, tag, stored] = unpack(bytes) as Stored;
  requireLevel(level, supported, `Log entry ${index}`);
  const body: unknown = type === WITH_JSON_BODY ? JSON.parse(stored as string) : stored;
  return { level, type, at, seed, request: tag && { ID: tag[0], Deadline: tag[1] }, body };
}

/** Skipping what it cannot read would make this server's state differ from the others'. */
export function requireLevel(level: number, supported: number, subject: string): void {
  if (level <= supported) return;
  throw new DroverError(
    "unreadable",
    `${subject} needs feature level ${level}, and this version of drover supports up to ${supported}.`,
    {
      hint: "Once the level has risen, downgrades are unsupported. Run the version that the other servers run, or a later one.",
    },
  );
}

/** The result, or the refusal as an error. */
export function resultOf<Result>(verdict: Verdict<Result>): Result {
  if ("result" in verdict) return verdict.result;
  const { code, message, hint } = verdict.refusal;
  throw new DroverError(code, message, { hint: hint || undefined });
}
