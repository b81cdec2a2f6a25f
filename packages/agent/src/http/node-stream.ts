import { destinationOf, type OperationName, type Request, runOnNode } from "@drover/api";
import type { Roles } from "../roles.js";

/** A client answers for itself and its allocations even with no server in reach. */
export function nodeStream(
  { client, gateway, doorkeeper }: Roles,
  request: Request<OperationName<"node">>,
  signal: AbortSignal,
): AsyncIterable<Uint8Array> {
  const to = destinationOf(request);
  const isHere =
    "nodeId" in to ? ["", client?.nodeId].includes(to.nodeId) : client?.hasAllocation(to.allocationId);
  if (!client || !isHere) return gateway.stream(request, signal);
  return doorkeeper.stream(request, signal, (allowed) => runOnNode(client.handlers, request, allowed));
}
