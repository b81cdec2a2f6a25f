import type { Node } from "@drover/model";

export interface NodeStub extends Pick<
  Node,
  | "ID"
  | "Name"
  | "Datacenter"
  | "NodeClass"
  | "NodePool"
  | "Drain"
  | "LastDrain"
  | "SchedulingEligibility"
  | "Status"
  | "StatusDescription"
  | "Drivers"
  | "HostVolumes"
  | "CreateIndex"
  | "ModifyIndex"
> {
  readonly Address: string;
  readonly Version: string;
  readonly Attributes?: Node["Attributes"];
  readonly NodeResources?: Node["NodeResources"];
  readonly ReservedResources?: Node["ReservedResources"];
}

export interface NodeReceipt {
  /** Null if there is nothing for the scheduler to do. */
  readonly EvalIDs: readonly string[] | null;
  readonly EvalCreateIndex: number;
  readonly NodeModifyIndex: number;
  readonly Index: number;
}
