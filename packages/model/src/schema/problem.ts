import { type Dictionary, DroverError, isDictionary, lookUp, quote } from "@drover/base";
import type { Block } from "./block.js";

/** Field keys and list positions, from the outermost block. */
export type Path = readonly (string | number)[];

export interface Problem {
  readonly path: Path;
  /** A sentence that makes sense after the place, as in `task "web": ...`. */
  readonly message: string;
  /** The record is accepted all the same. */
  readonly isWarning?: true;
}

/** For a rule to blame one field, so that a file's error can point at its line. */
export function about(key: string, message: string): Problem {
  return { path: [key], message };
}

const MOST_SHOWN = 20;

/** The problem with its place in HCL's words, as in `group "api" > task "web" > resources: ...`. */
export function describeProblem(root: Block, record: unknown, { path, message }: Problem): string {
  const places: string[] = [];
  let [block, value] = [root, record];
  for (let i = 0; i < path.length; i++) {
    const entry = block.entries.find(({ key }) => key === path[i]);
    if (entry === undefined || !("block" in entry.shape)) break;
    const position = path[i + 1];
    const isItem = entry.shape.kind !== "one" && position !== undefined;
    // A problem with the field as a whole names the field itself.
    if (entry.shape.kind !== "one" && !isItem) break;
    value = lookUp(asDictionary(value), entry.key);
    if (isItem) [value, i] = [itemOf(value, position), i + 1];
    block = entry.shape.block;
    const label =
      typeof position === "string" && isItem ? position : lookUp(asDictionary(value), block.labelKey ?? "");
    const which =
      typeof label === "string" && label !== ""
        ? ` ${quote(label)}`
        : isItem
          ? ` #${Number(position) + 1}`
          : "";
    places.push(`${entry.hclName || entry.key}${which}`);
  }
  return places.length === 0 ? message : `${places.join(" > ")}: ${message}`;
}

/** One error for all that is wrong with `subject`, such as "The job". */
export function invalid(subject: string, descriptions: readonly string[]): DroverError {
  const shown = descriptions.slice(0, MOST_SHOWN);
  if (descriptions.length > shown.length) shown.push(`... and ${descriptions.length - shown.length} more.`);
  const list = shown.length === 1 ? ` ${shown[0]}` : shown.map((line) => `\n  * ${line}`).join("");
  return new DroverError("invalid", `${subject} is invalid:${list}`);
}

function itemOf(items: unknown, position: string | number): unknown {
  return Array.isArray(items) ? items[Number(position)] : lookUp(asDictionary(items), String(position));
}

function asDictionary(value: unknown): Dictionary<unknown> | undefined {
  return isDictionary(value) ? value : undefined;
}
