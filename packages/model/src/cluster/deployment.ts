import type { Dictionary, Duration, Timestamp, UnixNanos } from "@drover/base";
import type { JobVersionRef } from "../job/keys.js";
import type { Indexed } from "./row.js";

export type DeploymentStatus = "running" | "paused" | "successful" | "failed" | "cancelled";

/** What a deployment sets out to do for one group. */
export interface DeploymentGoal {
  readonly DesiredTotal: number;
  readonly DesiredCanaries: number;
  readonly AutoRevert: boolean;
  readonly AutoPromote: boolean;
  readonly ProgressDeadline: Duration;
}

export interface DeploymentGroup extends DeploymentGoal {
  readonly Promoted: boolean;
  readonly PlacedCanaries: readonly string[];
  readonly PlacedAllocs: number;
  readonly HealthyAllocs: number;
  readonly UnhealthyAllocs: number;
  /** It fails unless another allocation is healthy by then. */
  readonly RequireProgressBy?: Timestamp;
}

/** The rollout of one job version. */
export interface Deployment extends JobVersionRef, Indexed {
  readonly ID: string;
  readonly JobModifyIndex: number;
  readonly Status: DeploymentStatus;
  readonly StatusDescription: string;
  readonly TaskGroups: Dictionary<DeploymentGroup>;
  readonly CreateTime: UnixNanos;
  readonly ModifyTime: UnixNanos;
}

export function isActive({ Status }: Pick<Deployment, "Status">): boolean {
  return Status === "running" || Status === "paused";
}
