import type { Allocation, AllocationStub, Drover } from "@drover/sdk";
import { findOne } from "../cluster/prefixes.js";
import { type Detail, shortId, when } from "../terminal/format.js";
import { tableOf } from "../terminal/layout.js";

const WHOLE_ID = /^[\da-f-]{36}$/;

export async function findAllocation(drover: Drover, typed: string): Promise<Allocation> {
  const start = typed.toLowerCase();
  // A whole ID is found in any namespace.
  if (WHOLE_ID.test(start)) return drover.allocations.read({ id: start });
  const { ID } = await findOne(start, {
    noun: "allocation",
    search: (prefix) => drover.allocations.list({ prefix, task_states: false }),
    list: (matches) => allocationTable(matches, { verbose: true }),
  });
  return drover.allocations.read({ id: ID });
}

export function newestFirst<T extends { readonly CreateIndex: number }>(rows: readonly T[]): T[] {
  return rows.toSorted((a, b) => b.CreateIndex - a.CreateIndex);
}

export function allocationTable(
  allocations: readonly (AllocationStub | Allocation)[],
  detail: Detail,
): string[] {
  if (allocations.length === 0) return ["No allocations placed"];
  return tableOf(newestFirst(allocations), [
    ["ID", ({ ID }) => shortId(ID, detail)],
    detail.verbose && ["Eval ID", ({ EvalID }) => EvalID],
    ["Node ID", ({ NodeID }) => shortId(NodeID, detail)],
    detail.verbose && ["Node Name", ({ NodeName }) => NodeName],
    ["Task Group", ({ TaskGroup }) => TaskGroup],
    ["Version", ({ JobVersion }) => JobVersion],
    ["Desired", ({ DesiredStatus }) => DesiredStatus],
    ["Status", ({ ClientStatus }) => ClientStatus],
    ["Created", ({ CreateTime }) => when(CreateTime, detail)],
    ["Modified", ({ ModifyTime }) => when(ModifyTime, detail)],
  ]);
}
