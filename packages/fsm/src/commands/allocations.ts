import { DroverError, toTimestamp } from "@drover/base";
import {
  type Allocation,
  type AllocationHealth,
  BEING_MIGRATED,
  type DesiredTransition,
  isClientTerminal,
  isTerminal,
  registrationKey,
  runsToCompletion,
  serviceIdOf,
  type ServiceRegistration,
} from "@drover/model";
import { requireHome } from "../admission.js";
import { currentJob, versionOf } from "../jobs.js";
import type { Transaction } from "./command.js";
import { evaluate } from "./evaluations.js";

interface Stop extends Pick<DesiredTransition, "NoShutdownDelay" | "Reschedule"> {
  readonly ID: string;
}

export const allocationCommands = {
  /** The service returns with the allocation's next listing, if it is still in that. */
  "allocation.unlist"(tx: Transaction, service: Pick<ServiceRegistration, "Namespace" | "ID">): null {
    const allocation = tx.allocations.get(tx.services.get(registrationKey(service))?.AllocID ?? "");
    if (!allocation?.Services) throw new DroverError("not-found", "service registration not found");
    const { Revision, Instances } = allocation.Services;
    const Services = {
      Revision,
      Instances: Instances.filter((one) => serviceIdOf(allocation, one) !== service.ID),
    };
    tx.allocations.put({ ...allocation, Services, ModifyIndex: tx.index, ModifyTime: tx.now });
    return null;
  },

  /** Has it replaced. One that has ended stays as it ended. */
  "allocation.stop"(tx: Transaction, { ID, ...marks }: Stop): { readonly EvalID: string } {
    const allocation = tx.allocations.get(ID);
    if (!allocation) throw new DroverError("not-found", "allocation not found");
    const job = currentJob(tx, allocation);
    if (job && isClientTerminal(allocation)) requireHome(tx, job);
    if (!isTerminal(allocation)) displace(tx, allocation, marks);
    else if (marks.NoShutdownDelay && !isClientTerminal(allocation))
      mark(tx, allocation, { NoShutdownDelay: true });
    return { EvalID: evaluate(tx, allocation, "alloc-stop").ID };
  },
};

/**
 * Marks it to migrate. The scheduler would stop and replace it in one plan, so work that may yet finish by itself is
 * stopped here, and its job is evaluated once it has ended.
 */
export function displace(tx: Transaction, allocation: Allocation, marks: DesiredTransition = {}): void {
  instruct(tx, allocation, {
    DesiredTransition: { ...allocation.DesiredTransition, ...marks, Migrate: true },
    ...(isBatch(tx, allocation) && { DesiredStatus: "stop", DesiredDescription: BEING_MIGRATED }),
  });
}

export function mark(tx: Transaction, allocation: Allocation, marks: DesiredTransition): void {
  instruct(tx, allocation, { DesiredTransition: { ...allocation.DesiredTransition, ...marks } });
}

/** Changes what the servers decide about an allocation, so that its client hears of it. */
export function instruct(tx: Transaction, allocation: Allocation, changes: Partial<Allocation>): void {
  const { index, now } = tx;
  tx.allocations.put({
    ...allocation,
    ...changes,
    AllocModifyIndex: index,
    ModifyIndex: index,
    ModifyTime: now,
  });
}

export function verdict(tx: Transaction, known: AllocationHealth | null, Healthy: boolean): AllocationHealth {
  return { Canary: known?.Canary ?? false, Healthy, Timestamp: toTimestamp(tx.now) };
}

export function isBatch(tx: Transaction, allocation: Allocation): boolean {
  return runsToCompletion(versionOf(tx, allocation).Type);
}
