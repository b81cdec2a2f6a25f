// The format of ../recorded/*.txt. A row is `TEMPLATE ⇒ OUTCOME`, and a line that starts with `#` is a comment.
// In a template, ␤ stands for a new line. Before it may come `(strict) `, or delimiters, as in `(between [[ ]]) `.
import { isUtf8 } from "node:buffer";
import type { Delimiters } from "../syntax/index.js";

export interface Row {
  readonly source: string;
  /** Whether a missing key is an error. */
  readonly strict: boolean;
  readonly delimiters: Delimiters | undefined;
  /** Text as a JSON string, `bytes HEX`, `error`, or `waits for QUERY`. */
  readonly outcome: string | undefined;
}

const ARROW = " ⇒ ";

export function readRow(line: string): Row | undefined {
  if (line === "" || line.startsWith("#")) return undefined;
  const [written = "", outcome] = line.split(ARROW);
  const [options = "", strict, left, right] =
    /^(\(strict\) )?(?:\(between (\S+) (\S+)\) )?/.exec(written) ?? [];
  return {
    source: written.slice(options.length).replaceAll("␤", "\n"),
    strict: strict !== undefined,
    delimiters: left && right ? { left, right } : undefined,
    outcome,
  };
}

export function writeRow(line: string, outcome: string): string {
  return `${line.split(ARROW)[0]}${ARROW}${outcome}`;
}

export function outcomeOf(output: Uint8Array): string {
  const bytes = Buffer.from(output);
  return isUtf8(bytes) ? JSON.stringify(bytes.toString()) : `bytes ${bytes.toString("hex")}`;
}
