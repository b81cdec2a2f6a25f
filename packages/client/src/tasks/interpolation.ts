// The `${...}` that a job leaves for the node to fill in.
import { closest, type Dictionary, isDictionary, mapValues, quote } from "@drover/base";
import { TaskConfigError } from "../drivers/driver.js";

export type Variables = ReadonlyMap<string, string>;

const MOST_FILLED_IN = 2 << 20;

/** Counts what references stand for. Those that build on each other could otherwise fill the agent's memory. */
function meter(): (value: string) => string {
  let total = 0;
  return (value) => {
    if ((total += value.length) <= MOST_FILLED_IN) return value;
    throw new TaskConfigError(
      `The task's \${...} references stand for more than ${MOST_FILLED_IN >> 20} MiB of text.`,
    );
  };
}

/** For `env`, `meta` and `user`, where a reference to an unknown variable stays as it is. All its uses share one limit. */
export function interpolator(): (text: string, valueOf: (name: string) => string | undefined) => string {
  const counted = meter();
  return (text, valueOf) =>
    text.replaceAll(/\$\{([\w.-]+)\}/g, (whole, name: string) => counted(valueOf(name) ?? whole));
}

/** `$${`, `${name}` or `${env["name"]}`. */
const IN_CONFIG = /\$\$\{|\$\{\s*(?:([a-z_][\w.-]*)|env\["([^"${}]*)"\])\s*\}/gi;

/** In a driver's `config`, keys included, an unknown variable is an error, and `$${` stands for `${`. */
export function interpolateConfig(config: Dictionary<unknown>, variables: Variables): Dictionary<unknown> {
  const counted = meter();
  const fillText = (text: string): string =>
    text.replaceAll(IN_CONFIG, (_, bare: string | undefined, indexed: string | undefined) => {
      const name = bare ?? indexed;
      return name === undefined ? "${" : counted(variables.get(name) ?? refuse(name, variables));
    });
  const fill = (value: unknown): unknown => {
    if (typeof value === "string") return fillText(value);
    if (Array.isArray(value)) return value.map(fill);
    if (!isDictionary(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [fillText(key), fill(item)]));
  };
  return mapValues(config, fill);
}

function refuse(name: string, variables: Variables): never {
  const guess = closest(name, variables.keys());
  const advice = guess
    ? `Did you mean ${quote(guess)}?`
    : "For a shell's own variable, leave out the braces.";
  throw new TaskConfigError(`There is no variable named ${quote(name)}. ${advice}`);
}
