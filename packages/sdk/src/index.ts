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
  Finding,
  HostUsage,
  HostVolumeStub,
  HostVolumeView as HostVolume,
  JobAction,
  JobExplanation,
  JobPlan,
  JobStub,
  KeyView as DataKey,
  NamespaceView as Namespace,
  NodePoolView as NodePool,
  NodeStub,
  PluginStub as CsiPluginStub,
  PluginView as CsiPlugin,
  PolicyStub as AclPolicyStub,
  PolicyView as AclPolicy,
  ScaleStatus,
  ScalingPolicyStub,
  SnapshotView as VolumeSnapshot,
  TerminalSize,
  TokenView as AclToken,
  UpgradeStatus,
  UpgradingServer,
  Variable,
  VariableStub,
  VolumeStub as CsiVolumeStub,
  VolumeView as CsiVolume,
} from "@drover/api";
export { DroverError, type ErrorCode } from "@drover/base";
export type {
  AclRole,
  Deployment,
  Evaluation,
  Forecast,
  Job,
  JobForecast,
  Node,
  Rebalance,
  RebalanceOutcome,
  RemoteTask,
  ServiceRegistration,
  ScalingEvent,
  ScalingPolicy,
  WrittenJob as JobSpec,
} from "@drover/model";
export { connect } from "./connect.js";
export { defineJob, type GroupDefinition, type JobDefinition, type TaskDefinition } from "./define-job.js";
export { type DevCluster, type DevClusterOptions, startDevCluster } from "./dev-cluster.js";
export type { Answer, CallOptions, CommandInput, Drover, RawRequest, RawResponse } from "./drover.js";
export { ResponseError } from "./refusals.js";
export type { ConnectOptions } from "./settings.js";
