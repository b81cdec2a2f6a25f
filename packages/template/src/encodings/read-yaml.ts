// Reads the first document of a YAML text. A library gives its structure; the types are as Nomad has them.
import type * as Yaml from "yaml";
import { Fault, LimitFault } from "../errors.js";
import { inUnits, MAX_YAML_BYTES } from "../limits.js";
import { type Bytes, toBytes, toText } from "../values/bytes.js";
import { deeper, type Meter, waitFor, type Work } from "../values/meter.js";
import { ANY, integerOf, List, Mapping, type MapType, Typed, typeOf, type Value } from "../values/value.js";
import { meaningOf } from "./yaml-scalars.js";

const YAML_MAP: MapType = { name: `map[${ANY}]${ANY}`, key: ANY, zero: null };
const TAG_PREFIX = "tag:yaml.org,2002:";
const TAGGED_TYPES = new Map(Object.entries({ int: "int", float: "float64", bool: "bool", null: "<nil>" }));
const STEPS_PER_TOKEN = 10;

export function* readYaml(text: Bytes, meter: Meter): Work<Value> {
  if (text.length > MAX_YAML_BYTES)
    throw new LimitFault(`YAML can be at most ${inUnits(MAX_YAML_BYTES)} long`);
  const yaml = yield* waitFor(import("yaml"));
  const [parser, tokens]: [Yaml.Parser, Yaml.CST.Token[]] = [new yaml.Parser(), []];
  const isWhole = (): boolean => ["document", "error"].includes(tokens.at(-1)?.type ?? "");
  for (const lexeme of new yaml.Lexer().lex(toText(text))) {
    tokens.push(...parser.next(lexeme));
    deeper(parser.stack.length - 3);
    if (meter.tick(STEPS_PER_TOKEN)) yield;
    if (isWhole()) break;
  }
  if (!isWhole()) tokens.push(...parser.end());
  const document = composed(yaml, tokens);
  return yield* new Converter(yaml, meter).value(document?.contents, 0);
}

type Place = number | readonly number[] | { readonly offset: number };

/** Left alone, the composer gathers every mistake, which takes far longer than sound text does, and quotes each. */
function composed(yaml: typeof Yaml, tokens: readonly Yaml.CST.Token[]): Yaml.Document.Parsed | undefined {
  let first: number | undefined;
  const onError = (place: Place, _code?: string, _message?: string, isWarning = false): void => {
    if (isWarning) return;
    first ??= typeof place === "number" ? place : "offset" in place ? place.offset : place[0];
    throw new Fault(`the text is not valid YAML at character ${first ?? 0}`);
  };
  const composer = new yaml.Composer({ schema: "failsafe", uniqueKeys: false });
  Object.assign(composer, { onError });
  const [document] = composer.compose(tokens, true);
  for (const { pos } of document?.errors ?? []) onError(pos);
  return document;
}

class Converter {
  readonly #yaml: typeof Yaml;
  readonly #meter: Meter;
  readonly #anchors = new Map<string, unknown>();

  constructor(yaml: typeof Yaml, meter: Meter) {
    this.#yaml = yaml;
    this.#meter = meter;
  }

  /** An alias gives a copy, which is counted like any other value. */
  *value(node: unknown, depth: number): Work<Value> {
    const { isAlias, isNode, isScalar, isSeq } = this.#yaml;
    if (this.#meter.tick(2)) yield;
    if (!isNode(node)) return null;
    if (isAlias(node)) {
      if (!this.#anchors.has(node.source)) throw new Fault("the YAML has an alias with no anchor");
      return yield* this.value(this.#anchors.get(node.source), deeper(depth));
    }
    if (node.anchor) this.#anchors.set(node.anchor, node);
    if (isScalar(node)) return this.#meter.made(scalarOf(node));
    if (!isSeq(node)) return yield* this.#map(node, deeper(depth));
    const items: Value[] = [];
    for (const item of node.items) items.push(yield* this.value(item, deeper(depth)));
    return this.#meter.made(new List(items));
  }

  *#map({ items }: Yaml.YAMLMap, depth: number): Work<Mapping> {
    const map = this.#meter.made(new Mapping([], YAML_MAP));
    for (const pair of items) {
      const [key, value] = [yield* this.value(pair.key, depth), yield* this.value(pair.value, depth)];
      if (key instanceof Typed) throw new Fault(`a key in YAML cannot be ${key.type}`);
      if (key === "<<" && this.#yaml.isScalar(pair.key) && pair.key.type === "PLAIN") this.#merge(map, value);
      else this.#meter.put(map, key, value);
    }
    return map;
  }

  /** Of several maps, the first wins. */
  #merge(into: Mapping, merged: Value): void {
    for (const source of merged instanceof List ? merged.items.toReversed() : [merged]) {
      if (!(source instanceof Mapping)) throw new Fault('in YAML, "<<" takes a map or a list of maps');
      for (const [key, value] of source.entries) this.#meter.put(into, key, value);
    }
  }
}

function scalarOf({ source = "", type, tag }: Yaml.Scalar): Value {
  const wanted = tag?.startsWith(TAG_PREFIX) ? tag.slice(TAG_PREFIX.length) : "";
  if (wanted === "binary") return toBytes(Buffer.from(source, "base64"));
  const wantedType = TAGGED_TYPES.get(wanted);
  const meaning = wantedType || (type === "PLAIN" && !tag) ? meaningOf(source) : undefined;
  const value = meaning === undefined ? toBytes(source) : meaning;
  if (wanted === "float" && integerOf(value) !== undefined) return Number(integerOf(value));
  if (wantedType && wantedType !== typeOf(value))
    throw new Fault(`a value in the YAML is not the !!${wanted} it claims`);
  return value;
}
