import { BYTES_PER_STEP } from "../limits.js";
import type { Bytes } from "./bytes.js";
import { checkLength, type Meter, type Work } from "./meter.js";

/** Short pieces take many times their length until they are joined. */
const PIECES_PER_CHUNK = 1024;

/** Puts a string together, and refuses as soon as it is too long. */
export class Builder {
  readonly #check: (length: number) => void;
  #joined = "";
  #pieces: Bytes[] = [];
  #length = 0;

  constructor(check = checkLength) {
    this.#check = check;
  }

  get length(): number {
    return this.#length;
  }

  add(piece: Bytes): void {
    this.#check((this.#length += piece.length));
    if (this.#pieces.push(piece) === PIECES_PER_CHUNK) this.finish();
  }

  finish(): Bytes {
    this.#joined += this.#pieces.join("");
    this.#pieces = [];
    return this.#joined;
  }
}

/** As `String.replace` with a global pattern, which must match in linear time, and never match nothing. */
export function* replaceEach(
  text: Bytes,
  pattern: RegExp,
  meter: Meter,
  replacement: (match: Bytes, offset: number) => Bytes,
): Work<Bytes> {
  const result = new Builder();
  let copied = 0;
  meter.spend(text.length / BYTES_PER_STEP);
  for (;;) {
    // The pattern is shared with templates that may have run during a pause.
    pattern.lastIndex = copied;
    const match = pattern.exec(text);
    if (!match) break;
    result.add(text.slice(copied, match.index) + replacement(match[0], match.index));
    copied = match.index + match[0].length;
    if (meter.tick()) yield;
  }
  result.add(text.slice(copied));
  return result.finish();
}

export function repeat(text: Bytes, count: number): Bytes {
  checkLength(text.length * count);
  return text && text.repeat(Math.max(0, count));
}

export function joined(pieces: readonly Bytes[], separator: Bytes): Bytes {
  checkLength(pieces.reduce((sum, piece) => sum + piece.length + separator.length, -separator.length));
  return pieces.join(separator);
}
