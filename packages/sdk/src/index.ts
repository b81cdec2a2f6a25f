// All that the installed package exports. Programs depend on these names, so none can be taken back.
export type {
  AllocationStub,
  AllocationUsage,
  AllocationView as Allocation,
  AuthMethodView as AuthMethod,
  BindingRuleView as BindingRule,
  CheckResult,
  ClusterEvent,
  ExecOutput,
  FileInfo,
  HostUsage,
  JobAction,
  JobPlan,
  JobStub,
  KeyView as DataKey,
  NamespaceView as Namespace,
  NodePoolView as NodePool,
  NodeStub,
  PolicyStub as AclPolicyStub,
  PolicyView as AclPolicy,
  ScaleStatus,
  ScalingPolicyStub,
  TerminalSize,
  TokenView as AclToken,
  Variable,
  VariableStub,
} from "@drover/api";
export { DroverError, type ErrorCode } from "@drover/base";
export type {
  AclRole,
  Deployment,
  Evaluation,
  Job,
  Node,
  RemoteTask,
  ServiceRegistration,
  ScalingEvent,
  ScalingPolicy,
  WrittenJob as JobSpec,
} from "@drover/model";
export { connect } from "./connect.js";
export type { Answer, CallOptions, CommandInput, Drover } from "./drover.js";
export { ResponseError } from "./errors.js";
export type { ConnectOptions } from "./settings.js";
