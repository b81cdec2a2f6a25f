// Formats a command's result, for `-t`. As in Nomad's CLI, it has the language's functions and Sprig's.
import { type Dictionary, isDictionary, lookUp, type World } from "@drover/base";
import { Fault } from "./errors.js";
import { render } from "./render.js";
import type { Surroundings } from "./surroundings.js";
import { LIBRARY_NAMES, SPRIG_PREFIX } from "./syntax/names.js";
import { parseTemplate } from "./syntax/parser.js";
import { toBytes } from "./values/bytes.js";
import { readDecimal } from "./values/numerals.js";
import { DICT, List, Mapping, STRING_MAP, type Value } from "./values/value.js";

export type Presenter = (record: unknown) => Promise<string>;

/** A mistake in the template is thrown here, before the command has done anything. */
export function presenterOf(
  text: string,
  world: Pick<World, "clock" | "random">,
  env: Dictionary<string | undefined>,
): Presenter {
  const functions = [...LIBRARY_NAMES].filter((name) => name.startsWith(SPRIG_PREFIX));
  const template = parseTemplate(text, { functions });
  const nothing = (): never => {
    throw new Fault("there is nothing to ask here");
  };
  const surroundings: Surroundings = {
    ...world,
    namespace: "",
    region: "",
    errorOnMissingKey: false,
    denylist: [],
    env: (name) => lookUp(env, name),
    lookUp: nothing,
    file: nothing,
    writeToFile: nothing,
    plugin: nothing,
    sockaddr: nothing,
  };
  return async (record) => {
    const { output } = await render(template, surroundings, new AbortController().signal, valueOf(record));
    return Buffer.from(output).toString();
  };
}

/**
 * The nearest to the types of Nomad's records that JSON shows. Whole numbers are ints, so that they compare with a
 * template's and print in full, and a key that is missing from a map of strings, such as `Meta`, gives "".
 */
function valueOf(json: unknown): Value {
  if (Array.isArray(json)) return new List(json.map(valueOf));
  if (isDictionary(json)) {
    const entries = Object.entries(json).map(([key, one]) => [toBytes(key), valueOf(one)] as const);
    return new Mapping(entries, entries.every(([, one]) => typeof one === "string") ? STRING_MAP : DICT);
  }
  // By its digits: the float that is nearest to a time in nanoseconds has others.
  if (typeof json === "number") return readDecimal(String(json)) ?? json;
  return typeof json === "string" ? toBytes(json) : typeof json === "boolean" ? json : null;
}
