// Go's times and durations, with the methods that templates use.
import { type Clock, formatDuration, nanos } from "@drover/base";
import { fixed, type Functions, int, integerOfType, type Parameter, string } from "../execution/define.js";
import { toBytes } from "../values/bytes.js";
import { MAX_INT, MIN_INT } from "../values/numerals.js";
import { int64, Integer, Struct, type Value } from "../values/value.js";
import {
  dayOfYear,
  type Instant,
  inUtc,
  midnightMs,
  MONTHS,
  nanosecondOf,
  SECOND,
  unitsIn,
  wallOf,
  WEEKDAYS,
  YEAR_ONE,
} from "./instant.js";
import { formatTime, RFC_3339_NANO } from "./layouts.js";

const DURATION = "time.Duration";
const MINUTE = 60n * SECOND;

export class Time extends Struct {
  readonly instant: Instant;

  constructor(instant: Instant) {
    const stamp = (): string => formatTime(instant, RFC_3339_NANO);
    super(
      "time.Time",
      {},
      { text: () => textOf(instant), json: stamp, stamp, methods: () => methodsOf(instant) },
    );
    this.instant = instant;
    wallOf(instant);
  }
}

export const time: Parameter<Instant> = {
  type: "time.Time",
  read: (value) => (value instanceof Time ? value.instant : undefined),
};

export function now(clock: Clock): Instant {
  return instantAt(clock.now());
}

/** Below a microsecond, a float of this size holds only noise. */
function instantAt(unixNanos: number): Instant {
  return inUtc(BigInt(Math.round(unixNanos / 1000)) * 1000n);
}

export function later(instant: Instant, byNanos: bigint): Time {
  return new Time({ ...instant, unixNanos: instant.unixNanos + byNanos });
}

/** As in Go, a difference that does not fit is the greatest that does. */
export function clamped(length: bigint): bigint {
  return length > MAX_INT ? MAX_INT : length < MIN_INT ? MIN_INT : length;
}

/** When a variable was made or changed: a number that prints as a time. */
export function nanoTime(unixNanos: number): Integer {
  const instant = instantAt(unixNanos);
  const methods = (): Functions => ({ Time: fixed([], () => new Time(instant)) });
  return new Integer("int64", instant.unixNanos, "dependency.nanoTime", {
    text: () => textOf(instant),
    methods,
  });
}

/** Exact to the nanosecond, which a float is not beyond 104 days. */
export function durationText(length: bigint): string {
  if (length < 0) return `-${durationText(-length)}`;
  const [minutes, rest] = [length / MINUTE, Number(length % MINUTE)];
  if (minutes === 0n) return toBytes(formatDuration(nanos(rest)));
  return `${minutes >= 60 ? `${minutes / 60n}h` : ""}${minutes % 60n}${formatDuration(nanos(60e9 + rest)).slice(1)}`;
}

function durationOf(length: bigint): Integer {
  const text = (): string => durationText(length);
  const methods = (): Functions => ({
    Hours: fixed([], () => Number(length) / 3600e9),
    Minutes: fixed([], () => Number(length) / 60e9),
    Seconds: fixed([], () => Number(length) / 1e9),
    Milliseconds: fixed([], () => int64(length / 1_000_000n)),
    Microseconds: fixed([], () => int64(length / 1000n)),
    Nanoseconds: fixed([], () => int64(length)),
  });
  return new Integer("int64", length, DURATION, { text, stamp: text, methods });
}

function textOf(instant: Instant): string {
  return formatTime(instant, "2006-01-02 15:04:05.999999999 -0700 MST");
}

function methodsOf(instant: Instant): Functions {
  const { unixNanos } = instant;
  const wall = wallOf(instant);
  const duration = integerOfType(DURATION);
  const named = (type: string, value: number, name = ""): Value =>
    new Integer("int", BigInt(value), type, { text: () => name });
  const past = (unit: bigint): bigint => (unit > 0 ? (unixNanos - YEAR_ONE.unixNanos) % unit : 0n);
  const inUniversalTime = fixed([], () => new Time(inUtc(unixNanos)));
  return {
    Format: fixed([string], (layout, { meter }) => {
      meter.spend(layout.length);
      return formatTime(instant, layout);
    }),
    Unix: fixed([], () => int64(unitsIn(unixNanos, SECOND))),
    UnixMilli: fixed([], () => int64(unitsIn(unixNanos, 1_000_000n))),
    UnixMicro: fixed([], () => int64(unitsIn(unixNanos, 1000n))),
    UnixNano: fixed([], () => int64(unixNanos)),
    Year: fixed([], () => BigInt(wall.getUTCFullYear())),
    Month: fixed([], () => named("time.Month", wall.getUTCMonth() + 1, MONTHS[wall.getUTCMonth()])),
    Day: fixed([], () => BigInt(wall.getUTCDate())),
    Hour: fixed([], () => BigInt(wall.getUTCHours())),
    Minute: fixed([], () => BigInt(wall.getUTCMinutes())),
    Second: fixed([], () => BigInt(wall.getUTCSeconds())),
    Nanosecond: fixed([], () => nanosecondOf(instant)),
    Weekday: fixed([], () => named("time.Weekday", wall.getUTCDay(), WEEKDAYS[wall.getUTCDay()])),
    YearDay: fixed([], () => BigInt(dayOfYear(wall))),
    IsZero: fixed([], () => unixNanos === YEAR_ONE.unixNanos),
    UTC: inUniversalTime,
    Local: inUniversalTime,
    Add: fixed([duration], (length) => later(instant, length)),
    AddDate: fixed([int, int, int], (years, months, days) => {
      const [year, month, day] = [wall.getUTCFullYear(), wall.getUTCMonth() + 1, wall.getUTCDate()];
      const shiftMs = midnightMs(year + years, month + months, day + days) - midnightMs(year, month, day);
      return later(instant, BigInt(shiftMs) * 1_000_000n);
    }),
    Truncate: fixed([duration], (unit) => later(instant, -past(unit))),
    Round: fixed([duration], (unit) =>
      later(instant, (unit > 0 && 2n * past(unit) >= unit ? unit : 0n) - past(unit)),
    ),
    Sub: fixed([time], (other) => durationOf(clamped(unixNanos - other.unixNanos))),
    Before: fixed([time], (other) => unixNanos < other.unixNanos),
    After: fixed([time], (other) => unixNanos > other.unixNanos),
    Equal: fixed([time], (other) => unixNanos === other.unixNanos),
    Compare: fixed([time], (other) => BigInt(Math.sign(Number(unixNanos - other.unixNanos)))),
  };
}
