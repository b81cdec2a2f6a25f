import type { Job, JobRef, NodeVerdict, PlacementDiagnosis, Remedy } from "@drover/model";

export type FindingKind =
  | "stopped"
  | "dependency"
  | "queue"
  | "scheduler"
  | "placement"
  /** The answer for the one node that was asked about. */
  | "node"
  | "deployment"
  | "crash"
  | "template"
  | "volume"
  | "starting"
  | "unhealthy"
  | "disconnected"
  | "abandoned";

/** One reason why a job is not where it should be. */
export interface Finding {
  readonly Kind: FindingKind;
  readonly Summary: string;
  readonly Details: readonly string[];
  /** What to do about it, or "". */
  readonly Advice: string;
  /** False for what may well pass by itself. */
  readonly NeedsAction: boolean;
  readonly TaskGroup?: string;
  /** These two are of one example. */
  readonly AllocID?: string;
  readonly Task?: string;
  /** That task's last lines. */
  readonly Stderr?: readonly string[];
  readonly Placement?: PlacementDiagnosis;
  readonly Node?: NodeVerdict;
}

export interface JobExplanation extends JobRef {
  readonly Status: Job["Status"];
  readonly Summary: string;
  readonly Findings: readonly Finding[];
  /** Set if something finds no node, and a change to the job would mend that. */
  readonly Remedy: Remedy | null;
}
