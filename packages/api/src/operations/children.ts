// Having a periodic or parameterized job start a child.
import { int, string, stringMap } from "@drover/model";
import { envelope, json, namespaced, octets, type Operation, requestBody } from "../operation.js";
import { required, text } from "../params.js";
import type { DispatchReceipt, LaunchReceipt } from "../views/jobs.js";

const dispatches = {
  kind: "write",
  permission: "namespace:dispatch-job",
  /** While a child with this `idempotency_token` exists, it is the answer, and no other is made. */
  params: { ...namespaced, id: required(), idempotency_token: text() },
  returns: json<DispatchReceipt>(),
} as const;

export const childOperations = {
  "jobs.forceLaunch": {
    kind: "write",
    route: "PUT /v1/job/*id/periodic/force",
    permission: "namespace:force-periodic-job",
    params: { ...namespaced, id: required() },
    returns: json<LaunchReceipt>(),
  },
  "jobs.dispatch": {
    ...dispatches,
    route: "PUT /v1/job/*id/dispatch",
    body: requestBody({
      JobID: string(),
      /** In base64. */
      Payload: string(),
      Meta: stringMap(),
      /** Goes into the child's ID, after `dispatch-`. */
      IdPrefixTemplate: string(),
      /** 0 takes the job's. */
      Priority: int({ min: 0, max: 100 }),
      ...envelope,
    }),
    isBodyOptional: true,
  },
  /** For webhooks, which cannot wrap what they send. */
  "jobs.dispatchPayload": {
    ...dispatches,
    route: "PUT /v1/job/*id/dispatch/payload",
    upload: octets("payload"),
  },
} as const satisfies Record<string, Operation>;
