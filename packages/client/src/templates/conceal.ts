import { type Dictionary, lookUp, mapValues } from "@drover/base";
import type { Task } from "@drover/model";
import type { Happening } from "../tasks/events.js";

/** A shorter one is no secret, and would be found in every message. */
const SHORTEST_SECRET = 4;
/** `${NAME` or `${env["NAME`, in JSON. */
const REFERENCE = /\$\{\s*(?:env\[\\")?([\w./-]+)/g;

/** Those of `values` that show in a text, longest first. */
export function secretsIn(text: string, values: readonly string[]): string[] {
  // A path loses the slashes and space around it.
  const cores = values.map((value) => value.trim().split("/").filter(Boolean).join("/"));
  return cores
    .filter((core) => core.length >= SHORTEST_SECRET && text.includes(core))
    .sort((a, b) => b.length - a.length);
}

export function redacted(text: string, secrets: readonly string[]): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text);
}

/** Puts `${NAME}` back in place of each value that the task's settings take from `variables`. */
export function concealed(happening: Happening, task: Task, variables: Dictionary<string>): Happening {
  if (Object.keys(variables).length === 0) return happening;
  const names = Array.from(
    JSON.stringify({ ...task, Templates: [] }).matchAll(REFERENCE),
    ([, name = ""]) => name,
  );
  const secrets = [...new Set(names)]
    .map((name) => ({ name, value: lookUp(variables, name) ?? "" }))
    .filter(({ value }) => value.length >= SHORTEST_SECRET)
    .sort((a, b) => b.value.length - a.value.length);
  const hide = (text: string): string =>
    secrets.reduce((rest, { name, value }) => {
      const reference = (): string => `\${${name}}`;
      return rest.replaceAll(value, reference).replaceAll(JSON.stringify(value).slice(1, -1), reference);
    }, text);
  return {
    ...happening,
    DisplayMessage: hide(happening.DisplayMessage),
    Details: mapValues(happening.Details, hide),
  };
}
