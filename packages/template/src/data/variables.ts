// `nomadVar` and its kin, and the types that they give.
import type { Dictionary } from "@drover/base";
import { Fault } from "../errors.js";
import {
  fixed,
  type Functions,
  selfMetered,
  string,
  type TemplateFunction,
  variadic,
} from "../execution/define.js";
import type { Pass, PassContext } from "../pass.js";
import { nanoTime } from "../time/values.js";
import { type Bytes, toBytes } from "../values/bytes.js";
import type { Meter, Work } from "../values/meter.js";
import { sorted } from "../values/order.js";
import {
  List,
  Mapping,
  type MapType,
  Pointer,
  strings,
  Struct,
  uint64,
  type Value,
} from "../values/value.js";
import { partsOf } from "./arguments.js";
import type { Questions, Variable, VariableMetadata } from "./queries.js";
import { record, recordsOf } from "./records.js";

const REGION = String.raw`(?:\.(?<region>[\w-]+))?`;
const PATH = new RegExp(String.raw`^(?<path>[^@]+)(?:@(?<namespace>[\w-]+))?${REGION}$`);
const PREFIX = new RegExp(String.raw`^/?(?<prefix>[^@]*)(?:@(?<namespace>[\w-]+|\*))?${REGION}$`);
const TUPLE = "struct { K string; V string }";
const BYTES_PER_ITEM = 512;

const ITEMS: MapType = { name: "dependency.NomadVarItems", key: "string", zero: item("", "", () => ({})) };

export const variableFunctions: Functions<PassContext> = {
  nomadVar: selfMetered(
    fixed([string], (argument, { pass, meter }) => {
      if (argument === "") return new Pointer(ITEMS.name);
      const [question, place] = locate(argument, pass);
      const variable = pass.ask(
        "nomad.var",
        question,
        `nomad.var.block(${place})`,
        (found) => found !== null,
      );
      return variable
        ? pass.once(`nomad.var(${place})`, () => itemsOf(variable, meter))
        : new Pointer(ITEMS.name);
    }),
  ),
  nomadVarExists: fixed([string], (argument, { pass }) => {
    if (argument === "") return false;
    const [question, place] = locate(argument, pass);
    return !!pass.ask("nomad.var", question, `nomad.var.get(${place})`);
  }),
  nomadVarList: lister(0),
  nomadVarListSafe: lister(1),
};

function locate(argument: Bytes, { surroundings }: Pass): [Questions["nomad.var"], string] {
  const parts = partsOf(argument, PATH, '"path[@namespace[.region]]"');
  const { namespace = surroundings.namespace, region = surroundings.region } = parts;
  const path = (parts.path ?? "").trim().replace(/^\/+|(?<!\/)\/+$/g, "");
  return [{ namespace, region, path }, `${path}@${namespace}.${region}`];
}

/** It waits until there are at least so many. */
function lister(least: number): TemplateFunction<PassContext> {
  const list: TemplateFunction<PassContext> = variadic([], string, (args, { pass, meter }) => {
    if (args.length > 1) throw new Fault("it takes at most one prefix");
    const parts = partsOf(args[0] ?? "", PREFIX, '"[prefix][@namespace[.region]]"');
    const { prefix = "", namespace = pass.surroundings.namespace, region = pass.surroundings.region } = parts;
    const description = `nomad.var.list(${prefix}@${namespace}.${region})`;
    const question = { namespace, region, prefix };
    const found = pass.ask("nomad.var.list", question, description, ({ length }) => length >= least) ?? [];
    return pass.once(description, () => recordsOf("NomadVarMeta", found, meter, metadataOf));
  });
  return selfMetered(list);
}

function fieldsOf(variable: VariableMetadata): Dictionary<Value> {
  return {
    Namespace: toBytes(variable.Namespace),
    Path: toBytes(variable.Path),
    CreateIndex: uint64(BigInt(variable.CreateIndex)),
    ModifyIndex: uint64(BigInt(variable.ModifyIndex)),
    CreateTime: nanoTime(variable.CreateTime),
    ModifyTime: nanoTime(variable.ModifyTime),
  };
}

function metadataOf(variable: VariableMetadata): Pointer {
  return record("NomadVarMeta", fieldsOf(variable), { text: () => toBytes(variable.Path) });
}

/** It prints as its value, but is no string. */
function item(Key: Bytes, Value: Bytes, methods: () => Functions): Struct {
  return new Struct(
    "dependency.NomadVarItem",
    { Key, Value },
    { text: () => Value, json: () => Value, methods },
  );
}

function* itemsOf(variable: Variable, meter: Meter): Work<Pointer> {
  const entries = Object.entries(variable.Items).map(
    ([key, value]) => [toBytes(key), toBytes(value)] as const,
  );
  meter.allocate(entries.reduce((sum, [key, value]) => sum + BYTES_PER_ITEM + key.length + value.length, 0));
  const pairs = yield* sorted(entries, ([key]) => key, meter);
  const Metadata = fixed([], () => metadataOf(variable));
  const lineage = (): Functions => ({ Metadata, Parent: fixed([], () => parent) });
  const methods = (): Functions => ({
    Keys: fixed([], () => strings(pairs.map(([key]) => key))),
    Values: fixed([], () => strings(pairs.map(([, value]) => value))),
    Tuples: fixed(
      [],
      () =>
        new List(
          pairs.map(([K, V]) => meter.made(new Struct(TUPLE, { K, V }))),
          TUPLE,
        ),
    ),
    ItemsMap: fixed([], () => new Mapping(pairs)),
    ...lineage(),
  });
  const Items = new Mapping(
    pairs.map(([key, value]) => [key, item(key, value, lineage)]),
    ITEMS,
    { methods },
  );
  const parent: Pointer = record(
    "NomadVariable",
    { ...fieldsOf(variable), Items },
    { methods: () => ({ Metadata }) },
  );
  return new Pointer(Items);
}
