import { destinationOf, isIntrospection, type OperationName, type Request, runOnNode } from "@drover/api";
import { DroverError } from "@drover/base";
import type { Roles } from "../roles.js";

/** An agent answers for itself and its allocations even with no server in reach. */
export function nodeStream(
  { config, client, gateway, doorkeeper, introspection }: Roles,
  request: Request<OperationName<"node">>,
  signal: AbortSignal,
): AsyncIterable<Uint8Array> {
  const { name, params } = request;
  if (![config.Region, "global", ""].includes(params["region"] ?? "")) return gateway.stream(request, signal);
  const to = destinationOf(request);
  const isHere =
    "nodeId" in to ? ["", client?.nodeId].includes(to.nodeId) : client?.hasAllocation(to.allocationId);
  if (isIntrospection(name)) {
    if (params["node_id"] && params["server_id"])
      throw new DroverError("invalid", "Cannot target node and server simultaneously");
    if (!isHere || params["server_id"]) return gateway.stream(request, signal);
    return doorkeeper.stream(request, signal, (allowed) =>
      runOnNode(introspection, { ...request, name }, allowed),
    );
  }
  if (!client || !isHere) return gateway.stream(request, signal);
  return doorkeeper.stream(request, signal, (allowed) =>
    runOnNode(client.handlers, { ...request, name }, allowed),
  );
}
