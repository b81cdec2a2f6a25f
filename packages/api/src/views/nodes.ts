import type { Node } from "@drover/model";

export interface NodeStub extends Pick<
  Node,
  | "ID"
  | "Name"
  | "Datacenter"
  | "NodeClass"
  | "NodePool"
  | "Drain"
  | "SchedulingEligibility"
  | "Status"
  | "StatusDescription"
  | "Drivers"
  | "CreateIndex"
  | "ModifyIndex"
> {
  readonly Address: string;
  readonly Version: string;
  readonly Attributes?: Node["Attributes"];
  readonly NodeResources?: Node["NodeResources"];
  readonly ReservedResources?: Node["ReservedResources"];
}
