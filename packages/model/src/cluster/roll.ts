// How a change in a rolling template goes through a group: clients ask for turns, and servers give them out.
//
// A version names a change by the index of its data, so that allocations can agree on it without showing their text.

const CONDITIONS = ["up", "rising", "down", "proving"] as const;
/**
 * "up" is healthy by the group's `update` block, and "rising" is on the way there. "down" serves nobody, so a restart
 * costs nothing. "proving" lasts from the start of a turn to its verdict.
 */
export type RollCondition = (typeof CONDITIONS)[number];

/** A change that an allocation did not become healthy with. */
export interface Halt {
  readonly Version: number;
  readonly Reason: string;
}

/** All that a client says of an allocation's rolling templates. It replaces the last whole. */
export interface RollReport {
  /** It rises with every change. Servers take only a higher one than they have, since reports can overtake. */
  readonly Revision: number;
  readonly Condition: RollCondition;
  /** The version that it waits for a turn to write, or 0. */
  readonly Wants: number;
  /** The ID of the last turn that it took, or 0. */
  readonly Took: number;
  /** If that turn ended badly. */
  readonly Failure?: Halt;
}

export interface Turn {
  /** The index at which it was given. */
  readonly ID: number;
  /** The allocation was down already. */
  readonly IsRepair: boolean;
}

const LONGEST_REASON = 1024;

export function isSoundRoll({ Revision, Condition, Wants, Took, Failure }: RollReport): boolean {
  const isCounted = [Revision, Wants, Took, Failure?.Version ?? 0].every(Number.isSafeInteger);
  return isCounted && CONDITIONS.includes(Condition) && (Failure?.Reason.length ?? 0) <= LONGEST_REASON;
}

/** Whether its group's roll counts it as down, so that a deployment takes nothing more down by replacing it. */
export function isOutForRoll({ Roll, Turn }: { readonly Roll?: RollReport; readonly Turn?: Turn }): boolean {
  return Turn !== undefined || Roll?.Condition === "down";
}

/** Whether it waits for a turn that may be given: to anything newer than what last stopped its group's roll. */
export function asksForTurn(allocation: { readonly Roll?: RollReport; readonly Halt?: Halt }): boolean {
  return (allocation.Roll?.Wants ?? 0) > (allocation.Halt?.Version ?? 0);
}
