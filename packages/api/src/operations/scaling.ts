// What autoscalers read and write.
import { bool, freeForm, int, type ScalingPolicy, string, stringMap } from "@drover/model";
import { blocking, envelope, json, listing, namespaced, type Operation, requestBody } from "../operation.js";
import { required, text } from "../params.js";
import type { JobReceipt } from "../views/jobs.js";
import type { ScaleStatus, ScalingPolicyStub } from "../views/scaling.js";

const ofJob = { ...namespaced, id: required() };

export const scalingOperations = {
  "jobs.scale": {
    kind: "write",
    route: "PUT /v1/job/*id/scale",
    permission: "namespace:scale-job",
    params: ofJob,
    body: requestBody({
      /** It names the `Group`, and may repeat the `Job` and `Namespace`. */
      Target: stringMap(),
      /** With none, only the event is recorded. */
      Count: int({ min: 0 }).optional(),
      Message: string(),
      Error: bool(),
      Meta: freeForm(),
      /** Other than 0, it is where the job must be. */
      JobModifyIndex: int({ min: 0 }),
      /** For Sentinel policies, of which there are none. It does not lift the group's bounds. */
      PolicyOverride: bool(),
      ...envelope,
    }),
    returns: json<JobReceipt>(),
  },
  "jobs.scaleStatus": {
    kind: "read",
    route: "GET /v1/job/*id/scale",
    permission: "namespace:read-job-scaling",
    params: { ...blocking, ...ofJob },
    returns: json<ScaleStatus>(),
  },
  "scalingPolicies.list": {
    kind: "read",
    route: "GET /v1/scaling/policies",
    permission: "namespace:list-scaling-policies",
    /** The start of a type is enough. */
    params: { ...blocking, ...namespaced, ...listing, job: text(), type: text() },
    returns: json<ScalingPolicyStub[]>(),
  },
  "scalingPolicies.read": {
    kind: "read",
    route: "GET /v1/scaling/policy/:id",
    permission: "scalingPolicy:read-scaling-policy",
    params: { ...blocking, id: required() },
    returns: json<ScalingPolicy>(),
  },
} as const satisfies Record<string, Operation>;
