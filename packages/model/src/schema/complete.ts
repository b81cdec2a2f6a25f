// From a record as written to the record that is stored: inheritance first, then defaults.
import { type Dictionary, mapValues, present } from "@drover/base";
import type { Block, FieldEntry, Infer, Written } from "./block.js";
import type { Context } from "./field.js";
import { overlay } from "./overlay.js";
import { isZero, zeroOf } from "./values.js";

type Row = Dictionary<unknown>;

class Nesting implements Context {
  readonly #name: string;
  readonly #written: Row;
  readonly #outer: Nesting | undefined;

  constructor(name: string, written: Row, outer: Nesting | undefined) {
    this.#name = name;
    this.#written = written;
    this.#outer = outer;
  }

  enclosing(blockName: string): Row {
    return blockName === this.#name
      ? this.#written
      : present(this.#outer, "defaults look only outwards").enclosing(blockName);
  }

  isWithin(blockName: string): boolean {
    return blockName === this.#name || (this.#outer?.isWithin(blockName) ?? false);
  }
}

/**
 * Takes a record that has been read: durations are numbers by now. Completing twice changes nothing.
 * `around` has the blocks that its defaults look to, by name, from the innermost out.
 */
export function complete<B extends Block>(
  block: B,
  written: Written<B>,
  around: Dictionary<Row> = {},
): Infer<B> {
  const outer = Object.entries(around).reduceRight<Nesting | undefined>(
    (further, [name, row]) => new Nesting(name, row, further),
    undefined,
  );
  return completeBlock(block, written, outer) as Infer<B>;
}

function completeBlock(block: Block, written: Row, outer: Nesting | undefined): Row {
  const nesting = new Nesting(block.name, written, outer);
  const record = { ...block.blank };
  for (const entry of block.stored) {
    const value = completeField(entry, written, nesting);
    if (entry.since === undefined || !isZero(value)) record[entry.key] = value;
  }
  return record;
}

function completeField(entry: FieldEntry, written: Row, nesting: Nesting): unknown {
  const { shape, fallback, inheritsFrom, rewrite } = entry;
  if (rewrite) return rewrite(nesting);
  let value = entry.fate === "server-owned" ? undefined : setValue(entry, written[entry.key]);
  if (inheritsFrom && shape.kind === "one") {
    const inherited = setValue(entry, nesting.enclosing(inheritsFrom.block)[inheritsFrom.field]);
    if (inherited !== undefined) value = overlay(shape.block, inherited as Row, (value ?? {}) as Row);
  }
  value ??= fallback?.(nesting);
  if (value === undefined) return fallback ? null : zeroOf(shape);
  if (shape.kind === "one") return completeBlock(shape.block, value as Row, nesting);
  if (shape.kind === "many") return (value as Row[]).map((item) => completeBlock(shape.block, item, nesting));
  if (shape.kind === "named")
    return mapValues(value as Dictionary<Row>, (item) => completeBlock(shape.block, item, nesting));
  return value;
}

/** The written value, or undefined if it counts as unset. */
function setValue({ shape, zeroMeansUnset, keepsEmpty }: FieldEntry, value: unknown): unknown {
  if (value === null || value === undefined || (value === "" && !keepsEmpty)) return undefined;
  if (!zeroMeansUnset) return value;
  const blank =
    shape.kind === "one"
      ? !isZero(value) && Object.values(value).every(isZero) && isFull(shape.block, value as Row)
      : isZero(value);
  return blank ? undefined : value;
}

/** Go prints a block that is not there as one with every number 0; a person writes only some. */
function isFull(block: Block, written: Row): boolean {
  return block.entries.every(({ key, shape }) => shape.kind === "string" || written[key] !== undefined);
}

/** A written record as Nomad prints one: unset fields are null, or zero where the two mean the same. */
export function spellOut<B extends Block>(block: B, written: Written<B>): Written<B> {
  const spell = ({ key, shape, fallback, fate, spelledAs }: FieldEntry): unknown => {
    const value = (written as Row)[key];
    if (value === null || value === undefined) {
      if (spelledAs !== undefined) return spelledAs;
      const zero = zeroOf(shape);
      return fallback || fate === "server-owned" || typeof zero === "object" ? null : zero;
    }
    if (shape.kind === "one") return spellOut(shape.block, value as Row);
    if (shape.kind === "named")
      return mapValues(value as Dictionary<Row>, (item) => spellOut(shape.block, item));
    return shape.kind === "many" ? (value as Row[]).map((item) => spellOut(shape.block, item)) : value;
  };
  // An older server would refuse a field of a later level, even an empty one.
  const shown = block.entries.filter(({ key, since }) => !since || !isZero((written as Row)[key]));
  return Object.fromEntries(shown.map((entry) => [entry.key, spell(entry)])) as Written<B>;
}

/** A record without the fields that say nothing. The text of users' maps and lists is left alone. */
export function tersely<B extends Block>(block: B, record: Infer<B>): Written<B> {
  const fields = block.stored.flatMap(({ key, shape }): [string, unknown][] => {
    const value = (record as Row)[key];
    if (isZero(value)) return [];
    if (shape.kind === "one") return [[key, tersely(shape.block, value as Row)]];
    return [
      [key, shape.kind === "many" ? (value as Row[]).map((item) => tersely(shape.block, item)) : value],
    ];
  });
  return Object.fromEntries(fields) as Written<B>;
}
