import { parseDuration } from "@drover/base";
import { Fault } from "../errors.js";
import { anything, fixed, type Functions, string, type TemplateFunction } from "../execution/define.js";
import type { PassContext } from "../pass.js";
import { inUtc, SECOND, unitsIn, YEAR_ONE } from "../time/instant.js";
import { formatTime } from "../time/layouts.js";
import { parseTime } from "../time/parse.js";
import { clamped, durationText, later, now, Time, time } from "../time/values.js";
import { zoneNamed } from "../time/zones.js";
import { type Bytes, toText } from "../values/bytes.js";
import type { Work } from "../values/meter.js";
import { readDecimal } from "../values/numerals.js";
import { Integer, type Value } from "../values/value.js";
import { forgiving, shortText } from "./conversions.js";

const DAY = 86_400n * SECOND;
const UNITS = Object.entries({
  y: 365n * DAY,
  mo: 30n * DAY,
  d: DAY,
  h: 3600n * SECOND,
  m: 60n * SECOND,
  s: SECOND,
});
const LONGEST_DURATION = 100;
const HTML_DATE = "2006-01-02";
const STEPS_PER_ZONE = 10_000;

const toDate = fixed([shortText, shortText], (layout, text, { meter }) => {
  meter.spend(50 + 10 * layout.length);
  const instant = parseTime(layout, text);
  if (!instant) throw new Fault("the text is not a time in that layout");
  return new Time(instant);
});

const mustDateModify = fixed([shortText, time], (change, instant) => {
  const length = lengthOf(change);
  if (length === undefined) throw new Fault('the change must be a duration such as "-1h30m"');
  return later(instant, length);
});

const dateModify = fixed([shortText, time], (change, instant) => later(instant, lengthOf(change) ?? 0n));
const dateInZone: TemplateFunction<PassContext> = fixed([string, anything, shortText], formatted);

export const timeFunctions: Functions<PassContext> = {
  now: fixed([], ({ pass }) => new Time(now(pass.surroundings.clock))),
  date: fixed([string, anything], (layout, value, context) => formatted(layout, value, "UTC", context)),
  dateInZone,
  date_in_zone: dateInZone,
  htmlDate: fixed([anything], (value, context) => formatted(HTML_DATE, value, "UTC", context)),
  htmlDateInZone: fixed([anything, shortText], (value, zone, context) =>
    formatted(HTML_DATE, value, zone, context),
  ),
  toDate: forgiving(toDate, new Time(YEAR_ONE)),
  mustToDate: toDate,
  dateModify,
  date_modify: dateModify,
  mustDateModify,
  must_date_modify: mustDateModify,
  unixEpoch: fixed([time], ({ unixNanos }) => String(unitsIn(unixNanos, SECOND))),

  ago: fixed([anything], (value, { pass }) => {
    const present = now(pass.surroundings.clock).unixNanos;
    const then = unixNanosOf(value) ?? present;
    return durationText(clamped(unitsIn(present - then + SECOND / 2n, SECOND) * SECOND));
  }),
  // As in Sprig, these two take a plain int for zero.
  duration: fixed([anything], (value) => {
    const seconds = typeof value === "string" ? readDecimal(value) : int64Of(value);
    return durationText(BigInt.asIntN(64, clamped(seconds ?? 0n) * SECOND));
  }),
  durationRound: fixed([anything], (value, { pass }) => {
    const since =
      value instanceof Time ? now(pass.surroundings.clock).unixNanos - value.instant.unixNanos : undefined;
    const signed = clamped(since ?? (typeof value === "string" ? lengthOf(value) : int64Of(value)) ?? 0n);
    const length = signed < 0 ? -signed : signed;
    const [name, unit] = UNITS.find(([, size]) => length > size) ?? [];
    return unit ? `${length / unit}${name}` : "0s";
  }),
};

/** As in Sprig, what is no time stands for now, and what is no zone for UTC. */
function* formatted(layout: Bytes, value: Value, zoneName: Bytes, { pass, meter }: PassContext): Work<Bytes> {
  const zone = yield* pass.once(`zone ${zoneName}`, function* () {
    if (meter.tick(STEPS_PER_ZONE)) yield;
    return zoneNamed(zoneName) ?? inUtc;
  });
  meter.spend(20 + layout.length);
  return formatTime(zone(unixNanosOf(value) ?? now(pass.surroundings.clock).unixNanos), layout);
}

/** Of a time, or of a count of seconds. */
function unixNanosOf(value: Value): bigint | undefined {
  const seconds = typeof value === "bigint" ? value : int64Of(value);
  return seconds === undefined ? time.read(value)?.unixNanos : seconds * SECOND;
}

function int64Of(value: Value): bigint | undefined {
  return value instanceof Integer && value.type === "int64" ? value.value : undefined;
}

function lengthOf(text: Bytes): bigint | undefined {
  const length = text.length > LONGEST_DURATION ? undefined : parseDuration(toText(text));
  return length === undefined ? undefined : BigInt(length);
}
