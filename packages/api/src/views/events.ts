import type { ErrorCode } from "@drover/base";
import type {
  AclRole,
  Deployment,
  DynamicHostVolume,
  Evaluation,
  Job,
  Node,
  ServiceRegistration,
} from "@drover/model";
import type { AuthMethodView, BindingRuleView, PolicyView, TokenView } from "./acl.js";
import type { AllocationView } from "./allocations.js";
import type { NodePoolView } from "./tenancy.js";
import type { PluginStub, VolumeView } from "./volumes.js";

export interface EventPayloads {
  readonly Job: { readonly Job: Job; readonly Deleted?: true };
  readonly Evaluation: { readonly Evaluation: Evaluation };
  readonly Deployment: { readonly Deployment: Deployment };
  readonly Allocation: { readonly Allocation: Omit<AllocationView, "Job"> };
  readonly Service: { readonly Service: ServiceRegistration };
  readonly Node: { readonly Node: Node };
  readonly NodePool: { readonly NodePool: NodePoolView };
  readonly CSIPlugin: { readonly Plugin: PluginStub };
  /** Its claims and health are as they are when the event is sent. */
  readonly CSIVolume: { readonly Volume: VolumeView };
  readonly HostVolume: { readonly Volume: DynamicHostVolume };
  /** Its `SecretID` is empty. */
  readonly ACLToken: { readonly ACLToken: TokenView };
  readonly ACLPolicy: { readonly ACLPolicy: PolicyView };
  readonly ACLRole: { readonly ACLRole: AclRole };
  readonly ACLAuthMethod: { readonly AuthMethod: AuthMethodView };
  readonly ACLBindingRule: { readonly ACLBindingRule: BindingRuleView };
}

export type EventTopic = keyof EventPayloads;

export type EventType =
  | `Job${"Registered" | "Deregistered"}`
  | "EvaluationUpdated"
  | "PlanResult"
  | `Deployment${"StatusUpdate" | "Promotion" | "AllocHealth"}`
  | `Allocation${"Updated" | "UpdateDesiredStatus"}`
  | `Service${"Registration" | "Deregistration"}`
  | `Node${"Registration" | "Deregistration" | "Drain" | "StreamEvent"}`
  | `CSIVolume${"Registered" | "Deregistered" | "Claim"}`
  | `HostVolume${"Registered" | "Deleted"}`
  | `${"NodePool" | "CSIPlugin" | Extract<EventTopic, `ACL${string}`>}${"Upserted" | "Deleted"}`;

/** One record, as one log entry left it. */
export type ClusterEvent = {
  [T in EventTopic]: {
    readonly Topic: T;
    readonly Type: EventType;
    readonly Key: string;
    /** Empty for what belongs to the whole cluster. */
    readonly Namespace: string;
    /** The other keys that a subscription finds it by: a job's and a deployment's, or a role's or an auth method's name. */
    readonly FilterKeys: readonly string[] | null;
    readonly Index: number;
    readonly Payload: EventPayloads[T];
  };
}[EventTopic];

/** One line of the stream. A heartbeat is empty, and an error is the last. */
export interface EventFrame {
  readonly Index?: number;
  readonly Events?: readonly ClusterEvent[];
  readonly Error?: { readonly Code: ErrorCode; readonly Message: string };
}
