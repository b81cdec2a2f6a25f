// Who may start and stop a remote task. All of these are safe to repeat.
import { after, DroverError, minutes, present, unixNanos } from "@drover/base";
import {
  type Allocation,
  groupOf,
  isHeritable,
  isSilent,
  isTerminal,
  jobKey,
  type OrphanOutcome,
  type RemoteClaim,
  type RemoteIdentity,
  type RemoteTask,
  type Ruling,
  type TaskState,
} from "@drover/model";
import { versionOf } from "../jobs.js";
import type { Transaction } from "./command.js";

/** Well past the 90 s that a client takes at most to send a start, and the 5 minutes that AWS honours a signature. */
const START_WINDOW = minutes(10);
const NEVER = unixNanos(0);

const GRANTED: Ruling = { IsGranted: true, Task: null };
const DENIED: Ruling = { IsGranted: false, Task: null };

type From<T> = T & { readonly NodeID: string };

interface Tending {
  readonly Orphans: readonly Pick<RemoteTask, "ID" | "NodeID">[];
}

export const remoteTaskCommands = {
  /** While a start is in doubt, every claim gets the same ID, so that repeating the start makes no second task. */
  "remoteTask.claim"(tx: Transaction, claim: From<RemoteClaim>): Ruling {
    // Where a replacement may be being planned, no row is made: the plan would not know to move it.
    const node = tx.nodes.get(claim.NodeID);
    if (node && isSilent(node))
      throw new DroverError(
        "conflict",
        `Node ${node.ID} is ${node.Status}: it must heartbeat before it claims.`,
      );
    const allocation = tx.allocations.get(claim.AllocationID);
    if (allocation?.NodeID !== claim.NodeID || isOnItsWayOut(allocation)) return DENIED;
    const driver = driverOf(tx, allocation, claim.Task);
    if (driver === undefined) return DENIED;

    const own = heldFor(tx, allocation, claim.Task);
    const kept = own && keep(tx, own, claim);
    const ID = tx.remoteTasks.get(claim.NewID) ? tx.newId() : claim.NewID;
    const task = kept ?? newRow(tx, allocation, { ID, Task: claim.Task, Driver: driver, Realm: claim.Realm });
    if (task.Handle) return { IsGranted: true, Task: task };
    const Task = change(tx, task, { Starts: task.Starts + 1, StartsUntil: after(tx.now, START_WINDOW) });
    return { IsGranted: true, Task };
  },

  /** Once its stop is granted, no successor can adopt it. */
  "remoteTask.stop"(
    tx: Transaction,
    { ID, AllocationID, NodeID }: Pick<RemoteTask, "ID" | "AllocationID" | "NodeID">,
  ): Ruling {
    const task = tx.remoteTasks.get(ID);
    if (!task || task.Status === "orphaned") return GRANTED;
    if (task.AllocationID !== AllocationID || task.NodeID !== NodeID || task.Status === "waiting")
      return DENIED;
    if (task.Status === "held") change(tx, task, { Status: "ending" });
    return GRANTED;
  },

  /** That an orphan was not found settles nothing while a start may be on its way. */
  "remoteTask.conclude"(tx: Transaction, outcome: From<OrphanOutcome>): Ruling {
    const { ID, NodeID, ModifyIndex, WasFound, Problem } = outcome;
    const task = tx.remoteTasks.get(ID);
    if (task?.Status !== "orphaned" || task.NodeID !== NodeID || task.ModifyIndex !== ModifyIndex)
      return DENIED;
    if (Problem === "" && (WasFound || task.StartsUntil === NEVER)) tx.remoteTasks.delete(task);
    else if (Problem !== task.Problem) change(tx, task, { Problem });
    return GRANTED;
  },

  /** Gives each orphan to a node to stop. */
  "remoteTask.tend"(tx: Transaction, { Orphans }: Tending): null {
    for (const { ID, NodeID } of Orphans) {
      const task = tx.remoteTasks.get(ID);
      if (task?.Status !== "orphaned") continue;
      change(tx, task, { NodeID, StartsUntil: task.StartsUntil <= tx.now ? NEVER : task.StartsUntil });
    }
    return null;
  },

  "remoteTask.forget"(tx: Transaction, { ID }: Pick<RemoteTask, "ID">): null {
    const task = tx.remoteTasks.get(ID);
    if (!task) throw new DroverError("not-found", "remote task not found");
    if (task.Status !== "orphaned")
      throw new DroverError(
        "conflict",
        `Remote task ${ID} is ${task.Status}, and only an orphan can be forgotten.`,
        {
          hint: "Stop its job first.",
        },
      );
    tx.remoteTasks.delete(task);
    return null;
  },
};

/** Moves what `previousId` holds or has left to its successor, which shows their handles from the start. */
export function adopt(tx: Transaction, heir: Allocation, previousId: string): Allocation {
  const tasks = tx.remoteTasks.by("allocation", previousId).filter(isHeritable);
  if (tasks.length === 0) return heir;
  const previous = present(tx.allocations.get(previousId), "an allocation outlasts what it holds");
  tx.allocations.put({ ...previous, AdoptedBy: heir.ID, ModifyIndex: tx.index, ModifyTime: tx.now });
  for (const task of tasks)
    change(tx, task, { Status: "held", AllocationID: heir.ID, NodeID: heir.NodeID, AdoptedFrom: previousId });
  const states = tasks.flatMap(({ Task, Handle: TaskHandle }): [string, TaskState][] =>
    TaskHandle ? [[Task, { State: "pending", Failed: false, Restarts: 0, Events: [], TaskHandle }]] : [],
  );
  return { ...heir, TaskStates: Object.fromEntries(states) };
}

/** For an allocation that is to have no successor after all. */
export function abandon(tx: Transaction, allocationId: string): void {
  for (const task of tx.remoteTasks.by("allocation", allocationId).filter(isHeritable))
    change(tx, task, { Status: "orphaned" });
}

/** A handle is taken even from an allocation that has lost the task, as it may be the only one that knows it. */
export function recordHandles(tx: Transaction, allocation: Allocation): void {
  for (const [Task, { State, Remote, TaskHandle: Handle }] of Object.entries(allocation.TaskStates)) {
    if (!Remote || !Handle) continue;
    const known = tx.remoteTasks.get(Remote.ID);
    const task = known ?? (State === "running" ? rediscovered(tx, allocation, Task, Remote) : undefined);
    if (task && !task.Handle && jobKey(task) === jobKey(allocation))
      change(tx, task, { Handle, StartsUntil: NEVER });
  }
}

export function change(tx: Transaction, task: RemoteTask, changes: Partial<RemoteTask>): RemoteTask {
  const changed = { ...task, ...changes, ModifyIndex: tx.index };
  tx.remoteTasks.put(changed);
  return changed;
}

/** One that started after the backup that has been restored was made, or after it had been given up for. */
function rediscovered(
  tx: Transaction,
  allocation: Allocation,
  Task: string,
  { ID, Realm }: RemoteIdentity,
): RemoteTask | undefined {
  const Driver = driverOf(tx, allocation, Task);
  if (Driver === undefined) return undefined;
  const task = newRow(tx, allocation, { ID, Task, Driver, Realm });
  if (isTerminal(allocation) || allocation.AdoptedBy) return { ...task, Status: "orphaned" };
  return heldFor(tx, allocation, Task) ? { ...task, Status: "orphaned" } : task;
}

function isOnItsWayOut(allocation: Allocation): boolean {
  return isTerminal(allocation) || Boolean(allocation.AdoptedBy || allocation.DesiredTransition.Migrate);
}

/** Lets go of what an allocation has, unless that is still the one for it. From another realm, any task looks ended. */
function keep(tx: Transaction, task: RemoteTask, claim: RemoteClaim): RemoteTask | undefined {
  const neverStarted = task.ID === claim.RefusedID && task.Starts === 1 && !task.Handle;
  const isInSight = task.Realm === claim.Realm;
  if ((task.ID === claim.EndedID && isInSight) || neverStarted) tx.remoteTasks.delete(task);
  else if (task.Status === "held" && isInSight) return task;
  else change(tx, task, { Status: "orphaned" });
  return undefined;
}

function heldFor(tx: Transaction, { ID }: Allocation, name: string): RemoteTask | undefined {
  return tx.remoteTasks.by("allocation", ID).find(({ Task }) => Task === name);
}

function driverOf(tx: Transaction, allocation: Allocation, name: string): string | undefined {
  const group = groupOf(versionOf(tx, allocation), allocation.TaskGroup);
  return group?.Tasks.find(({ Name }) => Name === name)?.Driver;
}

function newRow(
  tx: Transaction,
  { ID: AllocationID, Namespace, JobID, NodeID }: Allocation,
  { ID, Task, Driver, Realm }: Pick<RemoteTask, "ID" | "Task" | "Driver" | "Realm">,
): RemoteTask {
  return {
    ID,
    Namespace,
    JobID,
    Status: "held",
    AllocationID,
    Task,
    AdoptedFrom: "",
    NodeID,
    Driver,
    Realm,
    Handle: null,
    Starts: 0,
    StartsUntil: NEVER,
    Problem: "",
    CreateIndex: tx.index,
    ModifyIndex: tx.index,
  };
}
