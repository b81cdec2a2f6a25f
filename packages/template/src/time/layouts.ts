// Go's layouts, which show a format by example: "Mon Jan 2 15:04:05 MST 2006".
import { LimitFault } from "../errors.js";
import type { Bytes } from "../values/bytes.js";
import { dayOfYear, type Instant, MONTHS, nanosecondOf, wallOf, WEEKDAYS } from "./instant.js";

export const RFC_3339 = "2006-01-02T15:04:05Z07:00";
export const RFC_3339_NANO = "2006-01-02T15:04:05.999999999Z07:00";

const LONGEST_LAYOUT = 1024;
const ELEMENT =
  /(January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|2006|_2(?!006)|__2|002|0[1-6]|15|[1-5]|PM|pm|[-Z]07(?:0000|:00:00|00|:00)?|[.,](?:0+|9+)(?!\d))/;

/** Plain text and elements, turn about. */
export function piecesOf(layout: Bytes): Bytes[] {
  if (layout.length > LONGEST_LAYOUT)
    throw new LimitFault(`a layout can be at most ${LONGEST_LAYOUT} bytes long`);
  return layout.split(ELEMENT);
}

const digits = (value: number, width: number, fill = "0"): string =>
  (value < 0 ? "-" : "") + String(Math.abs(value)).padStart(width, fill);
const monthOf = (wall: Date): string => MONTHS[wall.getUTCMonth()] ?? "";
const weekdayOf = (wall: Date): string => WEEKDAYS[wall.getUTCDay()] ?? "";

type Writer = (wall: Date, instant: Instant) => string;

/** The elements `1` to `5`. Each also comes with a zero before it. */
const NUMBERS: readonly ((wall: Date) => number)[] = [
  (wall) => wall.getUTCMonth() + 1,
  (wall) => wall.getUTCDate(),
  (wall) => wall.getUTCHours() % 12 || 12,
  (wall) => wall.getUTCMinutes(),
  (wall) => wall.getUTCSeconds(),
];

const WRITERS = new Map([
  ...NUMBERS.flatMap((numberOf, index): [string, Writer][] => [
    [`${index + 1}`, (wall) => digits(numberOf(wall), 1)],
    [`0${index + 1}`, (wall) => digits(numberOf(wall), 2)],
  ]),
  ...Object.entries<Writer>({
    January: monthOf,
    Jan: (wall) => monthOf(wall).slice(0, 3),
    Monday: weekdayOf,
    Mon: (wall) => weekdayOf(wall).slice(0, 3),
    MST: (_, instant) => instant.zone || offset(instant, "-0700"),
    "2006": (wall) => digits(wall.getUTCFullYear(), 4),
    "06": (wall) => digits(Math.max(0, wall.getUTCFullYear()) % 100, 2),
    _2: (wall) => digits(wall.getUTCDate(), 2, " "),
    __2: (wall) => digits(dayOfYear(wall), 3, " "),
    "002": (wall) => digits(dayOfYear(wall), 3),
    "15": (wall) => digits(wall.getUTCHours(), 2),
    PM: (wall) => (wall.getUTCHours() < 12 ? "AM" : "PM"),
    pm: (wall) => (wall.getUTCHours() < 12 ? "am" : "pm"),
  }),
]);

export function formatTime(instant: Instant, layout: Bytes): Bytes {
  const wall = wallOf(instant);
  const written = (element: Bytes): Bytes =>
    WRITERS.get(element)?.(wall, instant) ?? (/^[.,]/.test(element) ? fraction : offset)(instant, element);
  return piecesOf(layout)
    .map((piece, index) => (index % 2 === 0 ? piece : written(piece)))
    .join("");
}

/** Nines drop the zeros at the end. */
function fraction(instant: Instant, element: Bytes): Bytes {
  const shown = element.charAt(0) + digits(Number(nanosecondOf(instant)), 9).slice(0, element.length - 1);
  return element.endsWith("9") ? shown.replace(/[.,]?0*$/, "") : shown;
}

function offset({ offsetSeconds }: Instant, element: Bytes): Bytes {
  if (offsetSeconds === 0 && element.startsWith("Z")) return "Z";
  const seconds = Math.abs(offsetSeconds);
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  return (
    (offsetSeconds < 0 ? "-" : "+") + element.slice(1).replace(/\d\d/g, () => digits(parts.shift() ?? 0, 2))
  );
}
