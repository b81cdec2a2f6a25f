// Clearing away what is over, ahead of its time.
import { string, strings } from "@drover/model";
import { envelope, json, type Operation, requestBody } from "../operation.js";
import { required, text } from "../params.js";
import type { Receipt } from "../views/jobs.js";

const chore = { kind: "write", permission: "management", params: {}, returns: json<Receipt>() } as const;

/** Deletes the folders of allocations that have ended. It answers once they are gone. */
const freesDisk = { kind: "node", acts: true, isAlsoGet: true, returns: json<Receipt>() } as const;

export const housekeepingOperations = {
  "nodes.gc": {
    ...freesDisk,
    route: "PUT /v1/client/gc",
    permission: "node:write",
    params: { node_id: text() },
  },
  "allocations.gc": {
    ...freesDisk,
    route: "PUT /v1/client/allocation/:id/gc",
    permission: "allocation:gc-allocation",
    params: { id: required() },
  },
  "system.gc": { ...chore, route: "PUT /v1/system/gc" },
  "system.reconcileSummaries": { ...chore, route: "PUT /v1/system/reconcile/summaries" },
  /** Only while the broker is paused. */
  "evaluations.delete": {
    ...chore,
    route: "DELETE /v1/evaluations",
    body: requestBody({ EvalIDs: strings(), Filter: string(), ...envelope }),
    returns: json<Receipt & { readonly Count: number }>(),
  },
} as const satisfies Record<string, Operation>;
