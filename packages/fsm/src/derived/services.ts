// The catalogue is a function of the allocations and their nodes. No command writes to it, so it cannot drift from them.
import {
  type Allocation,
  isClientTerminal,
  isEqual,
  type Node,
  serviceIdOf,
  type ServiceRegistration,
  variantKey,
} from "@drover/model";
import type { Transaction } from "../commands/command.js";
import type { Change } from "../tables/table.js";

type Content = Omit<ServiceRegistration, "CreateIndex" | "ModifyIndex">;

export function trackServices(tx: Transaction): void {
  const affected = new Set<string>();
  for (const change of tx.allocations.changes) {
    const row = change.after?.Services ? change.after : change.before;
    if (row?.Services && alters(change, ["Services", "ClientStatus", "DesiredStatus"])) affected.add(row.ID);
  }
  for (const change of tx.nodes.changes) {
    if (!change.before || !alters(change, ["Status", "Datacenter"])) continue;
    for (const { ID, Services } of tx.allocations.by("node", change.before.ID))
      if (Services) affected.add(ID);
  }
  for (const id of affected) settle(tx, id);
  trackVariants(tx);
}

function trackVariants(tx: Transaction): void {
  const touched = new Map<string, ServiceRegistration>();
  for (const { before, after } of tx.services.changes) {
    if (before && after && isEqual({ ...before, Health: after.Health, ModifyIndex: tx.index }, after))
      continue;
    for (const row of [before, after]) if (row) touched.set(variantKey(row), row);
  }
  for (const [key, { Namespace, ServiceName, Tags }] of touched) {
    const variant = { Namespace, ServiceName, Tags, ModifyIndex: tx.index };
    if (tx.services.count("variant", key) > 0) tx.serviceVariants.put(variant);
    else tx.serviceVariants.delete(variant);
  }
}

function alters<R>({ before, after }: Change<R>, keys: readonly (keyof R)[]): boolean {
  return keys.some((key) => before?.[key] !== after?.[key]);
}

/** A node that is only disconnected may still be serving, but cannot withdraw what has been stopped meanwhile. */
function isListed(allocation: Allocation, node: Node): boolean {
  if (isClientTerminal(allocation) || node.Status === "down") return false;
  const isOutOfReach = node.Status === "disconnected" || allocation.ClientStatus === "unknown";
  return allocation.DesiredStatus === "run" || !isOutOfReach;
}

function settle(tx: Transaction, allocationId: string): void {
  const wanted = new Map(contentsOf(tx, tx.allocations.get(allocationId)).map((one) => [one.ID, one]));
  for (const row of tx.services.by("allocation", allocationId)) {
    const { CreateIndex, ModifyIndex: _, ...had } = row;
    const content = wanted.get(row.ID);
    wanted.delete(row.ID);
    if (!content) tx.services.delete(row);
    else if (!isEqual(content, had)) tx.services.put({ ...content, CreateIndex, ModifyIndex: tx.index });
  }
  for (const content of wanted.values())
    tx.services.put({ ...content, CreateIndex: tx.index, ModifyIndex: tx.index });
}

function contentsOf(tx: Transaction, allocation: Allocation | undefined): Content[] {
  const node = allocation && tx.nodes.get(allocation.NodeID);
  if (!node || !allocation.Services || !isListed(allocation, node)) return [];
  const { ID: AllocID, Namespace, NodeID, NodeName, JobID } = allocation;
  return allocation.Services.Instances.map((instance) => {
    const { ServiceName, Tags, Address, Port, Meta, Health } = instance;
    const ID = serviceIdOf(allocation, instance);
    return {
      ID,
      ServiceName,
      Namespace,
      NodeID,
      NodeName,
      Datacenter: node.Datacenter,
      JobID,
      AllocID,
      Tags,
      Address,
      Port,
      Meta,
      Health,
    };
  });
}
