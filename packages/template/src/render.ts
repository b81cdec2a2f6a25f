import { lookUp, once } from "@drover/base";
import type { Query } from "./data/queries.js";
import { Fault } from "./errors.js";
import type { TemplateFunction } from "./execution/define.js";
import { Interpreter } from "./execution/interpreter.js";
import { runPolitely } from "./execution/run.js";
import { Pass, type PassContext } from "./pass.js";
import type { Surroundings } from "./surroundings.js";
import { BUILT_IN_NAMES, SPRIG_PREFIX } from "./syntax/names.js";
import type { Template } from "./syntax/tree.js";
import { toBuffer } from "./values/bytes.js";
import { Meter } from "./values/meter.js";
import type { Value } from "./values/value.js";

export interface Rendering {
  /** Not to be written while anything is missing. */
  readonly output: Uint8Array;
  /** Every query that this pass made, once. When the answer to one changes, it is time for another pass. */
  readonly used: readonly Query[];
  /** Those of them that it waits for: they have no answer yet, or ask for something that does not exist. */
  readonly missing: readonly Query[];
}

const loadCommon = once(() => import("./functions/library.js"));
const loadSprig = once(() => import("./sprig/library.js"));

/** `render` loads the functions when it first needs them. A simulation does so ahead, since that takes real time. */
export async function loadFunctions(): Promise<void> {
  await Promise.all([loadCommon(), loadSprig()]);
}

/**
 * Makes one pass over a template. It rejects with a `TemplateError`, as Nomad does even while data is missing, or with
 * the signal's reason.
 */
export async function render(
  template: Template,
  surroundings: Surroundings,
  signal: AbortSignal,
  dot?: Value,
): Promise<Rendering> {
  const names = [...template.functions];
  const { library } = await loadCommon();
  const sprig = names.some((name) => name.startsWith(SPRIG_PREFIX)) ? (await loadSprig()).library : undefined;
  const denied = new Set(names.filter((name) => isDenied(name, surroundings.denylist)));
  const functionNamed = (name: string): TemplateFunction<PassContext> => {
    if (denied.has(name)) throw new Fault("function is disabled");
    const found = lookUp(library, name) ?? lookUp(sprig, name);
    if (!found) throw new Fault("function not defined");
    return found;
  };
  const meter = new Meter();
  const pass = new Pass(surroundings, meter);
  const { errorOnMissingKey, clock } = surroundings;
  const interpreter = new Interpreter<PassContext>({ template, functionNamed, errorOnMissingKey }, meter, {
    pass,
  });
  const output = toBuffer(await runPolitely(interpreter.run(dot), clock, signal));
  return { output, used: [...pass.used.values()], missing: [...pass.missing.values()] };
}

function isDenied(name: string, denylist: readonly string[]): boolean {
  const matches = (pattern: string): boolean =>
    new RegExp(`^${pattern.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*")}$`).test(name);
  return !BUILT_IN_NAMES.has(name) && denylist.some(matches);
}
