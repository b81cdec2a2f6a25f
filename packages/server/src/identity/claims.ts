// What a workload's token says. Vault's roles and Consul's rules match these names, which are Nomad's.
import { after, type UnixNanos } from "@drover/base";
import { type Allocation, audienceOf, type Identity, type Job } from "@drover/model";
import type { VaultClaims } from "../vault/claims.js";

export interface Header {
  readonly alg: "RS256";
  readonly kid: string;
  readonly typ: "JWT";
}

/** Times are in Unix seconds. */
export interface Claims extends VaultClaims {
  readonly aud: string | readonly string[] | undefined;
  readonly consul_namespace: string | undefined;
  readonly exp: number | undefined;
  readonly iat: number;
  readonly iss: string | undefined;
  readonly jti: string;
  readonly nbf: number;
  readonly nomad_allocation_id: string;
  /** The parent's, for the child of a periodic or parameterized job. */
  readonly nomad_job_id: string;
  readonly nomad_namespace: string;
  /** A token has one of these two. */
  readonly nomad_service: string | undefined;
  readonly nomad_task: string | undefined;
  readonly sub: string;
}

export interface Subject {
  readonly allocation: Allocation;
  readonly job: Job;
  readonly task: string;
  /** The name of the service, if the identity is a service's. */
  readonly service?: string;
  readonly identity: Pick<Identity, "Name" | "Audience" | "TTL">;
  /** Of an identity for Consul. */
  readonly consulNamespace?: string;
  /** Of an identity for Vault. */
  readonly vault?: VaultClaims;
}

interface Occasion {
  readonly region: string;
  readonly issuer: string | undefined;
  readonly now: UnixNanos;
  readonly tokenId: string;
}

export function claimsOf(subject: Subject, occasion: Occasion): Claims {
  const { allocation, job, task, service, identity } = subject;
  const { region, issuer, now, tokenId } = occasion;
  const audience = audienceOf(identity);
  const jobId = job.ParentID || job.ID;
  const issued = Math.floor(now / 1e9);
  return {
    aud: audience.length > 1 ? audience : audience[0],
    consul_namespace: subject.consulNamespace || undefined,
    // Whole seconds would cut a short life shorter than its holder can renew in.
    exp: identity.TTL > 0 ? Math.max(Math.floor(after(now, identity.TTL) / 1e9), issued + 2) : undefined,
    iat: issued,
    iss: issuer,
    jti: tokenId,
    nbf: issued,
    nomad_allocation_id: allocation.ID,
    nomad_job_id: jobId,
    nomad_namespace: job.Namespace,
    nomad_service: service,
    nomad_task: service ? undefined : task,
    sub: [region, job.Namespace, jobId, allocation.TaskGroup, service ?? task, identity.Name].join(":"),
    ...subject.vault,
  };
}
