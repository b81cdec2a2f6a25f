import { type Dictionary, formatAddress, fromTimestamp, lookUp, quote } from "@drover/base";
import {
  groupOf,
  hasNamespace,
  hasServices,
  isSidecar,
  phaseOf,
  portRequestsOf,
  type RemoteIdentity,
  type TaskState,
} from "@drover/model";
import type { Allocation, AllocationUsage, CallOptions, CheckResult, CsiVolume, Drover } from "@drover/sdk";
import { unlessMissing } from "../cluster/missing.js";
import { askForUsage } from "../cluster/usage.js";
import {
  byteSize,
  type Detail,
  inOrder,
  localTime,
  mebibytes,
  relativeTime,
  shortId,
  when,
} from "../terminal/format.js";
import { properties, section, table, tableOf } from "../terminal/layout.js";
import type { Text } from "../terminal/text.js";
import { checkTable } from "./check-results.js";
import { describeUsage, memoryInUse, type ResourceUsage } from "./usage.js";
import { describeMounts, volumesOf } from "./volumes.js";

export async function describeAllocation(
  drover: Drover,
  allocation: Allocation,
  detail: Detail & { stats?: boolean },
): Promise<Text[]> {
  const { DeploymentID, DeploymentStatus, NextAllocation, Metrics } = allocation;
  const { verbose } = detail;
  const healthy = DeploymentStatus?.Healthy;
  const attempts = rescheduleAttempts(allocation);
  const network = groupOf(allocation.Job, allocation.TaskGroup)?.Networks.find(hasNamespace);
  const retry = await nextRescheduling(drover, allocation);
  const volumes = verbose ? await volumesOf(drover, allocation) : new Map<string, CsiVolume>();
  const { usage: [usage, checks] = [], problem } =
    allocation.ClientStatus === "running"
      ? await askForUsage((options) => askNode(drover, allocation, options))
      : {};
  return [
    ...properties([
      ["ID", allocation.ID],
      ["Eval ID", shortId(allocation.EvalID, detail)],
      ["Name", allocation.Name],
      ["Node ID", shortId(allocation.NodeID, detail)],
      ["Node Name", allocation.NodeName],
      ["Job ID", allocation.JobID],
      ["Job Version", allocation.JobVersion],
      ["Client Status", allocation.ClientStatus],
      ["Client Description", allocation.ClientDescription],
      ["Desired Status", allocation.DesiredStatus],
      ["Desired Description", allocation.DesiredDescription],
      ["Created", when(allocation.CreateTime, detail)],
      ["Modified", when(allocation.ModifyTime, detail)],
      DeploymentID !== "" && ["Deployment ID", shortId(DeploymentID, detail)],
      DeploymentID !== "" && [
        "Deployment Health",
        healthy === undefined ? "unset" : healthy ? "healthy" : "unhealthy",
      ],
      DeploymentStatus?.Canary === true && ["Canary", true],
      attempts !== undefined && ["Reschedule Attempts", attempts],
      NextAllocation !== "" && ["Replacement Alloc ID", shortId(NextAllocation, detail)],
      allocation.PreemptedByAllocation !== "" && [
        "Preempted By",
        shortId(allocation.PreemptedByAllocation, detail),
      ],
      !!allocation.NetworkStatus?.Address && ["Network Address", allocation.NetworkStatus.Address],
      retry !== undefined && ["Reschedule Eligibility", retry],
      verbose && ["Evaluated Nodes", Metrics.NodesEvaluated],
      verbose && ["Filtered Nodes", Metrics.NodesFiltered],
      verbose && ["Exhausted Nodes", Metrics.NodesExhausted],
      verbose && ["Failures", Metrics.CoalescedFailures],
    ]),
    ...section(
      `Allocation Addresses${network ? ` (mode = ${quote(network.Mode)})` : ""}:`,
      addresses(allocation),
    ),
    ...section("Nomad Service Checks:", checkTable(checks ?? {})),
    ...inOrder(allocation.TaskStates).flatMap(([name, state]) =>
      describeTask(allocation, name, state, lookUp(usage?.Tasks, name)?.ResourceUsage, {
        volumes,
        ...detail,
      }),
    ),
    ...(problem ? ["", problem] : []),
    ...section("Placement Metrics", verbose ? scores(allocation) : []),
  ];
}

function askNode(
  { allocations }: Drover,
  { ID: id, Job, TaskGroup }: Allocation,
  options: CallOptions,
): Promise<[AllocationUsage, Dictionary<CheckResult>]> {
  const group = groupOf(Job, TaskGroup);
  return Promise.all([
    allocations.stats({ id }, options),
    group && hasServices(group) ? allocations.checks({ id }, options) : {},
  ]);
}

export function outlineAllocation(allocation: Allocation, detail: Detail): Text[] {
  const tasks = tableOf(inOrder(allocation.TaskStates), [
    ["Name", ([name]) => name],
    ["State", ([, { State }]) => State],
    ["Last Event", ([, { Events }]) => Events.at(-1)?.Type ?? ""],
    ["Time", ([, { Events }]) => localTime(Events.at(-1)?.Time)],
    ["Lifecycle", ([name]) => phaseIn(allocation, name)],
  ]);
  return [
    ...properties([
      ["ID", allocation.ID],
      ["Name", allocation.Name],
      ["Created", when(allocation.CreateTime, detail)],
      ["Modified", when(allocation.ModifyTime, detail)],
    ]),
    ...section("Tasks", tasks),
  ];
}

/** How many of a limited policy's attempts lie within its interval, as in `1/3`. */
function rescheduleAttempts({
  Job,
  TaskGroup,
  RescheduleTracker,
  ModifyTime,
}: Allocation): string | undefined {
  const policy = groupOf(Job, TaskGroup)?.ReschedulePolicy;
  if (!RescheduleTracker || !policy?.Attempts) return undefined;
  const recent = RescheduleTracker.Events.filter(
    ({ RescheduleTime }) => ModifyTime - RescheduleTime < policy.Interval,
  );
  return `${recent.length}/${policy.Attempts}`;
}

async function nextRescheduling(
  drover: Drover,
  { FollowupEvalID, NextAllocation }: Allocation,
): Promise<string | undefined> {
  if (!FollowupEvalID || NextAllocation) return undefined;
  const { Status, WaitUntil } = (await unlessMissing(drover.evaluations.read({ id: FollowupEvalID }))) ?? {};
  return Status === "pending" && WaitUntil ? relativeTime(fromTimestamp(WaitUntil)) : undefined;
}

function addresses({ AllocatedResources, Job, TaskGroup }: Allocation): string[] {
  const ports = AllocatedResources.Shared.Ports;
  if (ports.length === 0) return [];
  const group = groupOf(Job, TaskGroup);
  const dynamic = (group ? portRequestsOf(group) : []).filter(({ Value }) => Value === 0);
  return tableOf(ports, [
    ["Label", ({ Label, Task }) => (Task === undefined ? `*${Label}` : `${Task}: ${Label}`)],
    [
      "Dynamic",
      ({ Label, Task }) => (dynamic.some((one) => one.Label === Label && one.Task === Task) ? "yes" : "no"),
    ],
    [
      "Address",
      ({ HostIP: host, Value: port, To }) => formatAddress({ host, port }) + (To > 0 ? ` -> ${To}` : ""),
    ],
  ]);
}

function describeRemote({ ID, AdoptedFrom, Attributes }: RemoteIdentity, detail: Detail): string[] {
  return properties([
    ["ID", shortId(ID, detail)],
    ...inOrder(Attributes),
    AdoptedFrom !== "" && ["Adopted From", shortId(AdoptedFrom, detail)],
  ]);
}

/** As in "prestart sidecar". */
function phaseIn({ Job, TaskGroup }: Allocation, name: string): string {
  const task = groupOf(Job, TaskGroup)?.Tasks.find(({ Name }) => Name === name);
  return task ? phaseOf(task) + (isSidecar(task) ? " sidecar" : "") : "main";
}

function describeTask(
  allocation: Allocation,
  name: string,
  state: TaskState,
  used: ResourceUsage | undefined,
  detail: Detail & { stats?: boolean; volumes: ReadonlyMap<string, CsiVolume> },
): Text[] {
  const { Tasks, Shared } = allocation.AllocatedResources;
  const phase = phaseIn(allocation, name);
  const given = lookUp(Tasks, name);
  const [cpu, memory] = used
    ? [`${Math.floor(used.CpuStats.TotalTicks)}/`, `${byteSize(memoryInUse(used))}/`]
    : ["", ""];
  const amounts = given
    ? [
        `${cpu}${given.Cpu.CpuShares} MHz`,
        memory + mebibytes(given.Memory.MemoryMB),
        mebibytes(Shared.DiskMB),
      ]
    : [];
  const { MemoryMaxMB = 0 } = given?.Memory ?? {};
  const cores = given?.Cpu.ReservedCores ?? [];
  const extras = properties([
    MemoryMaxMB !== 0 && ["Memory Max", MemoryMaxMB < 0 ? "no limit" : mebibytes(MemoryMaxMB)],
    cores.length > 0 && ["Cores", cores.join(",")],
    ...(given?.Devices ?? []).map(
      ({ Vendor, Type, Name, DeviceIDs }) => [`${Vendor}/${Type}/${Name}`, DeviceIDs.join(",")] as const,
    ),
  ]);
  return [
    ...section(`Task ${quote(name)}${phase === "main" ? "" : ` (${phase})`} is ${quote(state.State)}`, [
      "Task Resources:",
      ...table([["CPU", "Memory", "Disk"], amounts]),
      ...extras,
    ]),
    ...(used && detail.stats ? describeUsage(used) : []),
    ...describeMounts(allocation, name, detail.volumes, detail),
    ...(state.Remote ? ["", "Remote Task:", ...describeRemote(state.Remote, detail)] : []),
    "",
    "Task Events:",
    ...properties([
      ["Started At", localTime(state.StartedAt)],
      ["Finished At", localTime(state.FinishedAt)],
      ["Total Restarts", state.Restarts],
      ["Last Restart", localTime(state.LastRestart)],
    ]),
    "",
    "Recent Events:",
    ...tableOf(state.Events.toReversed(), [
      ["Time", ({ Time }) => localTime(Time)],
      ["Type", ({ Type }) => Type],
      ["Description", ({ DisplayMessage }) => DisplayMessage],
    ]),
  ];
}

function scores({ Metrics: { ScoreMetaData } }: Allocation): string[] {
  const scorers = [...new Set(ScoreMetaData.flatMap(({ Scores }) => Object.keys(Scores)))].sort();
  const rounded = (score = 0): number => Number(score.toPrecision(3));
  return table([
    ["Node", ...scorers, "final score"],
    ...ScoreMetaData.map(({ NodeID, Scores, NormScore }) => [
      NodeID,
      ...scorers.map((name) => rounded(Scores[name])),
      rounded(NormScore),
    ]),
  ]);
}
