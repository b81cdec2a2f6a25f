// Counts a template's work and memory, and says when to let other work in.
import { LimitFault } from "../errors.js";
import {
  BYTES_PER_STEP,
  inUnits,
  MAX_ALLOCATED_BYTES,
  MAX_ELEMENTS,
  MAX_KEY_BYTES,
  MAX_NESTING,
  MAX_STEPS,
  MAX_STRING_BYTES,
  STEPS_BETWEEN_PAUSES,
} from "../limits.js";
import { type Key, List, Mapping, Struct, Typed, type Value } from "./value.js";

/**
 * A computation that can be paused: `if (meter.tick()) yield`. It may also yield a promise, or other work that is to
 * run off the stack, and gets back the result.
 */
export interface Work<T> extends Generator<void | Promise<unknown> | Work<unknown>, T, unknown> {}

export function* waitFor<T>(result: T | Promise<T>): Work<T> {
  return result instanceof Promise ? ((yield result) as T) : result;
}

/** About what V8 takes for each, in bytes. */
const SIZES = { scalar: 32, object: 64, item: 8, map: 128, entry: 64, traits: 384 };

export class Meter {
  readonly #mostSteps: number;
  #steps = 0;
  #pauseAt = STEPS_BETWEEN_PAUSES;
  #allocated = 0;

  constructor(mostSteps = MAX_STEPS) {
    this.#mostSteps = mostSteps;
  }

  spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > this.#mostSteps)
      throw new LimitFault(`a template can take at most ${this.#mostSteps} steps`);
  }

  /** Spends steps, and tells whether it is time to pause. */
  tick(steps = 1): boolean {
    this.spend(steps);
    if (this.#steps < this.#pauseAt) return false;
    this.#pauseAt = this.#steps + STEPS_BETWEEN_PAUSES;
    return true;
  }

  allocate(bytes: number): void {
    this.#allocated += bytes;
    if (this.#allocated > MAX_ALLOCATED_BYTES)
      throw new LimitFault(`a template can make at most ${inUnits(MAX_ALLOCATED_BYTES)} of values in all`);
  }

  /** Counts a new value, but not the values inside it. */
  made<T extends Value>(value: T): T {
    if (typeof value === "string") checkLength(value.length);
    if (value instanceof List) checkCount(value.items.length);
    if (value instanceof Mapping) checkCount(value.entries.size);
    this.spend(stepsToRead(value));
    this.allocate(sizeOf(value));
    return value;
  }

  /** Counts ahead for a list of new numbers or short strings. */
  reserve(count: number): void {
    checkCount(count);
    this.allocate(count * SIZES.scalar);
  }

  put({ entries }: Mapping, key: Key, value: Value): void {
    checkKey(key);
    this.spend(1 + stepsToRead(key));
    if (!entries.has(key)) this.allocate(SIZES.entry);
    checkCount(entries.set(key, value).size);
  }
}

/** What it costs to look at a value's bytes, or to copy its references. */
export function stepsToRead(value: Value): number {
  if (typeof value === "string") return value.length / BYTES_PER_STEP;
  if (value instanceof List) return (value.items.length * SIZES.item) / BYTES_PER_STEP;
  return value instanceof Mapping ? value.entries.size : 0;
}

/** What it costs to compare a plain value with each of a list's items. */
export function stepsToSearch(items: readonly Value[], sought: Value): number {
  return items.length * (SIZES.item / BYTES_PER_STEP + stepsToRead(sought));
}

function sizeOf(value: Value): number {
  if (typeof value === "string") return SIZES.scalar + value.length;
  if (!(value instanceof Typed)) return SIZES.scalar;
  const own = 2 * SIZES.object + (value.traits ? SIZES.traits : 0);
  if (value instanceof List) return own + value.items.length * SIZES.item;
  if (value instanceof Mapping) return own + SIZES.map + value.entries.size * SIZES.entry;
  if (value instanceof Struct) return own + SIZES.object + Object.keys(value.fields).length * SIZES.scalar;
  return own;
}

export function checkLength(bytes: number): void {
  if (bytes > MAX_STRING_BYTES)
    throw new LimitFault(`a string can be at most ${inUnits(MAX_STRING_BYTES)} long`);
}

export function checkCount(elements: number): void {
  if (elements > MAX_ELEMENTS)
    throw new LimitFault(`a list or map can have at most ${MAX_ELEMENTS} elements`);
}

export function checkKey(key: Key): void {
  if (typeof key === "string" && key.length > MAX_KEY_BYTES)
    throw new LimitFault(`a map's key can be at most ${MAX_KEY_BYTES} bytes long`);
}

/** The depth of a value's parts. This is also what ends the walk through a map that holds itself. */
export function deeper(depth: number): number {
  if (depth < MAX_NESTING) return depth + 1;
  throw new LimitFault(`a value can be nested at most ${MAX_NESTING} deep, and cannot contain itself`);
}
