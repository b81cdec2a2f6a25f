// What an identity for Vault says beyond any other, for roles to bind and policies to be templated on.
import { type Dictionary, lookUp, mapValues } from "@drover/base";
import type { Allocation, Job, Node, Vault } from "@drover/model";

export interface VaultClaims {
  readonly vault_namespace?: string | undefined;
  readonly vault_role?: string | undefined;
  readonly extra_claims?: Dictionary<string> | undefined;
}

interface Holder {
  readonly region: string;
  readonly allocation: Allocation;
  readonly job: Job;
  readonly task: string;
  readonly node: Node | undefined;
}

/** `extra` is from the servers' configuration. A reference in it that means nothing stays as it is. */
export function vaultClaimsOf(
  { Namespace, Role }: Vault,
  extra: Dictionary<string>,
  holder: Holder,
): VaultClaims {
  const { region, allocation, job, task, node } = holder;
  const values = {
    "job.region": region,
    "job.namespace": job.Namespace,
    "job.id": job.ParentID || job.ID,
    "job.node_pool": job.NodePool,
    "group.name": allocation.TaskGroup,
    "alloc.id": allocation.ID,
    "task.name": task,
    "node.id": allocation.NodeID,
    "node.datacenter": node?.Datacenter ?? "",
    "node.pool": node?.NodePool ?? "",
    "node.class": node?.NodeClass ?? "",
    "vault.cluster": "default",
    "vault.namespace": Namespace,
    "vault.role": Role,
  };
  const fill = (text: string): string =>
    text.replaceAll(/\$\{([\w.]+)\}/g, (whole, name: string) => lookUp(values, name) ?? whole);
  return {
    vault_namespace: Namespace || undefined,
    vault_role: Role || undefined,
    extra_claims: Object.keys(extra).length > 0 ? mapValues(extra, fill) : undefined,
  };
}
