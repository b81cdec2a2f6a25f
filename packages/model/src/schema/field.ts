// One field of a block, and all that is known about it. A field has two types: as users write it,
// where anything may be left out, and as it is stored, with nothing left out.
//
// A field with a default, or an optional one, tells unset from zero. Any other is zero when unset.
import { type Dictionary, type Duration, parseDuration, present } from "@drover/base";
import type { Block, Fields, ValueOf, WrittenOf } from "./block.js";

export interface Range {
  readonly min?: number;
  readonly max?: number;
}

export type Shape =
  | { readonly kind: "string"; readonly choices?: readonly string[]; readonly isCaseless?: true }
  | ({ readonly kind: "int" | "number" | "duration" } & Range)
  | { readonly kind: "bool" }
  /** A number, which may be written as in "10GiB". */
  | { readonly kind: "byteSize" }
  /** No error quotes a secret one. */
  | { readonly kind: "strings"; readonly isSecret?: true }
  /** A verbatim one takes no number for text: by then 1.10 has become 1.1. */
  | { readonly kind: "stringMap"; readonly isVerbatim?: true }
  /** From names to lists of text, as HTTP's headers are. */
  | { readonly kind: "listMap" }
  /** A dictionary of any JSON, such as a driver's configuration. */
  | { readonly kind: "freeForm" }
  /** Any JSON at all. */
  | { readonly kind: "opaque" }
  /** "named" is many, kept in a dictionary by their labels. */
  | { readonly kind: "one" | "many" | "named"; readonly block: Block; readonly most?: number };

/** The blocks around a field, its own included, as they were written. */
export interface Context {
  enclosing(blockName: string): Dictionary<unknown>;
  isWithin(blockName: string): boolean;
}

export interface Traits {
  readonly shape: Shape;
  /** Its name in HCL, where that is not the obvious one; false if it cannot be written there. */
  readonly hclName?: string | false;
  /** In HCL it is its block's label. In a diff, it pairs old blocks with new. */
  readonly isLabel?: boolean;
  readonly isRequired?: boolean;
  /** Gives the written value that stands in when there is none; undefined leaves it null. */
  readonly fallback?: (context: Context) => unknown;
  /** Gives the value, whether one was written or not. It must leave its own result as it is. */
  readonly rewrite?: (context: Context) => unknown;
  /** A block further out whose fields fill this one's gaps. */
  readonly inheritsFrom?: { readonly block: string; readonly field: string };
  readonly zeroMeansUnset?: boolean;
  /** Empty text is a value of its own, and does not mean unset. */
  readonly keepsEmpty?: boolean;
  /** Laid over another list, it adds to that list. */
  readonly accumulates?: boolean;
  readonly replacesTask?: boolean;
  /** Its name in a diff, where that is not its own; false to leave it out. */
  readonly diffName?: string | false;
  /** For blocks with no label: the field that pairs old ones with new in a diff. */
  readonly pairingKey?: string;
  /**
   * What becomes of a value other than zero, if it is not acted on. "refused" is an error. "ignored" is
   * a warning. "server-owned" is dropped, so that a record can be read back and submitted again.
   */
  readonly fate?: "refused" | "ignored" | "server-owned";
  /** The one value that is spared that fate, where it is not zero. */
  readonly harmless?: unknown;
  /** A sentence on why it is refused or ignored. */
  readonly reason?: string;
  /** What Nomad prints for it when it is unset, where that is neither null nor implied by its shape. */
  readonly spelledAs?: unknown;
  /** It is left out of the stored record. */
  readonly isDropped?: boolean;
  /** The feature level that brought it, if not the first. */
  readonly since?: number;
}

export class Field<Written = unknown, Value = unknown> {
  declare readonly types: { written: Written; value: Value };
  readonly traits: Traits;

  constructor(traits: Traits) {
    this.traits = traits;
  }

  /** For a block, `{}` gives one with every default of its own. */
  default(value: Written | ((context: Context) => Written)): Field<Written, NonNullable<Value>> {
    const { kind } = this.traits.shape;
    const settle = (written: unknown): unknown =>
      kind === "duration" && typeof written === "string"
        ? present(parseDuration(written), "defaults parse")
        : written;
    if (typeof value === "function") {
      return this.#with({ fallback: (context) => settle((value as (context: Context) => Written)(context)) });
    }
    const constant = settle(value);
    return this.#with({ fallback: () => constant });
  }

  /** For a block: when unwritten, it is there, with its defaults, only where `applies`. */
  impliedWhen(applies: (context: Context) => boolean): Field<Written, Value> {
    return this.#with({ fallback: (context) => (applies(context) ? {} : undefined) });
  }

  rewritten(rewrite: (context: Context) => Value): Field<Written, Value> {
    return this.#with({ rewrite });
  }

  optional(): Field<Written, Value | null> {
    return this.#with({ fallback: () => undefined });
  }

  required(): Field<Written, Value> {
    return this.#with({ isRequired: true });
  }

  label(): Field<Written, Value> {
    return this.#with({ isLabel: true, isRequired: true });
  }

  hcl(hclName: string | false): Field<Written, Value> {
    return this.#with({ hclName });
  }

  inherits(block: string, field: string): Field<Written, Value> {
    return this.#with({ inheritsFrom: { block, field } });
  }

  zeroMeansUnset(): Field<Written, Value> {
    return this.#with({ zeroMeansUnset: true });
  }

  keepsEmpty(): Field<Written, Value> {
    return this.#with({ keepsEmpty: true });
  }

  accumulates(): Field<Written, Value> {
    return this.#with({ accumulates: true });
  }

  /** A change to it cannot be made to a running task. */
  replacesTask(): Field<Written, Value> {
    return this.#with({ replacesTask: true });
  }

  diffAs(diffName: string | false): Field<Written, Value> {
    return this.#with({ diffName });
  }

  pairedBy(pairingKey: string): Field<Written, Value> {
    return this.#with({ pairingKey });
  }

  /** It is understood, but this version does not act on it: only zero is accepted, also by inheritance. */
  refused(): Field<Written, Value> {
    return this.#with({ fate: "refused" });
  }

  /** It only tunes Nomad's internals: a value earns a warning. */
  ignored(): Field<Written, Value> {
    return this.#with({ fate: "ignored" });
  }

  /** For a refused or ignored field: the value that says what drover does anyway, and so is its default. */
  unless(harmless: Written): Field<Written, Value> {
    return this.#with({ harmless, fallback: () => harmless });
  }

  because(reason: string): Field<Written, Value> {
    return this.#with({ reason });
  }

  /** For a block that only lends its fields to blocks further in. It is judged there, and not stored. */
  onlyInherited(): Field<Written, never> {
    return this.#with({ isDropped: true });
  }

  /** A record leaves it out while it is zero, and so stays just what an older build would have stored. */
  since(since: number): Field<Written, Value | undefined> {
    return this.#with({ since });
  }

  spelledAs(spelledAs: Written): Field<Written, Value> {
    return this.#with({ spelledAs });
  }

  serverOwned(): Field<Written, Value> {
    return this.#with({ fate: "server-owned", hclName: false, diffName: false });
  }

  #with<W, V>(traits: Partial<Traits>): Field<W, V> {
    return new Field({ ...this.traits, ...traits });
  }
}

const field = <W, V = W>(shape: Shape): Field<W, V> => new Field({ shape });

export const string = (): Field<string, string> => field({ kind: "string" });
export const oneOf = <const T extends string>(...choices: T[]): Field<T, T> =>
  field({ kind: "string", choices });
/** Written in any case, and stored in lower case. */
export const anyCaseOf = <const T extends string>(...choices: T[]): Field<T, T> =>
  field({ kind: "string", choices, isCaseless: true });
export const bool = (): Field<boolean, boolean> => field({ kind: "bool" });
export const int = (range: Range = {}): Field<number, number> => field({ kind: "int", ...range });
export const number = <T extends number = number>(range: Range = {}): Field<T, T> =>
  field({ kind: "number", ...range });
/** Written in nanoseconds, or as in "1h30m". Negative only if `min` allows it. */
export const duration = (range: Range = {}): Field<number | string, Duration> =>
  field({ kind: "duration", min: 0, ...range });
export const byteSize = (): Field<number | string, number> => field({ kind: "byteSize" });
export const strings = (how: { isSecret?: true } = {}): Field<readonly string[], readonly string[]> =>
  field({ kind: "strings", ...how });
export const stringMap = (how: { isVerbatim?: true } = {}): Field<Dictionary<string>, Dictionary<string>> =>
  field({ kind: "stringMap", ...how });
export const listMap = (): Field<Dictionary<readonly string[]>, Dictionary<readonly string[]>> =>
  field({ kind: "listMap" });
export const freeForm = (): Field<Dictionary<unknown>, Dictionary<unknown>> => field({ kind: "freeForm" });
export const opaque = (): Field => field({ kind: "opaque" });

export const one = <F extends Fields>(block: Block<F>): Field<WrittenOf<F>, ValueOf<F> | null> =>
  field({ kind: "one", block });
export const many = <F extends Fields>(
  block: Block<F>,
  limit: { readonly most?: number } = {},
): Field<readonly WrittenOf<F>[], readonly ValueOf<F>[]> => field({ kind: "many", block, ...limit });
export const named = <F extends Fields>(
  block: Block<F>,
): Field<Dictionary<WrittenOf<F>>, Dictionary<ValueOf<F>>> => field({ kind: "named", block });

/** A block or attribute of Nomad's that this version lacks. It is refused by name, and never stored. */
export const unsupported = (hclName?: string | false): Field<unknown, never> =>
  new Field({ shape: { kind: "opaque" }, fate: "refused", isDropped: true, hclName });

/** The same, for one whose shape is known, so that `job run -output` can show it. */
export const readButRefused = <W>(shaped: Field<W>): Field<W, never> => shaped.refused().onlyInherited();

/** A field of Nomad's that has no meaning here. It is accepted with a warning, and never stored. */
export const obsolete = (hclName?: string | false): Field<unknown, never> =>
  new Field({ shape: { kind: "opaque" }, fate: "ignored", isDropped: true, hclName });
