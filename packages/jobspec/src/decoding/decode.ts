// The one way from an HCL block to a record as written. The schema gives every name and shape, so a new
// field needs nothing here. Ranges, defaults and rules are left to the model.
import { type Dictionary, groupBy, quote } from "@drover/base";
import { type Attribute, didYouMean, Problems, type Scope, type ScopedBlock, type Span } from "@drover/hcl";
import { type Block, describeFate, type FieldEntry, isZero, type Parsed, type Written } from "@drover/model";
import { type Contents, contentsOf, joined } from "./contents.js";
import { describeWarning } from "./judge.js";
import { type Place, placeAt, type Placed, placedList, placedRecord } from "./place.js";
import { readAttribute, type Readers, readers, readFreeForm, readTextMap, weakReaders } from "./values.js";

/** How HCL spells a block differently from its record. */
export interface Quirk {
  /** The names that `rewrite` takes care of, for suggestions. */
  readonly shorthands?: readonly string[];
  rewrite?(contents: Contents, warn: (span: Span, message: string) => void): Contents;
  /** Which of the lists that share this block's name an item joins. */
  listFor?(item: Dictionary<unknown>): string;
  /** The field that an item fills by itself. If an earlier one has, it joins the list. */
  fieldFor?(item: Dictionary<unknown>): string | undefined;
}

export interface Dialect {
  /** HCL1's rules: names match in any case, repeats add up, and a label is a block inside its block. */
  readonly isLegacy?: boolean;
  /** What HCL1 meant in a job: names keep their case, a block comes once, and `true` as text is "1". */
  readonly isLegacyJob?: boolean;
  readonly quirks?: ReadonlyMap<Block, Quirk>;
  /** If there are mistakes, those that this finds in the rest are listed with them. */
  readonly judgedBy?: (written: unknown) => Parsed<unknown>;
}

export interface Decoded<B extends Block> {
  readonly written: Written<B>;
  readonly place: Place;
  readonly warnings: readonly string[];
}

/** Throws one error that lists every mistake. */
export function decode<B extends Block>(schema: B, block: ScopedBlock, dialect: Dialect): Decoded<B> {
  const decoder = new Decoder(dialect);
  const { value, place } = decoder.record(schema, block);
  // What seems to be missing may only be misspelt, so only what was written is judged.
  for (const { path, message } of decoder.problems.areAny ? (dialect.judgedBy?.(value).problems ?? []) : []) {
    const written = placeAt(place, path);
    if (written) decoder.problems.add(written.span, message);
  }
  decoder.problems.throwIfAny();
  return { written: value as Written<B>, place, warnings: [...decoder.warnings] };
}

type Fields = Map<string, Placed>;

class Decoder {
  readonly problems = new Problems();
  readonly warnings = new Set<string>();
  readonly #dialect: Dialect;
  readonly #readers: Readers;

  constructor(dialect: Dialect) {
    this.#dialect = dialect;
    this.#readers = dialect.isLegacyJob ? weakReaders : readers;
  }

  record(schema: Block, scoped: ScopedBlock): Placed<Dictionary<unknown>> {
    this.#expectLabels(scoped, schema.labelKey === undefined ? 0 : 1);
    const written = contentsOf(scoped, this.problems);
    const quirk = this.#dialect.quirks?.get(schema);
    const { span, scope, label, attributes, blocks } =
      quirk?.rewrite?.(written, (at, message) => this.#warn(at, message)) ?? written;

    const fields: Fields = new Map();
    if (label && schema.labelKey !== undefined) {
      const name = { name: schema.labelKey, value: label, span: label.span };
      const placed = readAttribute(name, scope, readers.string, this.problems);
      if (placed) fields.set(schema.labelKey, placed);
    }
    for (const attribute of attributes) {
      const entry = this.#entryNamed(schema, attribute.name, attribute.span);
      if (entry) this.#setAttribute(fields, entry, attribute, scope);
    }
    const entryOf = ({ block }: ScopedBlock): FieldEntry | undefined =>
      this.#entryNamed(schema, block.type, block.span);
    for (const [entry, [first, ...rest]] of groupBy(blocks, entryOf)) {
      if (entry && first) this.#setBlocks(fields, entry, first, rest);
    }
    return placedRecord(span, fields);
  }

  #entryNamed(schema: Block, name: string, span: Span): FieldEntry | undefined {
    const wanted = this.#dialect.isLegacy && !this.#dialect.isLegacyJob ? name.toLowerCase() : name;
    const entry = schema.entries.find(({ hclName, isLabel }) => hclName === wanted && !isLabel);
    if (entry) return entry;
    const names = schema.entries.flatMap(({ hclName, isLabel }) => (hclName && !isLabel ? hclName : []));
    const hint = didYouMean(name, [...names, ...(this.#dialect.quirks?.get(schema)?.shorthands ?? [])]);
    this.problems.add(span, `There is no ${quote(name)} in ${schema.name}.`, hint);
    return undefined;
  }

  #setAttribute(fields: Fields, entry: FieldEntry, attribute: Attribute, scope: Scope): void {
    const { key, shape } = entry;
    const { name, span } = attribute;
    const read = "block" in shape ? readers.opaque : this.#readers[shape.kind];
    const placed = readAttribute(attribute, scope, read, this.problems);
    if (!placed || ("block" in shape && isZero(placed.value))) return;
    if ("block" in shape) return this.problems.add(span, `${name} is a block: write ${name} { ... }.`);
    if (shape.kind === "opaque") this.#noteFate(entry, span, isZero(placed.value));
    const earlier = shape.kind === "strings" && (fields.get(key)?.value as unknown[] | undefined);
    fields.set(key, earlier ? { ...placed, value: earlier.concat(placed.value) } : placed);
  }

  #setBlocks(fields: Fields, entry: FieldEntry, first: ScopedBlock, rest: readonly ScopedBlock[]): void {
    const { key, shape } = entry;
    const { type, span } = first.block;
    const all = [first, ...rest];
    if (shape.kind === "many") return this.#setLists(fields, key, shape.block, all);
    if (shape.kind === "named") return void fields.set(key, this.#byLabel(shape.block, first, rest));
    if (shape.kind === "opaque") {
      for (const { block } of all) this.#noteFate(entry, block.span, false);
      return;
    }
    if (
      shape.kind !== "one" &&
      shape.kind !== "stringMap" &&
      shape.kind !== "listMap" &&
      shape.kind !== "freeForm"
    )
      return this.problems.add(span, `${type} is an attribute: write ${type} = ...`);

    const repeat = fields.has(key) ? first : rest[0];
    const { isLegacy, isLegacyJob } = this.#dialect;
    if (repeat && (!isLegacy || (isLegacyJob && shape.kind === "one")))
      return this.problems.add(repeat.block.span, `There can be only one ${type} here.`);
    const whole = joined(first, rest);
    if (shape.kind === "one") return void fields.set(key, this.record(shape.block, whole));
    this.#expectLabels(whole, 0);
    const { problems } = this;
    fields.set(
      key,
      shape.kind === "freeForm"
        ? readFreeForm(whole, problems)
        : readTextMap(this.#readers[shape.kind === "listMap" ? "texts" : "string"], whole, problems),
    );
  }

  #setLists(fields: Fields, key: string, schema: Block, blocks: readonly ScopedBlock[]): void {
    const quirk = this.#dialect.quirks?.get(schema);
    const items: Placed<Dictionary<unknown>>[] = [];
    for (const item of this.#records(schema, blocks)) {
      const own = quirk?.fieldFor?.(item.value);
      if (own === undefined || fields.has(own)) items.push(item);
      else fields.set(own, item);
    }
    for (const [list, members] of groupBy(items, ({ value }) => quirk?.listFor?.(value) ?? key)) {
      if (members[0]) fields.set(list, placedList(members[0].place.span, members));
    }
  }

  #byLabel(schema: Block, first: ScopedBlock, rest: readonly ScopedBlock[]): Placed {
    const items: Fields = new Map();
    for (const item of this.#records(schema, [first, ...rest])) {
      const label = (item.value[schema.labelKey ?? ""] ?? "") as string;
      if (items.has(label))
        this.problems.add(item.place.span, `There is more than one ${schema.name} named ${quote(label)}.`);
      items.set(label, item);
    }
    return placedRecord(first.block.span, items);
  }

  #records(schema: Block, blocks: readonly ScopedBlock[]): Placed<Dictionary<unknown>>[] {
    const hasNestedLabels = this.#dialect.isLegacy && schema.labelKey !== undefined;
    return (hasNestedLabels ? blocks.flatMap(liftLabels) : blocks).map((item) => this.record(schema, item));
  }

  /** A field whose shape the schema does not know cannot be decoded, so its fate is settled here. */
  #noteFate(entry: FieldEntry, span: Span, saysNothing: boolean): void {
    if (entry.fate === "ignored") this.#warn(span, describeFate(entry));
    else if (entry.fate === "refused" && !saysNothing) this.problems.add(span, describeFate(entry));
  }

  #expectLabels({ block: { type, labels, span } }: ScopedBlock, count: 0 | 1): void {
    if (labels.length === count) return;
    const rule = count === 0 ? `takes no name: write ${type}` : `takes one name: write ${type} "NAME"`;
    this.problems.add(span, `${type} ${rule} { ... }.`);
  }

  #warn(span: Span, message: string): void {
    this.warnings.add(describeWarning(span, message));
  }
}

/** From `plugin { a { ... } }` to `plugin "a" { ... }`. */
export function liftLabels(scoped: ScopedBlock): ScopedBlock[] {
  const { type, labels, body } = scoped.block;
  if (labels.length > 0 || body.attributes.length > 0 || body.blocks.length === 0) return [scoped];
  return body.blocks.map((inner) => ({ ...scoped, block: { ...inner, type, labels: [inner.type] } }));
}
