import type { Bytes } from "../values/bytes.js";
import { daysIn, type Instant, midnightMs, MONTHS, SECOND, WEEKDAYS } from "./instant.js";
import { piecesOf } from "./layouts.js";

type Field =
  | "year"
  | "month"
  | "day"
  | "yearDay"
  | "hour"
  | "minute"
  | "second"
  | "fraction"
  | "half"
  | "offset"
  | "zone"
  | "weekday";

const shortened = (names: readonly string[]): string[] => names.map((name) => name.slice(0, 3));
const anyOf = (names: readonly string[]): RegExp => new RegExp(`^(?:${names.join("|")})`, "i");
const [LOOSE, TWO] = [/^\d\d?/, /^\d\d/];

/** The field that each element gives, and what it may look like. */
const ELEMENTS = new Map<string, readonly [Field, RegExp]>(
  Object.entries({
    January: ["month", anyOf(MONTHS)],
    Jan: ["month", anyOf(shortened(MONTHS))],
    Monday: ["weekday", anyOf(WEEKDAYS)],
    Mon: ["weekday", anyOf(shortened(WEEKDAYS))],
    MST: ["zone", /^(?:GMT[+-]\d\d?|ChST|MeST|WITA|[A-Z]{3,4}T|[A-Z]{3}|[+-]\d\d)(?![A-Z])/],
    "2006": ["year", /^\d{4}/],
    "06": ["year", TWO],
    "1": ["month", LOOSE],
    "01": ["month", TWO],
    "2": ["day", LOOSE],
    "02": ["day", TWO],
    _2: ["day", /^ ?\d\d?/],
    __2: ["yearDay", /^ {0,2}\d{1,3}/],
    "002": ["yearDay", /^\d{3}/],
    "15": ["hour", LOOSE],
    "3": ["hour", /^(?:1[0-2]|0\d|\d(?!\d))/],
    "03": ["hour", /^(?:0\d|1[0-2])/],
    "4": ["minute", LOOSE],
    "04": ["minute", TWO],
    "5": ["second", LOOSE],
    "05": ["second", TWO],
    PM: ["half", /^[AP]M/],
    pm: ["half", /^[ap]m/],
  } as const),
);

function ruleFor(element: Bytes): readonly [Field, RegExp] {
  const digits = element.slice(1).replace(/\d/g, "\\d");
  if (/^[-Z]/.test(element))
    return ["offset", new RegExp(`^(?:[+-]${digits}${element[0] === "Z" ? "|Z" : ""})`)];
  return (
    ELEMENTS.get(element) ?? [
      "fraction",
      element.endsWith("9") ? /^(?:[.,]\d+)?/ : new RegExp(`^[.,]${digits}`),
    ]
  );
}

/** Reads a time by a layout. One with no offset is in UTC. */
export function parseTime(layout: Bytes, text: Bytes): Instant | undefined {
  const pieces = piecesOf(layout);
  const found: Partial<Record<Field, string>> = {};
  let rest = text;
  const take = (pattern: RegExp): string | undefined => {
    const taken = pattern.exec(rest)?.[0];
    rest = rest.slice(taken?.length);
    return taken;
  };
  for (const [index, piece] of pieces.entries()) {
    const [field, pattern] = index % 2 === 1 ? ruleFor(piece) : [undefined, plainText(piece)];
    const taken = take(pattern);
    if (taken === undefined) return undefined;
    if (field) found[field] = taken;
    // Seconds may have a fraction that the layout does not mention.
    if (field === "second" && !/^[.,]/.test(pieces[index + 2] ?? "")) found.fraction = take(/^[.,]\d+/) ?? "";
  }
  return rest === "" ? instantOf(found) : undefined;
}

function plainText(piece: Bytes): RegExp {
  return new RegExp(`^${piece.replace(/[^\w ]/g, "\\$&").replace(/ +/g, "(?: +|$)")}`);
}

function instantOf(found: Partial<Record<Field, string>>): Instant | undefined {
  const number = (field: Field, fallback = 0): number => Number(found[field] ?? fallback);
  const year = number("year") + (found.year?.length === 2 ? (number("year") >= 69 ? 1900 : 2000) : 0);
  const named = shortened(MONTHS).findIndex((name) =>
    found.month?.toLowerCase().startsWith(name.toLowerCase()),
  );
  const [month, day] = [named >= 0 ? named + 1 : number("month", 1), number("day", 1)];
  const yearDay = number("yearDay", 1);
  const [written, minute, second] = [number("hour"), number("minute"), number("second")];
  if (month < 1 || month > 12 || day < 1 || day > daysIn(year, month)) return undefined;
  if (yearDay < 1 || yearDay > 337 + daysIn(year, 2) || written > 23 || minute > 59 || second > 59)
    return undefined;
  const hour = found.half && written <= 12 ? (written % 12) + (/^p/i.test(found.half) ? 12 : 0) : written;
  const dayMs = found.yearDay ? midnightMs(year, 1, yearDay) : midnightMs(year, month, day);
  const date = new Date(dayMs);
  if ((found.month && date.getUTCMonth() + 1 !== month) || (found.day && date.getUTCDate() !== day))
    return undefined;
  const [hours = 0, minutes = 0, seconds = 0] = found.offset?.match(/\d\d/g)?.map(Number) ?? [];
  if (hours > 24 || minutes > 60 || seconds > 60) return undefined;
  const offsetSeconds = (found.offset?.startsWith("-") ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds);
  const unixSeconds = dayMs / 1000 + hour * 3600 + minute * 60 + second - offsetSeconds;
  return {
    unixNanos: BigInt(unixSeconds) * SECOND + BigInt((found.fraction ?? "").slice(1, 10).padEnd(9, "0")),
    offsetSeconds,
    zone: found.zone ?? (offsetSeconds === 0 ? "UTC" : ""),
  };
}
