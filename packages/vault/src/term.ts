// When a token or a lease is renewed, and when it is replaced because Vault will not let it last.
import {
  after,
  between,
  type Clock,
  type Duration,
  nanos,
  seconds,
  sleep,
  toMillis,
  type UnixNanos,
  type World,
} from "@drover/base";

/** To give a task time to take up the successor, if the life is long enough to spare it. */
const WANTED_MARGIN = seconds(30);
const LONGEST_NAP_MS = 60_000;

/** Its times are by the holder's clock. */
export interface Term {
  /** The life that it began with, and that each renewal asks for. */
  readonly fullLife: Duration;
  readonly endsAt: UnixNanos;
  readonly dueAt: UnixNanos;
  /** What is due then. */
  readonly next: "renew" | "replace";
}

interface Grant {
  readonly lease_duration: number;
  readonly renewable: boolean;
}

/** `chance` is from 0 to 1, and keeps apart those that began together. */
export interface Moment {
  readonly now: UnixNanos;
  readonly chance: number;
}

export function momentIn({ clock, random }: Pick<World, "clock" | "random">): Moment {
  return { now: clock.now(), chance: random.float() };
}

export function firstTerm(grant: Grant, moment: Moment): Term {
  return renewedTerm({ fullLife: seconds(grant.lease_duration) }, grant, moment);
}

/** Vault never refuses a renewal for passing the maximum life: it grants less than was asked for. */
export function renewedTerm(
  { fullLife }: Pick<Term, "fullLife">,
  grant: Grant,
  { now, chance }: Moment,
): Term {
  const life = seconds(grant.lease_duration);
  const endsAt = after(now, life);
  // It counts in whole seconds.
  const isCutShort = life < fullLife - (fullLife > seconds(10) ? seconds(1) : 0);
  if (grant.renewable && !isCutShort)
    return { fullLife, endsAt, dueAt: after(now, nanos(life * (0.4 + chance / 10))), next: "renew" };
  const margin = Math.max(fullLife * (0.1 + chance / 20), Math.min(fullLife / 3, WANTED_MARGIN));
  return { fullLife, endsAt, dueAt: after(now, nanos(Math.max(life - margin, 0))), next: "replace" };
}

/** By the sooner of two clocks: the wall's can be set back, and the monotonic one stops while the machine sleeps. */
export async function awaitInstant(clock: Clock, instant: UnixNanos, signal: AbortSignal): Promise<void> {
  const byWallMs = (): number => toMillis(between(clock.now(), instant));
  const dueMs = clock.monotonicMs() + byWallMs();
  for (;;) {
    const leftMs = Math.min(byWallMs(), dueMs - clock.monotonicMs());
    if (!(leftMs > 0)) return;
    await sleep(clock, Math.min(Math.ceil(leftMs), LONGEST_NAP_MS), signal);
  }
}

export function inSeconds(duration: Duration): string {
  return `${Math.ceil(duration / seconds(1))}s`;
}
