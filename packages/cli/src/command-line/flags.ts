// Flags as Go programs read them: one dash or two, `-name=value` or `-name value`, and `-switch=false`.
import {
  closest,
  type Dictionary,
  DroverError,
  type Duration,
  lookUp,
  mapValues,
  parseDuration,
  quote,
} from "@drover/base";

export interface Flag<T> {
  /** Empty for one that help leaves out. */
  readonly help: string;
  /** What help calls its value. A switch takes none. */
  readonly placeholder?: string;
  readonly initial: T;
  /** `name` is for messages. `soFar` is what earlier uses of the same flag gave. */
  read(text: string, name: string, soFar: T): T;
}

export type Flags = Dictionary<Flag<unknown>>;
export type ValuesOf<F extends Flags> = { readonly [K in keyof F]: F[K]["initial"] };

/** The command line itself is wrong, so the command's help is the place to look. */
export class UsageError extends DroverError {
  constructor(message: string) {
    super("invalid", message);
  }
}

export const toggle = (help: string, initial = false): Flag<boolean> => ({
  help,
  initial,
  read(given, name) {
    if (/^(1|t|true)$/i.test(given)) return true;
    if (/^(0|f|false)$/i.test(given)) return false;
    throw new UsageError(`-${name} must be true or false; got ${quote(given)}.`);
  },
});

export const text = (placeholder: string, help: string): Flag<string | undefined> => ({
  help,
  placeholder,
  initial: undefined,
  read: (given) => given,
});

export const repeated = (placeholder: string, help: string): Flag<readonly string[]> => ({
  help: `${help} Can be repeated.`,
  placeholder,
  initial: [],
  read: (given, _name, soFar) => [...soFar, given],
});

export const whole = <I extends number | undefined>(help: string, initial: I): Flag<number | I> => ({
  help: initial === undefined ? help : `${help} Default: ${initial}.`,
  placeholder: "n",
  initial,
  read(given, name) {
    if (/^\d{1,15}$/.test(given)) return Number(given);
    throw new UsageError(`-${name} must be a whole number, 0 or more; got ${quote(given)}.`);
  },
});

export const choice = <const T extends string>(choices: readonly T[], help: string): Flag<T | undefined> => ({
  help,
  placeholder: choices.join("|"),
  initial: undefined,
  read(given, name) {
    const chosen = choices.find((one) => one === given);
    if (chosen !== undefined) return chosen;
    throw new UsageError(`-${name} must be one of ${choices.join(", ")}; got ${quote(given)}.`);
  },
});

export const period = (help: string): Flag<Duration | undefined> => ({
  help,
  placeholder: "duration",
  initial: undefined,
  read(given, name) {
    const duration = parseDuration(given);
    if (duration !== undefined && duration >= 0) return duration;
    throw new UsageError(`-${name} must be a duration such as 30s; got ${quote(given)}.`);
  },
});

/** Nomad's flags that this version lacks. Ignoring one would do something other than what was asked. */
export function lacking<N extends string>(...names: N[]): Record<N, Flag<undefined>> {
  const flag: Flag<undefined> = {
    help: "",
    initial: undefined,
    read(_given, name) {
      throw new UsageError(`This version of drover does not support the flag -${name}.`);
    },
  };
  return Object.fromEntries(names.map((name) => [name, flag])) as Record<N, Flag<undefined>>;
}

/** Unlike in Go, flags may also follow arguments. Everything after `--` is an argument. */
export function parseFlags<F extends Flags>(
  flags: F,
  words: readonly string[],
  { wrapsProgram = false } = {},
): { values: ValuesOf<F>; args: string[] } {
  const values: Record<string, unknown> = mapValues(flags, ({ initial }) => initial);
  const args: string[] = [];
  const rest = words.values();
  for (const word of rest) {
    if (word === "--") break;
    const [, name, attached] = /^--?([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (name === undefined) {
      args.push(word);
      if (wrapsProgram) break;
      continue;
    }
    const flag = lookUp(flags, name) ?? unknownFlag(name, flags);
    const given = attached ?? (flag.placeholder === undefined ? "true" : rest.next().value);
    if (given === undefined) throw new UsageError(`-${name} needs a value.`);
    values[name] = flag.read(given, name, values[name]);
  }
  return { values: values as ValuesOf<F>, args: [...args, ...rest] };
}

function unknownFlag(name: string, flags: Flags): never {
  const offered = Object.keys(flags).filter((key) => flags[key]?.help);
  const guess = closest(name, offered);
  throw new UsageError(`There is no flag -${name}.${guess ? ` Did you mean -${guess}?` : ""}`);
}

/** A toggle that is undefined unless it is given, for a setting that otherwise stays as it is. */
export function setting(help: string): Flag<boolean | undefined> {
  return { ...toggle(help), initial: undefined };
}
