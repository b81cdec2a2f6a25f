// The values in a request's path and query.
import {
  type Dictionary,
  DroverError,
  type Duration,
  lookUp,
  nanos,
  parseDuration,
  quote,
} from "@drover/base";

export const REPEAT_SEPARATOR = "\n";

export interface Param<T> {
  /** `text` is undefined if the parameter was not sent. Returns undefined for text that it cannot read. */
  readonly read: (text: string | undefined) => T | undefined;
  /** Ends the sentence "The parameter x must be ...". */
  readonly expects: string;
  /** Sent more than once, it is read with `REPEAT_SEPARATOR` between. Of others, the last counts. */
  readonly repeats?: true;
  /** It is secret, so it travels in this header and never in the URL, and no error quotes it. */
  readonly header?: string;
  /** For a value whose text is not the obvious one. */
  readonly write?: (value: unknown) => string;
}

/** One with no fallback. The SDK's types insist on it. */
export interface RequiredParam<T> extends Param<T> {
  readonly required: true;
}

export type Params = Readonly<Record<string, Param<unknown>>>;
export type ValuesOf<P extends Params> = { readonly [K in keyof P]: P[K] extends Param<infer T> ? T : never };

export const text = (fallback = ""): Param<string> => ({ read: (sent) => sent || fallback, expects: "text" });

export const required = (): RequiredParam<string> => ({
  read: (sent) => sent || undefined,
  expects: "given",
  required: true,
});

/** Slashes around it are dropped, so `/a/b/` is `a/b`. */
export const requiredPath = (): RequiredParam<string> => ({
  ...required(),
  read: (sent) => sent?.match(/[^/](.*[^/])?/s)?.[0],
});

export const requiredList = (): RequiredParam<readonly string[]> => ({
  read: (sent) => sent?.match(/[^\s,]+/g) ?? undefined,
  expects: "given",
  repeats: true,
  required: true,
});

/** A program and its arguments. */
export const commandLine = (): RequiredParam<readonly string[]> => ({
  read(sent = "") {
    const isWord = (word: unknown): word is string => typeof word === "string" && !word.includes("\0");
    try {
      const words: unknown = JSON.parse(sent);
      return Array.isArray(words) && words.every(isWord) && words[0] ? words : undefined;
    } catch {
      return undefined;
    }
  },
  write: (words) => JSON.stringify(words),
  expects: 'a program and its arguments in JSON, such as ["ls","-l"]',
  required: true,
});

export const choice = <const T extends string>(choices: readonly T[], fallback?: T): Param<T> => ({
  read: (sent) => (sent ? choices.find((one) => one === sent) : fallback),
  expects: `one of ${choices.filter(Boolean).map(quote).join(", ")}`,
});

export const requiredChoice = <const T extends string>(choices: readonly T[]): RequiredParam<T> => ({
  ...choice(choices),
  required: true,
});

/** Sent with no value, as in `?stale`, it is true. */
export const flag = (fallback = false): Param<boolean> => ({
  read(sent) {
    if (sent === undefined) return fallback;
    return /^(|1|t|true)$/i.test(sent) ? true : /^(0|f|false)$/i.test(sent) ? false : undefined;
  },
  expects: "true or false",
});

export const count = <F extends number | null>(fallback: F): Param<number | F> => ({
  read: (sent) => (sent ? (/^\d{1,20}$/.test(sent) ? Number(sent) : undefined) : fallback),
  expects: "a whole number, 0 or more",
});

/** 0 asks for the usual, and more than the longest gets that. */
export const duration = ({ usual, longest }: { usual: Duration; longest: Duration }): Param<Duration> => ({
  read(sent) {
    if (!sent) return usual;
    const given = parseDuration(sent);
    return given === undefined || given < 0 ? undefined : nanos(Math.min(given || usual, longest));
  },
  expects: 'a duration such as "30s"',
});

/** One of Nomad's that this version lacks. Ignoring it would give a wrong answer. */
export const unsupported = (): Param<null> => ({
  read: (sent) => (!sent || sent === "false" ? null : undefined),
  expects: "left out: this version of drover does not support it",
});

/** Parameters that are not declared are ignored, as tools send some with every request. */
export function readParams<P extends Params>(params: P, sent: Dictionary<string>): ValuesOf<P> {
  const values: Record<string, unknown> = {};
  for (const name in params) {
    const param = params[name] as Param<unknown>;
    const given = lookUp(sent, name);
    if ((values[name] = param.read(given)) !== undefined) continue;
    const { expects, header } = param;
    if (header) throw new DroverError("invalid", `The header ${header} must be ${expects}.`);
    const found = given ? `; got ${quote(given.slice(0, 100))}` : "";
    throw new DroverError("invalid", `The parameter ${quote(name)} must be ${expects}${found}.`);
  }
  return values as ValuesOf<P>;
}
