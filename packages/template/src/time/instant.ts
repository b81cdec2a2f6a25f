import { Fault } from "../errors.js";

export interface Instant {
  readonly unixNanos: bigint;
  /** How far its clocks are ahead of UTC. */
  readonly offsetSeconds: number;
  /** Empty where only the offset is known. */
  readonly zone: string;
}

export const SECOND = 1_000_000_000n;
export const MONTHS =
  "January February March April May June July August September October November December".split(" ");
export const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");

export function inUtc(unixNanos: bigint): Instant {
  return { unixNanos, offsetSeconds: 0, zone: "UTC" };
}

/** Go's zero time. */
export const YEAR_ONE = inUtc(BigInt(midnightMs(1, 1, 1)) * 1_000_000n);

/** Rounds down, where `/` rounds towards zero. */
export function unitsIn(nanos: bigint, unit: bigint): bigint {
  return nanos / unit - (nanos % unit < 0 ? 1n : 0n);
}

export function nanosecondOf({ unixNanos }: Instant): bigint {
  return unixNanos - unitsIn(unixNanos, SECOND) * SECOND;
}

/** The time on its clocks, to the second, in a date's UTC fields. */
export function wallOf({ unixNanos, offsetSeconds }: Instant): Date {
  return checked(new Date((Number(unitsIn(unixNanos, SECOND)) + offsetSeconds) * 1000));
}

/** A month or a day that is out of range runs over into the next. */
export function midnightMs(year: number, month: number, day: number): number {
  return checked(new Date(new Date(0).setUTCFullYear(year, month - 1, day))).getTime();
}

export function daysIn(year: number, month: number): number {
  return new Date(midnightMs(year, month + 1, 0)).getUTCDate();
}

export function dayOfYear(wall: Date): number {
  return Math.floor((wall.getTime() - midnightMs(wall.getUTCFullYear(), 1, 0)) / 86_400_000);
}

function checked(date: Date): Date {
  if (Number.isNaN(date.getTime())) throw new Fault("the time is out of range");
  return date;
}
