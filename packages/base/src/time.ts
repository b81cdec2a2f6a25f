// Instants and durations as the API carries them, in nanoseconds. An instant does not fit a double
// exactly, so precision below a microsecond is never relied on.
import type { Brand } from "./brand.js";

export type UnixNanos = Brand<number, "UnixNanos">;
export type Duration = Brand<number, "Duration">;

const NANOS_PER_UNIT = new Map([
  ["ns", 1],
  ["us", 1e3],
  ["µs", 1e3],
  ["μs", 1e3],
  ["ms", 1e6],
  ["s", 1e9],
  ["m", 60e9],
  ["h", 3600e9],
]);
/** As in Go. It also keeps any instant that is a duration from now within what a timestamp can hold. */
export const DURATION_LIMIT = 2 ** 63;

export const nanos = (count: number): Duration => Math.round(count) as Duration;
export const millis = (count: number): Duration => nanos(count * 1e6);
export const seconds = (count: number): Duration => nanos(count * 1e9);
export const minutes = (count: number): Duration => seconds(count * 60);
export const hours = (count: number): Duration => minutes(count * 60);
export const toMillis = (value: Duration | UnixNanos): number => value / 1e6;

export const unixNanos = (count: number): UnixNanos => count as UnixNanos;
export const after = (start: UnixNanos, wait: Duration): UnixNanos => unixNanos(start + wait);
export const between = (start: UnixNanos, end: UnixNanos): Duration => nanos(end - start);

/** Reads Go's notation, such as `1h30m` or `1.5s`. */
export function parseDuration(text: string): Duration | undefined {
  const unsigned = text.replace(/^[+-]/, "");
  if (unsigned === "0") return nanos(0);
  let total = 0;
  let consumed = 0;
  for (const [whole, count, unit = ""] of unsigned.matchAll(/(\d+(?:\.\d*)?|\.\d+)([^\d.]+)/gy)) {
    total += Number(count) * (NANOS_PER_UNIT.get(unit) ?? NaN);
    consumed += whole.length;
  }
  if (consumed === 0 || consumed < unsigned.length || !(total < DURATION_LIMIT)) return undefined;
  return nanos(text.startsWith("-") ? 0 - total : total);
}

/** Writes Go's notation, such as `1h30m0s` or `250ms`. */
export function formatDuration(duration: Duration): string {
  if (duration < 0) return `-${formatDuration(nanos(0 - duration))}`;
  if (duration === 0) return "0s";
  if (duration < 1e3) return `${duration}ns`;
  if (duration < 1e6) return `${duration / 1e3}µs`;
  if (duration < 1e9) return `${duration / 1e6}ms`;
  const h = Math.floor(duration / 3600e9);
  const m = Math.floor((duration % 3600e9) / 60e9);
  // A few nanoseconds would otherwise print as 1e-9.
  const s = ((duration % 60e9) / 1e9).toFixed(9).replace(/\.?0+$/, "");
  return `${h > 0 ? `${h}h` : ""}${h + m > 0 ? `${m}m` : ""}${s}s`;
}

/** An instant in the few API fields that are RFC 3339 text instead of a number. */
export type Timestamp = Brand<string, "Timestamp">;

/** How the API spells "not yet" in a timestamp. */
export const NEVER = "0001-01-01T00:00:00Z" as Timestamp;

export function toTimestamp(instant: UnixNanos): Timestamp {
  return (instant === 0 ? NEVER : new Date(Math.round(toMillis(instant))).toISOString()) as Timestamp;
}

/** The inverse of `toTimestamp`, to the millisecond. `NEVER` gives 0. */
export function fromTimestamp(timestamp: Timestamp): UnixNanos {
  return unixNanos(timestamp === NEVER ? 0 : Date.parse(timestamp) * 1e6);
}
