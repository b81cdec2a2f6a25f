// Checks a workload's token. It is synchronous, as every judgement of a request is, and so does without jose.
import { verify } from "node:crypto";
import type { Ward, Workload } from "@drover/acl";
import { isDictionary, unixNanos } from "@drover/base";
import { type Tables, versionOf } from "@drover/fsm";
import { groupOf, isClientTerminal, OWN_AUDIENCE } from "@drover/model";
import type { Claims } from "./claims.js";

/** Our headers take about 100 characters, and a stranger's is parsed before anything vouches for it. */
const JWT = /^([\w-]{1,256})\.([\w-]+)\.([\w-]+)$/;

/**
 * Whom a JWT stands for, if one of the cluster's keys signed it and its allocation has not ended. One that has been
 * told to stop has not, so its tasks can still clean up. Expiry is for the caller to judge.
 */
export function workloadOf(tables: Tables, jwt: string): Workload | undefined {
  const claims = verifiedClaims(tables, jwt);
  // Otherwise a service that was shown a token could use it here.
  if (!claims || ![claims.aud ?? OWN_AUDIENCE].flat().includes(OWN_AUDIENCE)) return undefined;
  const allocation = tables.allocations.get(claims.nomad_allocation_id);
  if (!allocation || isClientTerminal(allocation)) return undefined;
  return {
    AllocationID: allocation.ID,
    Namespace: claims.nomad_namespace,
    JobID: claims.nomad_job_id,
    Group: allocation.TaskGroup,
    Task: claims.nomad_task ?? "",
    ExpiresAt: claims.exp === undefined ? null : unixNanos(claims.exp * 1e9),
  };
}

/** Whom a node stands for when it acts for a task: the same as that task's own token would. */
export function workloadOn(
  tables: Tables,
  nodeId: string,
  { allocationId, task }: Ward,
): Workload | undefined {
  const allocation = tables.allocations.get(allocationId);
  if (allocation?.NodeID !== nodeId || isClientTerminal(allocation)) return undefined;
  const job = versionOf(tables, allocation);
  if (!groupOf(job, allocation.TaskGroup)?.Tasks.some(({ Name }) => Name === task)) return undefined;
  return {
    AllocationID: allocation.ID,
    Namespace: job.Namespace,
    JobID: job.ParentID || job.ID,
    Group: allocation.TaskGroup,
    Task: task,
    ExpiresAt: null,
  };
}

function verifiedClaims(tables: Tables, jwt: string): Claims | undefined {
  const [, head = "", body = "", signature = ""] = JWT.exec(jwt) ?? [];
  const header = decode(head);
  if (!isDictionary(header) || header["alg"] !== "RS256" || typeof header["kid"] !== "string")
    return undefined;
  const signing = tables.dataKeys.get(header["kid"])?.Signing;
  if (!signing) return undefined;
  const key = { format: "jwk", key: { kty: "RSA", ...signing.Public } } as const;
  const isSigned = verify("sha256", Buffer.from(`${head}.${body}`), key, Buffer.from(signature, "base64url"));
  return isSigned ? (decode(body) as Claims) : undefined;
}

function decode(part: string): unknown {
  try {
    return JSON.parse(Buffer.from(part, "base64url").toString());
  } catch {
    return undefined;
  }
}
