import type { Indexed } from "../cluster/row.js";
import { about, block, one, string, unsupported } from "../schema/index.js";
import { hasPlainName, hasShortDescription, readBack } from "./naming.js";
import type { Rules } from "./rules.js";

/** The policy of a request that carries no token. */
export const ANONYMOUS = "anonymous";

/** The workloads whose identities have a policy. An empty field stands for all. */
export interface JobAcl {
  readonly Namespace: string;
  readonly JobID: string;
  readonly Group: string;
  readonly Task: string;
}

export interface AclPolicy extends Indexed {
  readonly Name: string;
  readonly Description: string;
  /** As it was written. */
  readonly Rules: string;
  readonly RulesJSON: Rules;
  readonly JobACL: JobAcl | null;
}

export const MOST_RULES_BYTES = 256 << 10;

const JobAclSpec = block("JobACL", {
  Namespace: string(),
  JobID: string(),
  Group: string(),
  Task: string(),
}).check(function* ({ Namespace, JobID, Group, Task }) {
  if (JobID && !Namespace) yield "namespace must be set to set job ID";
  if (Group && !JobID) yield "job ID must be set to set group";
  if (Task && !Group) yield "group must be set to set task";
});

export const PolicySpec = block("policy", {
  Name: string(),
  Description: string(),
  Rules: string(),
  JobACL: one(JobAclSpec),
  RulesJSON: unsupported(false).serverOwned(),
  ...readBack,
}).check(hasPlainName, hasShortDescription, function* ({ Rules: text }) {
  if (Buffer.byteLength(text) > MOST_RULES_BYTES)
    yield about("Rules", `A policy's rules can be at most ${MOST_RULES_BYTES >> 10} KiB.`);
});
