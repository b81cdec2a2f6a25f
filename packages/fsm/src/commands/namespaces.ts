import { DroverError, quote } from "@drover/base";
import {
  DEFAULT_NAMESPACE,
  isClientTerminal,
  jobKey,
  type Namespace,
  variableKey,
  volumeKey,
} from "@drover/model";
import { needsHome } from "../admission.js";
import type { Tables } from "../tables/tables.js";
import type { Transaction } from "./command.js";

export const namespaceCommands = {
  /** New capabilities bind only the jobs that are submitted from now on. */
  "namespace.put"(tx: Transaction, spec: Namespace): null {
    const CreateIndex = tx.namespaces.get(spec.Name)?.CreateIndex ?? tx.index;
    tx.namespaces.put({ ...spec, CreateIndex, ModifyIndex: tx.index });
    return null;
  },

  /** Its dead jobs are left for garbage collection. */
  "namespace.delete"(tx: Transaction, { Name }: Pick<Namespace, "Name">): null {
    if (Name === DEFAULT_NAMESPACE) throw new DroverError("invalid", "can not delete default namespace");
    const namespace = tx.namespaces.get(Name);
    if (!namespace) throw new DroverError("not-found", "namespace not found");
    const tenants = tenantsOf(tx, Name);
    if (tenants) throw new DroverError("conflict", `namespace ${quote(Name)} has ${tenants}`);
    tx.namespaces.delete(namespace);
    return null;
  },
};

function tenantsOf(tables: Tables, Namespace: string): string | undefined {
  const { jobs, allocations, variables, csiVolumes, hostVolumes } = tables;
  for (const head of jobs.scan(jobKey({ Namespace, JobID: "" })))
    if (needsHome(tables, head)) return `non-terminal jobs, such as ${quote(head.JobID)}`;
  for (const { Path } of variables.scan(variableKey({ Namespace, Path: "" })))
    return `variables associated with it, such as ${quote(Path)}`;
  for (const { ID } of csiVolumes.scan(volumeKey({ Namespace, VolumeID: "" })))
    return `CSI volumes, such as ${quote(ID)}`;
  for (const { Name } of hostVolumes.by("namespace", Namespace))
    return `host volumes, such as ${quote(Name)}`;
  for (const allocation of allocations.byAge([Namespace], { reverse: true }))
    if (!isClientTerminal(allocation)) return `non-terminal allocations, such as ${allocation.ID}`;
  return undefined;
}
