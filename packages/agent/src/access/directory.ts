import type { Directory } from "@drover/api";
import type { Client } from "@drover/client";

/** A client knows only its own allocations, and throws "not-found" for any other. */
export function directoryOf(client: Client | undefined): Directory {
  return {
    namespaceOf: (_kind, id) => client?.outlineOf(id).namespace,
    driverOf: (id, task) => client?.outlineOf(id).drivers.get(task),
    // One node's request for another's disk comes by way of a server.
    isSucceededOn: () => false,
  };
}
