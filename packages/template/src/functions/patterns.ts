// Regular expressions in RE2's syntax. The library cannot pause, so each call of it is bounded ahead.
import { isUtf8 } from "node:buffer";
import {
  compilePattern,
  estimatedBytes,
  estimatedSize,
  hasCode,
  type Matcher,
  messageOf,
  type Pattern,
} from "@drover/base";
import { Fault, LimitFault } from "../errors.js";
import { BYTES_PER_STEP, MAX_PATTERN_INSTRUCTIONS, MAX_SEARCH_WORK } from "../limits.js";
import type { PassContext } from "../pass.js";
import { Builder, replaceEach } from "../values/builder.js";
import { type Bytes, toBuffer, toText } from "../values/bytes.js";
import type { Meter, Work } from "../values/meter.js";

const WORK_PER_BYTE = 4;
const WORK_PER_STEP = 32;
const STEPS_PER_INSTRUCTION = 20;

export class Search {
  readonly #text: Bytes;
  readonly #program: Pattern;
  readonly #matcher: Matcher;
  readonly #meter: Meter;
  /** The most work that reading one byte can cause. */
  readonly #weight: number;
  #reads = 0;
  /** Of the latest match. */
  start = 0;
  end = -1;

  constructor(program: Pattern, text: Bytes, meter: Meter) {
    this.#weight = program.programSize() * (1 + program.groupCount() / 32) + WORK_PER_BYTE;
    if (text.length * this.#weight > MAX_SEARCH_WORK)
      throw new LimitFault(
        `a text's bytes times its pattern's instructions can be at most ${MAX_SEARCH_WORK}`,
      );
    this.#text = text;
    this.#program = program;
    this.#matcher = program.matcher(watched(text, () => this.#reads++));
    this.#meter = meter;
  }

  /** Moves on to the next match, if there is one. As in Go, an empty match right after another is none. */
  *next(): Work<boolean> {
    const found = this.#matcher.find();
    const steps = 5 + ((this.#reads + 1) * this.#weight) / WORK_PER_STEP;
    this.#reads = 0;
    if (this.#meter.tick(steps)) yield;
    if (found && this.#matcher.end() === this.end) return yield* this.next();
    if (found) [this.start, this.end] = [this.#matcher.start(), this.#matcher.end()];
    return found;
  }

  /** By its number or name. One that does not exist, or took no part, is empty. */
  group(name: string): Bytes {
    const names = this.#program.namedGroups();
    const index = /^(?:0|[1-9]\d*)$/.test(name)
      ? Number(name)
      : Object.hasOwn(names, name)
        ? names[name]
        : undefined;
    if (index === undefined || index > this.#program.groupCount() || this.#matcher.start(index) < 0)
      return "";
    return this.#text.slice(this.#matcher.start(index), this.#matcher.end(index));
  }

  /** Unless it is `literal`, the replacement may name groups as `$1`, `$name` or `${name}`. */
  *replaceAll(replacement: Bytes, literal = false): Work<Bytes> {
    const result = new Builder();
    const expand = (reference: Bytes): Bytes =>
      reference === "$$" ? "$" : this.group(reference.replace(/\W/g, ""));
    let copied = 0;
    while (yield* this.next()) {
      result.add(this.#text.slice(copied, this.start));
      result.add(
        literal ? replacement : yield* replaceEach(replacement, /\$(?:\$|\w+|\{\w+\})/g, this.#meter, expand),
      );
      copied = this.end;
    }
    result.add(this.#text.slice(copied));
    return result.finish();
  }
}

/**
 * Bytes that tell when they are read, and have no method by which to be read unseen. A search may go far past its
 * match, as `a*b|a` does, so nothing else shows what it cost.
 */
function watched(text: Bytes, onRead: () => void): number[] {
  return new Proxy([], {
    get(_, key) {
      if (key === "length") return text.length;
      onRead();
      const index = Number(String(key));
      return index < text.length ? text.charCodeAt(index) : undefined;
    },
  });
}

export function* search(pattern: Bytes, text: Bytes, { pass, meter }: PassContext): Work<Search> {
  return new Search(yield* pass.once(`pattern ${pattern}`, () => compile(pattern, meter)), text, meter);
}

function* compile(pattern: Bytes, meter: Meter): Work<Pattern> {
  const size = pattern.length > MAX_PATTERN_INSTRUCTIONS ? Infinity : estimatedSize(pattern);
  if (size > MAX_PATTERN_INSTRUCTIONS)
    throw new LimitFault(`a pattern can have at most ${MAX_PATTERN_INSTRUCTIONS} instructions`);
  const bytes = estimatedBytes(pattern, size);
  meter.allocate(bytes);
  if (meter.tick((pattern.length + size) * STEPS_PER_INSTRUCTION + bytes / BYTES_PER_STEP)) yield;
  if (!isUtf8(toBuffer(pattern))) throw new Fault("the pattern is not UTF-8");
  return compiled(toText(pattern), MAX_PATTERN_INSTRUCTIONS);
}

export function compiled(pattern: string, mostInstructions: number): Pattern {
  try {
    return compilePattern(pattern, mostInstructions);
  } catch (error) {
    throw new (hasCode(error, "too-large") ? LimitFault : Fault)(`the pattern ${messageOf(error)}`);
  }
}
