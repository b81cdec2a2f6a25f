// IDs, times and sizes, written as Nomad writes them.
import {
  between,
  compareText,
  type Dictionary,
  fromTimestamp,
  systemClock,
  type Timestamp,
  toMillis,
  type UnixNanos,
} from "@drover/base";

export interface Detail {
  /** Whole IDs and exact times. */
  readonly verbose: boolean;
}

export function shortId(id: string, { verbose }: Detail): string {
  return verbose ? id : id.slice(0, 8);
}

/** RFC 3339, to the second, in the local time zone. */
export function localTime(instant: UnixNanos | Timestamp | undefined): string {
  const nanos = typeof instant === "string" ? fromTimestamp(instant) : instant;
  if (!nanos) return "N/A";
  const ms = Math.round(toMillis(nanos));
  const eastMinutes = -new Date(ms).getTimezoneOffset();
  const offset = new Date(Math.abs(eastMinutes) * 60_000).toISOString().slice(11, 16);
  const zone = eastMinutes === 0 ? "Z" : `${eastMinutes > 0 ? "+" : "-"}${offset}`;
  return new Date(ms + eastMinutes * 60_000).toISOString().slice(0, 19) + zone;
}

const UNITS = [
  ["y", 365 * 86_400],
  ["mo", 30 * 86_400],
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
] as const;

/** In the two largest units, as in `3m20s ago` or `5s from now`. */
export function relativeTime(instant: UnixNanos, now = systemClock.now()): string {
  const seconds = Math.round(toMillis(between(instant, now)) / 1000);
  let left = Math.abs(seconds);
  const parts = UNITS.flatMap(([unit, length]) => {
    const count = Math.floor(left / length);
    left %= length;
    return count > 0 ? `${count}${unit}` : [];
  });
  return `${parts.slice(0, 2).join("") || "0s"} ${seconds < 0 ? "from now" : "ago"}`;
}

export function when(instant: UnixNanos, { verbose }: Detail): string {
  return verbose ? localTime(instant) : relativeTime(instant);
}

export function byteSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 5);
  const scaled = Math.round((bytes / 1024 ** power) * 10) / 10;
  return power === 0 ? `${bytes} B` : `${scaled.toFixed(scaled < 10 ? 1 : 0)} ${"KMGTP".charAt(power - 1)}iB`;
}

export const mebibytes = (count: number): string => byteSize(count * 2 ** 20);

export const percentage = (percent: number): string => `${percent.toFixed(2)}%`;

export function inOrder<T>(dictionary: Dictionary<T> | null | undefined): [name: string, value: T][] {
  return Object.entries(dictionary ?? {}).sort(([a], [b]) => compareText(a, b));
}
