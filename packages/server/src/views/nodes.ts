import type { NodeStub } from "@drover/api";
import { lookUp, parseAddress } from "@drover/base";
import type { Node } from "@drover/model";

export function nodeStub(node: Node, { resources, os }: { resources: boolean; os: boolean }): NodeStub {
  return {
    ID: node.ID,
    Name: node.Name,
    Address: node.HTTPAddr && parseAddress(node.HTTPAddr, 0).host,
    Datacenter: node.Datacenter,
    NodeClass: node.NodeClass,
    NodePool: node.NodePool,
    Version: lookUp(node.Attributes, "nomad.version") ?? "",
    Drain: node.Drain,
    LastDrain: node.LastDrain,
    SchedulingEligibility: node.SchedulingEligibility,
    Status: node.Status,
    StatusDescription: node.StatusDescription,
    Drivers: node.Drivers,
    HostVolumes: node.HostVolumes,
    CreateIndex: node.CreateIndex,
    ModifyIndex: node.ModifyIndex,
    ...(os && { Attributes: { "os.name": lookUp(node.Attributes, "os.name") ?? "" } }),
    ...(resources && { NodeResources: node.NodeResources, ReservedResources: node.ReservedResources }),
  };
}
