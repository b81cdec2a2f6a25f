/** A page keeps this much of the end of a log. */
export const MOST_CHARACTERS = 256 << 10;

// oxlint-disable-next-line no-control-regex
const TERMINAL_CODE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))/g;

/** The two joined, less as many whole lines from the start as it takes to fit. */
export function appended(log: string, more: string): string {
  const whole = log + more;
  if (whole.length <= MOST_CHARACTERS) return whole;
  const end = whole.slice(-MOST_CHARACTERS);
  return end.slice(end.slice(0, -1).indexOf("\n") + 1);
}

/** Without the codes for colours and the cursor, which a page would show as litter. */
export function plain(log: string): string {
  return log.replace(TERMINAL_CODE, "");
}
