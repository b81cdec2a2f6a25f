import type { Field, Traits } from "./field.js";
import type { Problem } from "./problem.js";

export type Fields = Readonly<Record<string, Field>>;

export type WrittenOf<F extends Fields> = { readonly [K in keyof F]?: F[K]["types"]["written"] | null };
export type ValueOf<F extends Fields> = {
  readonly [K in keyof F as [F[K]["types"]["value"]] extends [never] ? never : K]: F[K]["types"]["value"];
};

/** A block's record as it is stored. */
export type Infer<B extends Block> = ValueOf<B["fields"]>;
/** A block's record as users write it. */
export type Written<B extends Block> = WrittenOf<B["fields"]>;

/** Yields what is wrong with a record whose fields are each valid. A problem's path starts at the record. */
export type Rule<Value> = (value: Value) => Iterable<string | Problem>;

export interface FieldEntry extends Traits {
  readonly key: string;
  readonly hclName: string | false;
}

/** Gives all entries one layout in memory, which makes a walk over them several times quicker. */
const UNSET_TRAITS: Record<keyof Traits, undefined> = {
  shape: undefined,
  hclName: undefined,
  isLabel: undefined,
  isRequired: undefined,
  fallback: undefined,
  rewrite: undefined,
  inheritsFrom: undefined,
  zeroMeansUnset: undefined,
  keepsEmpty: undefined,
  accumulates: undefined,
  replacesTask: undefined,
  diffName: undefined,
  pairingKey: undefined,
  fate: undefined,
  harmless: undefined,
  reason: undefined,
  spelledAs: undefined,
  isDropped: undefined,
  since: undefined,
};

export class Block<F extends Fields = Fields> {
  /** As in HCL. */
  readonly name: string;
  readonly fields: F;
  readonly entries: readonly FieldEntry[];
  /** Those that a record keeps. */
  readonly stored: readonly FieldEntry[];
  /** Those of which more can be wrong than their type. */
  readonly judged: readonly FieldEntry[];
  /** Those that came after the first feature level, or hold one that did. */
  readonly recent: readonly FieldEntry[];
  /** A record with each stored field undefined. V8 keeps copies of it compact, unlike one built key by key. */
  readonly blank: Readonly<Record<string, unknown>>;
  readonly labelKey: string | undefined;
  readonly rules: readonly Rule<never>[];

  constructor(name: string, fields: F, rules: readonly Rule<never>[] = []) {
    this.name = name;
    this.fields = fields;
    this.rules = rules;
    this.entries = Object.entries(fields).map(([key, { traits }]) => ({
      key,
      ...UNSET_TRAITS,
      ...traits,
      hclName: traits.hclName ?? ("block" in traits.shape ? traits.shape.block.name : snakeCase(key)),
    }));
    this.stored = this.entries.filter(({ isDropped }) => !isDropped);
    this.judged = this.entries.filter(
      ({ isRequired, fate, shape }) =>
        isRequired || fate === "refused" || fate === "ignored" || "block" in shape,
    );
    this.blank = Object.fromEntries(
      this.stored.flatMap(({ key, since }) => (since ? [] : [[key, undefined]])),
    );
    this.recent = this.stored.filter(
      ({ since, shape }) => since !== undefined || ("block" in shape && shape.block.recent.length > 0),
    );
    this.labelKey = this.entries.find((entry) => entry.isLabel)?.key;
  }

  check(...rules: Rule<ValueOf<F>>[]): Block<F> {
    return new Block(this.name, this.fields, [...this.rules, ...rules]);
  }
}

export function block<F extends Fields>(name: string, fields: F): Block<F> {
  return new Block(name, fields);
}

function snakeCase(key: string): string {
  return key.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, "_").toLowerCase();
}
