// Steering a deployment that is under way.
import { bool, string, strings } from "@drover/model";
import { envelope, json, type Operation, requestBody } from "../operation.js";
import { required } from "../params.js";
import type { DeploymentReceipt } from "../views/deployments.js";

const steers = {
  kind: "write",
  params: { id: required() },
  returns: json<DeploymentReceipt>(),
} as const;

const repeats = { DeploymentID: string(), ...envelope };
const needsNoBody = { body: requestBody(repeats), isBodyOptional: true } as const;

export const deploymentOperations = {
  "deployments.promote": {
    ...steers,
    route: "PUT /v1/deployment/promote/:id",
    permission: "deployment:promote-deployment",
    body: requestBody({ ...repeats, All: bool(), Groups: strings() }),
  },
  /** Resumes it, if `Pause` is false. */
  "deployments.pause": {
    ...steers,
    route: "PUT /v1/deployment/pause/:id",
    permission: "deployment:pause-deployment",
    body: requestBody({ ...repeats, Pause: bool() }),
  },
  "deployments.fail": {
    ...steers,
    ...needsNoBody,
    route: "PUT /v1/deployment/fail/:id",
    permission: "deployment:fail-deployment",
  },
  "deployments.unblock": {
    ...steers,
    ...needsNoBody,
    route: "PUT /v1/deployment/unblock/:id",
    permission: "deployment:unblock-deployment",
  },
  "deployments.setHealth": {
    ...steers,
    route: "PUT /v1/deployment/allocation-health/:id",
    permission: "deployment:set-alloc-health-deployment",
    body: requestBody({ ...repeats, HealthyAllocationIDs: strings(), UnhealthyAllocationIDs: strings() }),
  },
} as const satisfies Record<string, Operation>;
