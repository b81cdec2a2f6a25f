// What one check's results add up to: since when it lets an update go on, and whether it calls for a restart.
import { after, type UnixNanos } from "@drover/base";
import type { Check, Health } from "@drover/model";

export interface CheckHistory {
  readonly registeredAt: UnixNanos;
  readonly passingSince: UnixNanos | undefined;
  /** In a row, since its grace ended. */
  readonly failures: number;
}

export interface Moment {
  readonly now: UnixNanos;
  /** When the last of the tasks that it vouches for started. Undefined while one is not running. */
  readonly startedAt: UnixNanos | undefined;
  /** A pass from before then says nothing about the tasks that run now. */
  readonly restartedAt: UnixNanos;
}

type Rules = Pick<Check, "OnUpdate" | "CheckRestart">;

export function newHistory(now: UnixNanos): CheckHistory {
  return { registeredAt: now, passingSince: undefined, failures: 0 };
}

export function withResult(before: CheckHistory, rules: Rules, health: Health, moment: Moment): CheckHistory {
  const passes = health === "passing" || (health === "warning" && rules.OnUpdate === "ignore_warnings");
  return {
    ...before,
    passingSince: passes ? (passingSince(before, moment) ?? moment.now) : undefined,
    failures: countsAsFailure(before, rules, health, moment) ? before.failures + 1 : 0,
  };
}

export function passingSince(
  { passingSince: since }: CheckHistory,
  { restartedAt }: Moment,
): UnixNanos | undefined {
  return since !== undefined && since >= restartedAt ? since : undefined;
}

export function callsForRestart({ failures }: CheckHistory, { CheckRestart: restart }: Rules): boolean {
  return !!restart && restart.Limit > 0 && failures >= restart.Limit;
}

function countsAsFailure(
  { registeredAt }: CheckHistory,
  { CheckRestart: restart }: Rules,
  health: Health,
  { now, startedAt }: Moment,
): boolean {
  if (!restart || startedAt === undefined) return false;
  if (now < after(registeredAt > startedAt ? registeredAt : startedAt, restart.Grace)) return false;
  return health === "critical" || (health === "warning" && !restart.IgnoreWarnings);
}
