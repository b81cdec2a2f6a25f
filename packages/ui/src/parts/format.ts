const UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
const SPANS = [
  ["d", 86_400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
] as const;

export const MIB = 1 << 20;

const rounded = (value: number): string =>
  String(value >= 100 ? Math.round(value) : Number(value.toFixed(1)));

export function byteSize(bytes: number): string {
  let [value, unit] = [bytes, 0];
  for (; Math.abs(value) >= 1023.5 && unit < UNITS.length - 1; unit++) value /= 1024;
  return `${rounded(value)} ${UNITS[unit]}`;
}

export const mebibytes = (count: number): string => byteSize(count * MIB);

export function megahertz(mhz: number): string {
  return Math.abs(mhz) >= 10_000 ? `${rounded(mhz / 1000)} GHz` : `${Math.round(mhz)} MHz`;
}

export const shortId = (id: string): string => id.slice(0, 8);

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

/** As in "5 min ago" or "in 2 h". The servers' clocks may be a little ahead of this one. */
export function relative(atMs: number, nowMs: number): string {
  const seconds = Math.abs(nowMs - atMs) / 1000;
  const [unit, length] = SPANS.find(([, least]) => seconds >= least) ?? ["s", 1];
  const span = `${Math.floor(seconds / length)} ${unit}`;
  return seconds < 5 ? "just now" : atMs < nowMs ? `${span} ago` : `in ${span}`;
}

export function includesText(wanted: string, ...texts: string[]): boolean {
  const words = wanted.toLowerCase().split(/\s+/);
  const all = texts.join(" ").toLowerCase();
  return words.every((word) => all.includes(word));
}

/** Only these may be linked to: users' text could name a script. */
export function isWebAddress(text: string): boolean {
  return /^https?:\/\//i.test(text);
}
