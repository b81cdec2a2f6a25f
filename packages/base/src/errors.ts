// Errors that users and programs are meant to see. Programs read the code, never the text.

/** Every code, with the HTTP and gRPC status that carries it. */
export const errorStatuses = {
  invalid: { http: 400, grpc: 3 },
  /** A login has failed. */
  unauthenticated: { http: 401, grpc: 16 },
  forbidden: { http: 403, grpc: 7 },
  "not-found": { http: 404, grpc: 5 },
  "wrong-method": { http: 405, grpc: 12 },
  conflict: { http: 409, grpc: 9 },
  "too-large": { http: 413, grpc: 8 },
  "unsupported-format": { http: 415, grpc: 3 },
  internal: { http: 500, grpc: 13 },
  /** Stored data is damaged, or is in a format that this version cannot read. */
  unreadable: { http: 500, grpc: 15 },
  /** Nothing was changed, and trying again may work. */
  unavailable: { http: 503, grpc: 14 },
  /** A write may or may not have taken effect. */
  "outcome-unknown": { http: 504, grpc: 4 },
} as const;

export type ErrorCode = keyof typeof errorStatuses;

export function isErrorCode(text: string): text is ErrorCode {
  return Object.hasOwn(errorStatuses, text);
}

export class DroverError extends Error {
  override readonly name: string = "DroverError";
  readonly code: ErrorCode;
  /** What to do about it. */
  readonly hint: string | undefined;

  constructor(code: ErrorCode, message: string, options: { hint?: string; cause?: unknown } = {}) {
    super(message, options);
    this.code = code;
    this.hint = options.hint;
  }
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is DroverError {
  return error instanceof DroverError && codes.includes(error.code);
}

/** The code of a failed system call, such as `ENOENT`. */
export function systemCode(error: unknown): string | undefined {
  if (!(error instanceof Error) || error instanceof DroverError) return undefined;
  return "code" in error && typeof error.code === "string" ? error.code : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The message followed by the hint: all that a person needs to read. */
export function explain(error: unknown): string {
  const hint = error instanceof DroverError ? error.hint : undefined;
  return hint === undefined ? messageOf(error) : `${messageOf(error)}\n${hint}`;
}

/** For `catch`: says what was being done, before what went wrong. The code stays. */
export function failing(what: string, hintIfForbidden?: string): (cause: unknown) => never {
  return (cause) => {
    if (!(cause instanceof DroverError)) throw cause;
    const hint = cause.code === "forbidden" ? hintIfForbidden : undefined;
    throw new DroverError(cause.code, `${what}: ${cause.message}`, { hint, cause });
  };
}
