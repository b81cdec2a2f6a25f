import { DroverError, mapValues, quote } from "@drover/base";
import { hasNamespace } from "@drover/model";
import type { AllocationContext } from "../allocations/context.js";
import type { Hook } from "../hooks.js";
import { groupInterpolator } from "../tasks/environment.js";
import { circumstancesOf } from "../tasks/run-spec.js";

export const groupNetwork: Hook<AllocationContext> = {
  name: "network",
  async setUp(allocation, signal) {
    const { node, assignment, group } = allocation;
    const network = group.Networks.find(hasNamespace);
    if (!network) return;
    if (!node.host.networks)
      throw new DroverError("invalid", `this node has no network ${quote(network.Mode)}`);
    const args = {
      NOMAD_ALLOC_ID: assignment.ID,
      NOMAD_GROUP_NAME: assignment.TaskGroup,
      NOMAD_JOB_ID: assignment.JobID,
      NOMAD_NAMESPACE: assignment.Namespace,
      NOMAD_REGION: node.region,
    };
    const written = mapValues(network.CNI?.Args ?? {}, groupInterpolator(circumstancesOf(allocation)));
    const request = {
      allocationId: assignment.ID,
      mode: network.Mode,
      ports: assignment.AllocatedResources.Shared.Ports,
      // Plugins may grant access by these, so a job cannot pass for another.
      args: { ...written, ...args },
    };
    allocation.network = await node.host.networks.attach(request, signal);
  },
  async tearDown({ node, assignment, group }) {
    if (group.Networks.some(hasNamespace)) await node.host.networks?.detach(assignment.ID);
  },
};
