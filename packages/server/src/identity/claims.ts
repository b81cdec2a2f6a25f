// What a workload's token says. Vault's roles and Consul's rules match these names, which are Nomad's.
import { after, type UnixNanos } from "@drover/base";
import { type Allocation, audienceOf, type Identity, type Job } from "@drover/model";

export interface Header {
  readonly alg: "RS256";
  readonly kid: string;
  readonly typ: "JWT";
}

/** Times are in Unix seconds. */
export interface Claims {
  readonly aud: string | readonly string[] | undefined;
  readonly exp: number | undefined;
  readonly iat: number;
  readonly iss: string | undefined;
  readonly jti: string;
  readonly nbf: number;
  readonly nomad_allocation_id: string;
  /** The parent's, for the child of a periodic or parameterized job. */
  readonly nomad_job_id: string;
  readonly nomad_namespace: string;
  readonly nomad_task: string;
  readonly sub: string;
}

export interface Subject {
  readonly allocation: Allocation;
  readonly job: Job;
  readonly task: string;
  readonly identity: Identity;
}

interface Occasion {
  readonly region: string;
  readonly issuer: string | undefined;
  readonly now: UnixNanos;
  readonly tokenId: string;
}

export function claimsOf({ allocation, job, task, identity }: Subject, occasion: Occasion): Claims {
  const { region, issuer, now, tokenId } = occasion;
  const audience = audienceOf(identity);
  const jobId = job.ParentID || job.ID;
  const issued = Math.floor(now / 1e9);
  return {
    aud: audience.length > 1 ? audience : audience[0],
    // Whole seconds would cut a short life shorter than its holder can renew in.
    exp: identity.TTL > 0 ? Math.max(Math.floor(after(now, identity.TTL) / 1e9), issued + 2) : undefined,
    iat: issued,
    iss: issuer,
    jti: tokenId,
    nbf: issued,
    nomad_allocation_id: allocation.ID,
    nomad_job_id: jobId,
    nomad_namespace: job.Namespace,
    nomad_task: task,
    sub: [region, job.Namespace, jobId, allocation.TaskGroup, task, identity.Name].join(":"),
  };
}
