// From a token to whom it stands for, by the tables as they are.
import {
  type Bearer,
  birthrightOf,
  isAttachedTo,
  type NodeClaim,
  readNodeToken,
  type Workload,
} from "@drover/acl";
import { isOwner, type Tables } from "@drover/fsm";
import { type AclPolicy, type AclToken, ANONYMOUS, hashOfSecret, jobKey } from "@drover/model";
import { workloadOf, workloadOn } from "../identity/verify.js";

const ORDINARY = { IsManagement: false, ExpiresAt: null };

/** Undefined for one that is unknown. Whether it has expired is for the caller to judge. */
export function bearerOf(tables: Tables, token: string): Bearer | undefined {
  if (token === "")
    return { Kind: "anonymous", ID: "", Name: "", Policies: policiesNamed(tables, [ANONYMOUS]), ...ORDINARY };
  const node = readNodeToken(token);
  if (node) return ofNode(tables, node);
  if (token.includes(".")) {
    const workload = workloadOf(tables, token);
    return workload && ofWorkload(tables, workload);
  }
  const [stored] = tables.aclTokens.by("secret", hashOfSecret(token));
  return stored && ofToken(tables, stored);
}

function ofNode(tables: Tables, { nodeId, secret, ward }: NodeClaim): Bearer | undefined {
  if (!isOwner(tables, nodeId, hashOfSecret(secret))) return undefined;
  if (ward) {
    const workload = workloadOn(tables, nodeId, ward);
    return workload && ofWorkload(tables, workload);
  }
  return { Kind: "node", ID: nodeId, Name: tables.nodes.peek(nodeId)?.Name ?? "", Policies: [], ...ORDINARY };
}

function ofToken(tables: Tables, { AccessorID: ID, Name, Type, ExpiresAt, ...links }: AclToken): Bearer {
  const ofRoles = links.RoleIDs.flatMap((id) => tables.aclRoles.get(id)?.Policies ?? []);
  const Policies = policiesNamed(tables, [...links.Policies, ...ofRoles.map((link) => link.Name)]);
  return { Kind: "token", ID, Name, IsManagement: Type === "management", Policies, ExpiresAt };
}

function ofWorkload(tables: Tables, workload: Workload): Bearer {
  const { AllocationID: ID, Namespace, JobID, Group, Task, ExpiresAt } = workload;
  const attached = [JobID, ""]
    .flatMap((one) => tables.aclPolicies.by("job", jobKey({ Namespace, JobID: one })))
    .filter(({ JobACL }) => JobACL && isAttachedTo(JobACL, workload));
  const Policies = [{ Name: "", RulesJSON: birthrightOf(workload) }, ...attached];
  const Name = [Namespace, JobID, Group, Task].join(":");
  return { Kind: "workload", ID, Name, IsManagement: false, Policies, ExpiresAt };
}

function policiesNamed({ aclPolicies }: Tables, names: readonly string[]): AclPolicy[] {
  return [...new Set(names)].flatMap((name) => aclPolicies.get(name) ?? []);
}
