import { parseDuration, quote, toMillis } from "@drover/base";
import { Fault } from "../fault.js";
import { asString, mismatch } from "../values/coerce.js";
import type { Value } from "../values/value.js";
import { fixed, type Functions } from "./define.js";

interface Moment {
  /** The time on the wall, held in a date's UTC fields. */
  readonly wall: Date;
  /** Such as `+01:30`. */
  readonly offset: string;
}

const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);
const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const UTC = "+00:00";

export const dateFunctions: Functions = {
  formatdate: fixed([asString, asMoment], formatDate),
  timeadd: fixed([asMoment, asString], ({ wall, offset }, text) => {
    const duration = parseDuration(text);
    if (duration === undefined) throw mismatch('a duration such as "1h30m"', text);
    return formatDate("YYYY-MM-DD'T'hh:mm:ssZ", {
      wall: new Date(wall.getTime() + toMillis(duration)),
      offset,
    });
  }),
};

function asMoment(value: Value): Moment {
  const [, seconds = "", fraction = "", zone = ""] =
    /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(\.\d+)?(Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/.exec(asString(value)) ?? [];
  const wall = new Date(`${seconds}${fraction}Z`);
  // The round trip catches days such as 30 February, which Date rolls over.
  if (Number.isNaN(wall.getTime()) || !wall.toISOString().startsWith(seconds)) {
    throw mismatch('an RFC 3339 time such as "2024-01-31T09:30:00Z"', value);
  }
  return { wall, offset: zone === "Z" || zone === "-00:00" ? UTC : zone };
}

function formatDate(layout: string, moment: Moment): string {
  const fields = fieldsOf(moment);
  return layout.replace(
    /''|'([^']*(?:''[^']*)*)('?)|([a-zA-Z])\3*/g,
    (token, text?: string, closed?: string) => {
      if (token === "''") return "'";
      if (closed === "") throw new Fault("A quote in the date format is never closed.");
      const result = text?.replaceAll("''", "'") ?? fields.get(token);
      if (result !== undefined) return result;
      throw new Fault(`${quote(token)} is not part of a date format. Put literal letters in single quotes.`);
    },
  );
}

function fieldsOf({ wall, offset }: Moment): Map<string, string> {
  const year = String(wall.getUTCFullYear()).padStart(4, "0");
  const month = MONTHS[wall.getUTCMonth()] as string;
  const day = DAYS[wall.getUTCDay()] as string;
  const hour = wall.getUTCHours();
  const bareOffset = offset.replace(":", "");
  const numbers = {
    M: wall.getUTCMonth() + 1,
    D: wall.getUTCDate(),
    h: hour,
    H: hour % 12 || 12,
    m: wall.getUTCMinutes(),
    s: wall.getUTCSeconds(),
  };
  const fields = new Map(
    Object.entries({
      YYYY: year,
      YY: year.slice(-2),
      MMMM: month,
      MMM: month.slice(0, 3),
      EEEE: day,
      EEE: day.slice(0, 3),
      AA: hour < 12 ? "AM" : "PM",
      aa: hour < 12 ? "am" : "pm",
      ZZZZZ: offset,
      ZZZZ: bareOffset,
      ZZZ: offset === UTC ? "UTC" : bareOffset,
      Z: offset === UTC ? "Z" : offset,
    }),
  );
  for (const [letter, number] of Object.entries(numbers)) {
    fields.set(letter, String(number)).set(letter + letter, String(number).padStart(2, "0"));
  }
  return fields;
}
