// Small things that many pages show.
import { fromTimestamp, lookUp, systemClock, type Timestamp, toMillis, type UnixNanos } from "@drover/base";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { relative, shortId } from "./format.js";

export type Tone = "good" | "busy" | "warn" | "bad" | "plain";

const WORDS: Record<Tone, string> = {
  good: "running ready successful healthy passing success alive eligible leader stable schedulable",
  busy: "pending starting initializing rolling draining canary stopping deleting queued",
  warn: "blocked paused unknown disconnected warning ineligible restarting",
  bad: "failed lost down unhealthy critical failure unavailable unschedulable",
  plain: "",
};
const TONES = Object.fromEntries(
  Object.entries(WORDS).flatMap(([tone, words]) => words.split(" ").map((word) => [word, tone as Tone])),
);

export const toneOf = (status: string): Tone => lookUp(TONES, status) ?? "plain";

export function Badge({ status, tone = toneOf(status) }: { status: string; tone?: Tone }): JSX.Element {
  return <span class={`badge ${tone}`}>{status}</span>;
}

export function IdLink({ id, to }: { id: string; to: (id: string) => string }): JSX.Element {
  return (
    <a class="id" href={to(id)} title={id}>
      {shortId(id)}
    </a>
  );
}

export function Tags({ tags }: { tags: readonly string[] }): JSX.Element {
  return (
    <span class="tags">
      {tags.map((tag, i) => (
        <span key={i}>{tag}</span>
      ))}
    </span>
  );
}

export function Time({ at }: { at: UnixNanos | Timestamp }): JSX.Element | null {
  const atMs = toMillis(typeof at === "string" ? fromTimestamp(at) : at);
  const nowMs = toMillis(systemClock.now());
  const [, redraw] = useState(0);
  useEffect(() => systemClock.after(Math.abs(nowMs - atMs) < 60_000 ? 2000 : 30_000, () => redraw(nowMs)));
  if (!(atMs > 0)) return null;
  const date = new Date(atMs);
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {relative(atMs, nowMs)}
    </time>
  );
}

export interface Share {
  readonly name: string;
  readonly count: number;
  readonly tone?: Tone;
}

/** Parts of a whole, which is at least their sum. */
export function Bar({
  shares,
  whole = 0,
  label,
}: {
  shares: readonly Share[];
  whole?: number;
  label?: string;
}): JSX.Element {
  const present = shares.filter(({ count }) => count > 0);
  const total = Math.max(
    whole,
    present.reduce((sum, { count }) => sum + count, 0),
  );
  const said = label ?? (present.map(({ name, count }) => `${count} ${name}`).join(", ") || "none");
  return (
    <span class="bar" role="img" aria-label={said} title={said}>
      {present.map(({ name, count, tone = toneOf(name) }) => (
        <span key={name} class={tone} style={{ width: `${(100 * count) / total}%` }} />
      ))}
    </span>
  );
}

export function Meter({
  used,
  of,
  show,
}: {
  used: number | undefined;
  of: number;
  show: (amount: number) => string;
}): JSX.Element {
  const text = `${used === undefined ? "–" : show(used)} / ${show(of)}`;
  const tone = (used ?? 0) > 0.9 * of ? "warn" : "good";
  return (
    <span class="meter">
      <span>{text}</span>
      <Bar shares={[{ name: "used", count: used ?? 0, tone }]} whole={of} label={text} />
    </span>
  );
}

/** For inside a notice. */
export function Points({ points }: { points: readonly string[] }): JSX.Element | null {
  if (points.length === 0) return null;
  return (
    <ul>
      {points.map((point, i) => (
        <li key={i}>{point}</li>
      ))}
    </ul>
  );
}
