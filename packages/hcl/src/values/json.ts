import { Mapping, Sequence, type Value } from "./value.js";

/** JSON as Go writes it: sorted keys, no spaces, and the characters that matter to HTML escaped. */
export function encodeJson(value: Value): string {
  if (value instanceof Sequence) return `[${value.items.map(encodeJson).join()}]`;
  if (value instanceof Mapping) {
    return `{${Array.from(value.entries, ([key, item]) => `${encodeJson(key)}:${encodeJson(item)}`).join()}}`;
  }
  if (typeof value !== "string") return String(value);
  return JSON.stringify(value).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
