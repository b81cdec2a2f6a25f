// What the reconciler is given, and what it gives back.
import type { Dictionary, UnixNanos } from "@drover/base";
import type {
  Allocation,
  ClientStatus,
  Deployment,
  DeploymentGoal,
  DeploymentUpdate,
  DesiredUpdates,
  Job,
  NodeStatus,
} from "@drover/model";

/** What the difference between its job version and the current one means for an allocation. */
export type UpdateVerdict = "ignore" | "in-place" | "destructive";

export interface Situation {
  /** Undefined once purged. */
  readonly job: Job | undefined;
  /** The latest, whichever version it is of. */
  readonly deployment: Deployment | undefined;
  readonly allocations: readonly Allocation[];
  /** Undefined for a node that no longer exists. */
  readonly statusOf: (nodeId: string) => NodeStatus | undefined;
  readonly verdictOn: (allocation: Allocation) => UpdateVerdict;
  /** The evaluations that this pass serves. */
  readonly evaluationIds: ReadonlySet<string>;
  readonly now: UnixNanos;
}

export interface Stop {
  readonly allocation: Allocation;
  readonly description: string;
  readonly clientStatus?: ClientStatus;
}

export interface Wanted {
  readonly index: number;
  readonly canary: boolean;
  readonly previous?: Allocation;
  /** Whether it is a new attempt after `previous` failed. */
  readonly reschedule?: boolean;
  /** Whether it runs the version of `previous`, because the new one has not been promoted. */
  readonly keepsVersion?: boolean;
}

/** Failed allocations that one later evaluation is to replace. */
export interface Booking {
  readonly at: UnixNanos;
  readonly allocations: readonly Allocation[];
}

export interface GroupChanges {
  readonly name: string;
  readonly stops: readonly Stop[];
  readonly wanted: readonly Wanted[];
  readonly inPlace: readonly Allocation[];
  /** To be stopped and replaced under the same name. They are in neither `stops` nor `wanted`. */
  readonly destructive: readonly Allocation[];
  readonly bookings: readonly Booking[];
  readonly counts: DesiredUpdates;
  /** Set if the group's work calls for a deployment. */
  readonly goal: DeploymentGoal | undefined;
  /** Whether it wants nothing more, now or later, than surplus stops. */
  readonly isSettled: boolean;
}

export interface Reconciliation {
  readonly groups: readonly GroupChanges[];
  readonly deploymentUpdates: readonly DeploymentUpdate[];
  readonly newDeployment:
    | { readonly StatusDescription: string; readonly TaskGroups: Dictionary<DeploymentGoal> }
    | undefined;
  /** The deployment of this job version that has not succeeded, if there already is one. */
  readonly currentDeployment: Deployment | undefined;
}
