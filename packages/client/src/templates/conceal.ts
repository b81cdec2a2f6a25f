import { type Dictionary, lookUp, mapValues } from "@drover/base";
import type { Task } from "@drover/model";
import type { Happening } from "../tasks/events.js";

/** A shorter one is no secret, and would be found in every message. */
const SHORTEST_SECRET = 4;
/** `${NAME` or `${env["NAME"`, in JSON. */
const REFERENCE = /\$\{\s*(?:env\[\\"([^"\\]+)|([\p{L}\p{N}_./-]+))/gu;

/** The variables that a task's settings refer to, its templates aside. */
export function namesUsedBy(task: Task): string[] {
  const references = JSON.stringify({ ...task, Templates: [] }).matchAll(REFERENCE);
  return [...new Set(Array.from(references, ([, quoted, bare]) => quoted ?? bare ?? ""))];
}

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
  const secrets = namesUsedBy(task)
    .map((name) => ({ name, value: lookUp(variables, name) ?? "" }))
    .filter(({ value }) => value.length >= SHORTEST_SECRET)
    .sort((a, b) => b.value.length - a.value.length);
  const hide = (text: string): string =>
    secrets.reduce((rest, { name, value }) => {
      const forms = [value, JSON.stringify(value).slice(1, -1)];
      return forms.reduce((partly, form) => replacedInAnyCase(partly, form, `\${${name}}`), rest);
    }, text);
  return {
    ...happening,
    DisplayMessage: hide(happening.DisplayMessage),
    Details: mapValues(happening.Details, hide),
  };
}

/** A URL's host comes back in small letters, for one. */
function replacedInAnyCase(text: string, sought: string, replacement: string): string {
  if (sought.length > text.length) return text;
  return text.replace(new RegExp(sought.replace(/\W/g, "\\$&"), "gi"), () => replacement);
}
