// A job's history.
import { bool, int, string, type VersionTag } from "@drover/model";
import { blocking, envelope, json, namespaced, type Operation, requestBody } from "../operation.js";
import { count, flag, required, text } from "../params.js";
import type { JobReceipt, JobVersions, Receipt } from "../views/jobs.js";
import { CONSULTATION_MS } from "../consultation.js";

const ofJob = { ...namespaced, id: required() };
const writes = { kind: "write", params: ofJob } as const;
const tags = {
  ...writes,
  permission: "namespace:tag-job-version",
  params: { ...ofJob, name: required() },
} as const;
const ofVersion = { JobID: string(), JobVersion: int({ min: 0 }).optional(), ...envelope };

export const versionOperations = {
  "jobs.versions": {
    kind: "read",
    route: "GET /v1/job/*id/versions",
    permission: "namespace:read-job",
    params: { ...blocking, ...ofJob, diffs: flag(), diff_tag: text(), diff_version: count(null) },
    returns: json<JobVersions>(),
  },
  "jobs.revert": {
    ...writes,
    route: "PUT /v1/job/*id/revert",
    permission: "namespace:revert-job",
    body: requestBody({
      ...ofVersion,
      EnforcePriorVersion: int({ min: 0 }).optional(),
      ConsulToken: string(),
      VaultToken: string(),
    }),
    consults: CONSULTATION_MS,
    returns: json<JobReceipt>(),
  },
  "jobs.setStable": {
    ...writes,
    route: "PUT /v1/job/*id/stable",
    permission: "namespace:stable-job",
    body: requestBody({ ...ofVersion, Stable: bool() }),
    returns: json<Receipt>(),
  },
  "jobs.tag": {
    ...tags,
    route: "PUT /v1/job/*id/versions/:name/tag",
    /** With no version, it tags the current one. */
    body: requestBody({ Version: int({ min: 0 }).optional(), Description: string(), ...envelope }),
    isBodyOptional: true,
    returns: json<VersionTag & Receipt>(),
  },
  "jobs.untag": { ...tags, route: "DELETE /v1/job/*id/versions/:name/tag", returns: json<Receipt>() },
} as const satisfies Record<string, Operation>;
