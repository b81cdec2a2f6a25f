// What a simulated node says of its allocations. It is as much as a real one says, so that it costs the servers the same.
import {
  type Cancel,
  DroverError,
  mapValues,
  millis,
  toMillis,
  type UnixNanos,
  unixNanos,
  whenAborted,
  type World,
} from "@drover/base";
import {
  type AllocationReport,
  type Assignment,
  type Fingerprint,
  groupOf,
  isClientTerminal,
  isTerminal,
  runsToCompletion,
} from "@drover/model";
import { OUTSET } from "@drover/rpc";
import { reportOf } from "../allocations/report.js";
import type { Assigned } from "../session/assignments.js";
import type { Member } from "../session/conversation.js";
import type { TaskRecord } from "../store/records.js";
import { buildingFolder } from "../tasks/events.js";
import * as transitions from "../tasks/transitions.js";

/** Without `report`, it only introduces itself. */
export function pretender(
  { clock, random }: World,
  fingerprint: Fingerprint,
  report: ((report: AllocationReport) => void) | undefined,
  signal: AbortSignal,
): Member {
  const secret = random.uuid();
  /** By allocation: the wait until it is called healthy. */
  const probations = new Map<string, Cancel>();
  /** By allocation: the revision that it acted on. A new session's list repeats those whose reports are under way. */
  const taken = new Map<string, number>();
  let seen = OUTSET;
  let lastTime = 0;
  whenAborted(signal, () => probations.forEach((cancel) => cancel()));

  /** No two events have the same, or the servers would keep one copy for them all. */
  const nextTime = (): UnixNanos => unixNanos((lastTime = Math.max(clock.now(), lastTime + millis(1))));

  function started(): TaskRecord {
    const prepared = transitions.noted(transitions.received(nextTime()), buildingFolder, nextTime());
    return transitions.started(prepared, { id: "" }, nextTime());
  }

  function take({ assignment, job }: Assigned): void {
    const { ID, DeploymentID: deploymentId, AllocatedResources, TaskGroup, AllocModifyIndex } = assignment;
    const ended = isTerminal(assignment);
    if (!ended && taken.get(ID) === AllocModifyIndex) return;
    probations.get(ID)?.();
    probations.delete(ID);
    if (ended) taken.delete(ID);
    else taken.set(ID, AllocModifyIndex);
    const tasks = mapValues(AllocatedResources.Tasks, () =>
      ended ? transitions.killed(started(), nextTime()) : started(),
    );
    report?.(reportOf({ assignment, tasks, ended }));
    if (ended || runsToCompletion(job.Type)) return;
    const group = groupOf(job, TaskGroup);
    const rules = deploymentId === "" ? group?.Migrate : group?.Update;
    const pass = (): void => {
      probations.delete(ID);
      report?.(reportOf({ assignment, tasks, ended, verdict: { deploymentId, healthy: true } }));
    };
    if (rules) probations.set(ID, clock.after(toMillis(rules.MinHealthyTime), pass));
  }

  return {
    hello: () => ({ Fingerprint: fingerprint, Secret: secret, Seen: seen }),
    assign({ asOf, changed }) {
      seen = asOf;
      if (report) for (const assigned of changed) if (awaitsReport(assigned.assignment)) take(assigned);
    },
    answer() {
      throw new DroverError("not-found", `${fingerprint.Name} is simulated, and has no files.`);
    },
  };
}

function awaitsReport(assignment: Assignment): boolean {
  const { ClientStatus, DeploymentID, DeploymentStatus } = assignment;
  if (isTerminal(assignment)) return !isClientTerminal(assignment);
  return ClientStatus !== "running" || (DeploymentID !== "" && DeploymentStatus?.Healthy === undefined);
}
