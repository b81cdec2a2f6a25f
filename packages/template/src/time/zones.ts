import { type Instant, inUtc, wallOf } from "./instant.js";

export type Zone = (unixNanos: bigint) => Instant;

/** By a name such as "Europe/Berlin". Node knows its offsets, but not abbreviations such as "CET". */
export function zoneNamed(timeZone: string): Zone | undefined {
  if (timeZone === "UTC") return inUtc;
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  } catch {
    return undefined;
  }
  return (unixNanos) => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT(\D)(\d+):(\d+)(?::(\d+))?/.exec(format.format(wallOf(inUtc(unixNanos)))) ?? [];
    const length = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
    return { unixNanos, offsetSeconds: sign === "-" ? -length : length, zone: "" };
  };
}
