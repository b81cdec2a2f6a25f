// Emptying a node for maintenance.
import {
  type Dictionary,
  type Duration,
  fromTimestamp,
  seconds,
  type Timestamp,
  type UnixNanos,
  unixNanos,
} from "@drover/base";
import { type Allocation, isClientTerminal } from "./allocation.js";

export interface DrainSpec {
  /** How long work may stay. 0 is for ever, and a negative one is not at all. */
  readonly Deadline: Duration;
  readonly IgnoreSystemJobs: boolean;
}

/** A drain that is under way. */
export interface DrainStrategy extends DrainSpec {
  /** Null unless `Deadline` is positive. */
  readonly ForceDeadline: Timestamp | null;
  readonly StartedAt: Timestamp;
}

/** What is kept of a node's latest drain, also after its end. */
export interface DrainRecord {
  readonly Status: "draining" | "complete" | "canceled";
  readonly StartedAt: Timestamp;
  readonly UpdatedAt: Timestamp;
  /** Of the token that last set or cancelled it. */
  readonly AccessorID: string;
  readonly Meta: Dictionary<string>;
}

/** The `Deadline` of a forced drain. */
export const AT_ONCE = seconds(-1);

/** Why an allocation that was marked to migrate is stopped. */
export const BEING_MIGRATED = "alloc is being migrated";

/** When all that is left must go; Infinity if never. */
export function deadlineOf({ Deadline, ForceDeadline }: DrainStrategy): UnixNanos {
  return ForceDeadline ? fromTimestamp(ForceDeadline) : unixNanos(Deadline < 0 ? 0 : Infinity);
}

/** Whether it was stopped in order to move, and has neither ended nor been replaced. */
export function isWindingDown(allocation: Allocation): boolean {
  const { DesiredTransition, DesiredStatus, NextAllocation } = allocation;
  if (!DesiredTransition.Migrate || DesiredStatus === "run") return false;
  return NextAllocation === "" && !isClientTerminal(allocation);
}
