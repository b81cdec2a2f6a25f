// Writes YAML laid out as Nomad's `yamlencode` does, since any difference would count as a change to the job.
import { Mapping, Sequence, type Value } from "../values/value.js";

const FOLD_COLUMN = 80;
const PRINTABLE = String.raw`\x20-\x7e\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd`;
const NEEDS_ESCAPE = new RegExp(`["\\\\]|[^${PRINTABLE}]`, "gu");
const NEEDS_QUOTES = new RegExp(`[^\\n${PRINTABLE}]| \\n| $`, "u");
const ESCAPES = new Map(
  Array.from('\0\x07\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029', (raw, index) => [raw, '0abtnvfre"\\NLP'[index]]),
);

export function encodeYaml(value: Value): string {
  const openEnded = !(typeof value === "string" || value instanceof Sequence || value instanceof Mapping);
  return node(value, 0, 0) + (openEnded ? "...\n" : "");
}

/** Writes a value through its last newline. The first line starts at `column`; later ones at `indent`. */
function node(value: Value, indent: number, column: number): string {
  const margin = " ".repeat(indent);
  if (value instanceof Sequence) {
    return value.items.map((item) => `- ${node(item, indent + 2, indent + 2)}`).join(margin) || "[]\n";
  }
  if (value instanceof Mapping) {
    return Array.from(value.entries, ([key, item]) => entry(key, item, indent)).join(margin) || "{}\n";
  }
  if (typeof value !== "string") return `${String(value)}\n`;
  const continuation = margin || "  ";
  return value.includes("\n") && !NEEDS_QUOTES.test(value)
    ? literal(value, continuation)
    : folded(value, continuation, column);
}

function entry(key: string, value: Value, indent: number): string {
  const label = `${quoted(key)}:`;
  const below = (depth: number): string => `${label}\n${" ".repeat(depth)}${node(value, depth, depth)}`;
  if (value instanceof Sequence && value.items.length > 0) return below(indent);
  if (value instanceof Mapping && value.entries.size > 0) return below(indent + 2);
  return `${label} ${node(value, indent + 2, indent + label.length + 1)}`;
}

function literal(text: string, margin: string): string {
  const chomping = text === "\n" || text.endsWith("\n\n") ? "+" : text.endsWith("\n") ? "" : "-";
  const lines = text.replace(/\n$/, "").split("\n");
  return `|${/^[ \n]/.test(text) ? "2" : ""}${chomping}\n${lines.map((line) => `${line && margin + line}\n`).join("")}`;
}

/** In quotes, broken at the first space past the fold column. */
function folded(text: string, margin: string, column: number): string {
  const [first = "", ...words] = quoted(text).split(/(?<!^"| ) (?!"$)/);
  let width = column + first.length;
  const rest = words.map((word) => {
    const breaks = width > FOLD_COLUMN;
    const piece = breaks ? `${margin}${word.startsWith(" ") ? "\\" : ""}${word}` : ` ${word}`;
    width = (breaks ? 0 : width) + piece.length;
    return breaks ? `\n${piece}` : piece;
  });
  return `${first}${rest.join("")}\n`;
}

function quoted(text: string): string {
  const escape = (character: string): string => {
    const code = character.codePointAt(0) ?? 0;
    const [letter, digits] = code <= 0xff ? ["x", 2] : code <= 0xffff ? ["u", 4] : ["U", 8];
    return `\\${ESCAPES.get(character) ?? letter + code.toString(16).toUpperCase().padStart(digits, "0")}`;
  };
  return `"${text.replace(NEEDS_ESCAPE, escape)}"`;
}
