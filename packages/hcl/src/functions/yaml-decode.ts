// `yamldecode`. A library gives the structure; what a plain word means is as Nomad has it.
import { quote } from "@drover/base";
import type * as Yaml from "yaml";
import type { HclFunction } from "../evaluation/scope.js";
import { FatalFault, Fault } from "../fault.js";
import { MAX_DEPTH, MAX_YAML_CHARACTERS } from "../limits.js";
import { asString } from "../values/coerce.js";
import { Rational } from "../values/rational.js";
import { Mapping, object, Sequence, tuple, type Value } from "../values/value.js";
import { fixed } from "./define.js";
import { loadLibrary } from "./library-loader.js";

const STANDARD_TAG = /^tag:yaml\.org,2002:(str|binary|int|float|bool|null|timestamp|map|seq)$/;
const TIMESTAMP = /^(\d{4}-\d\d-\d\d)(?:[Tt ](\d\d:\d\d:\d\d)(?:\.\d+)?(Z|[+-]\d\d:\d\d)?)?$/;

export function yamlDecoder(): HclFunction {
  let characters = 0;
  return fixed([asString], (text) => {
    if ((characters += text.length) > MAX_YAML_CHARACTERS)
      throw new FatalFault(`A file can decode at most ${MAX_YAML_CHARACTERS >> 20} MiB of YAML.`);
    const yaml = loadLibrary("yaml") as typeof Yaml;
    return valueOf(yaml, onlyDocument(yaml, text).contents, new Map());
  });
}

function onlyDocument(yaml: typeof Yaml, text: string): Yaml.Document.Parsed {
  const [parser, tokens]: [Yaml.Parser, Yaml.CST.Token[]] = [new yaml.Parser(), []];
  for (const lexeme of new yaml.Lexer().lex(text)) {
    tokens.push(...parser.next(lexeme));
    if (parser.stack.length > MAX_DEPTH)
      throw new FatalFault(`The YAML nests deeper than the limit of ${MAX_DEPTH} levels.`);
  }
  const composer = new yaml.Composer({ schema: "failsafe", uniqueKeys: false });
  const [document, second] = composer.compose([...tokens, ...parser.end()]);
  if (!document || second) throw new Fault("The YAML must have exactly one document.");
  const [error] = document.errors;
  if (!error) return document;
  throw new Fault(`On line ${text.slice(0, error.pos[0]).split("\n").length} of the YAML: ${error.message}.`);
}

/** An anchor is known once its value is whole, so nothing can hold itself. */
function valueOf(yaml: typeof Yaml, node: unknown, anchors: Map<string, Value>): Value {
  if (!yaml.isNode(node)) return null;
  if (yaml.isAlias(node)) {
    if (!anchors.has(node.source))
      throw new Fault(`The YAML has no anchor ${quote(node.source)} before its use.`);
    return anchors.get(node.source) ?? null;
  }
  if (node.tag && !STANDARD_TAG.test(node.tag))
    throw new Fault(`The tag ${quote(node.tag)} is not supported.`);
  const inner = (item: unknown): Value => valueOf(yaml, item, anchors);
  const value = yaml.isScalar(node)
    ? scalarOf(node)
    : yaml.isSeq(node)
      ? tuple(node.items.map(inner))
      : mappingOf(node.items.map((pair) => [inner(pair.key), inner(pair.value)]));
  if (node.anchor) anchors.set(node.anchor, value);
  return value;
}

function mappingOf(pairs: readonly (readonly [Value, Value])[]): Mapping {
  const merged = new Set<Value>();
  return object(
    pairs.flatMap(([key, value]): (readonly [string, Value])[] => {
      if (key === null || key instanceof Sequence || key instanceof Mapping)
        throw new Fault("A key in YAML must be text.");
      if (key !== "<<") return [[String(key), value]];
      if (!(value instanceof Mapping)) throw new Fault('In YAML, "<<" takes a map.');
      return merged.has(value) || !merged.add(value) ? [] : [...value.entries];
    }),
  );
}

function scalarOf({ source: text = "", type, tag }: Yaml.Scalar): Value {
  if (type !== "PLAIN" || tag?.endsWith(":str") || tag?.endsWith(":binary")) return text;
  if (/^(~|null|Null|NULL|)$/.test(text)) return null;
  if (/^(y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/.test(text)) return true;
  if (/^(n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/.test(text)) return false;
  if (/^0(x[\da-fA-F]+|o[0-7]+)$/.test(text)) return new Rational(BigInt(text));
  if (/^[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?$/.test(text)) return Rational.parse(text) ?? text;
  const [, day, time = "00:00:00", zone = "Z"] = TIMESTAMP.exec(text) ?? [];
  const instant = `${day}T${time}${zone}`;
  return day && !Number.isNaN(Date.parse(instant)) ? instant : text;
}
