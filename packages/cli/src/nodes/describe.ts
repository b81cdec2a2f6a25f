import { type Dictionary, formatDuration, seconds } from "@drover/base";
import {
  allocationIndex,
  type Capacity,
  csiVolumesOf,
  type DeviceKind,
  type DrainRecord,
  groupOf,
  isClientTerminal,
} from "@drover/model";
import type { Allocation, Drover, Node } from "@drover/sdk";
import { allocationTable } from "../allocations/listing.js";
import { askForUsage } from "../cluster/usage.js";
import { type Detail, inOrder, localTime, mebibytes } from "../terminal/format.js";
import { properties, type Property, section, table, tableOf } from "../terminal/layout.js";
import type { Text } from "../terminal/text.js";
import { describeMachine, describeUtilization } from "./usage.js";

export async function describeNode(
  drover: Drover,
  id: string,
  detail: Detail & { short?: boolean; stats?: boolean },
): Promise<Text[]> {
  const [node, allocations] = await Promise.all([
    drover.nodes.read({ id }),
    drover.nodes.allocations({ id }),
  ]);
  const { verbose, short = false } = detail;
  const { usage, problem } =
    !short && node.Status === "ready"
      ? await askForUsage((options) => drover.nodes.stats({ node_id: id, tasks: true }, options))
      : {};
  const drivers = inOrder(node.Drivers).map(([name, driver]) => ({ name, ...driver }));
  const detected = drivers
    .filter(({ Detected }) => Detected)
    .map(({ name, Healthy }) => (Healthy ? name : `${name} (unhealthy)`));
  const basics = properties([
    ["ID", node.ID],
    ["Name", node.Name],
    ["Node Pool", node.NodePool],
    ["Class", node.NodeClass],
    ["DC", node.Datacenter],
    ["Drain", describeDrain(node)],
    ["Eligibility", node.SchedulingEligibility],
    ["Status", node.Status],
    ...named("CSI Controllers", Object.keys(node.CSIControllerPlugins)),
    ...named("CSI Drivers", Object.keys(node.CSINodePlugins)),
    ...named("Host Volumes", Object.keys(node.HostVolumes)),
    ...named("CSI Volumes", allocations.filter((one) => !isClientTerminal(one)).flatMap(volumeIdsOf)),
    usage !== undefined && ["Uptime", formatDuration(seconds(usage.Uptime))],
    node.LastDrain !== null && ["Last Drain", describeLastDrain(node.LastDrain)],
    (short || !verbose) && [short ? "Drivers" : "Driver Status", detected.join(",")],
  ]);
  const placed = section("Allocations", allocationTable(allocations, detail));
  if (short) return [...basics, ...placed];

  const driverTable = tableOf(drivers, [
    ["Driver", ({ name }) => name],
    ["Detected", ({ Detected }) => Detected],
    ["Healthy", ({ Healthy }) => Healthy],
    ["Message", ({ HealthDescription }) => HealthDescription],
  ]);
  const events = tableOf(node.Events.toReversed(), [
    ["Time", ({ Timestamp }) => localTime(Timestamp)],
    ["Subsystem", ({ Subsystem }) => Subsystem],
    ["Message", ({ Message }) => Message],
    verbose && ["Details", ({ Details }) => listed(Details)],
  ]);
  return [
    ...basics,
    ...section("Drivers", verbose ? driverTable : []),
    ...section("Node Events", events),
    ...section(
      "Allocated Resources",
      allocated(
        node,
        allocations.filter((one) => !isClientTerminal(one)),
      ),
    ),
    ...(usage ? describeUtilization(node, usage) : []),
    ...(usage && detail.stats ? describeMachine(usage) : []),
    ...(problem ? ["", problem] : []),
    ...section("Devices", deviceTable(node, allocations)),
    ...placed,
    ...section("Attributes", verbose ? properties(inOrder(node.Attributes)) : []),
    ...section("Meta", verbose ? properties(inOrder(node.Meta)) : []),
  ];
}

/** Nothing, if there are no names. */
function named(title: string, names: readonly string[]): Property[] {
  return names.length > 0 ? [[title, [...new Set(names)].sort().join()]] : [];
}

function volumeIdsOf({ Job, TaskGroup, Name }: Allocation): string[] {
  const group = groupOf(Job, TaskGroup);
  return group ? csiVolumesOf(group, allocationIndex(Name)).map(({ VolumeID }) => VolumeID) : [];
}

function deviceTable({ NodeResources }: Node, allocations: readonly Allocation[]): Text[] {
  const holders = new Map(
    allocations
      .filter((one) => !isClientTerminal(one))
      .flatMap(({ ID, AllocatedResources }) =>
        Object.values(AllocatedResources.Tasks)
          .flatMap(({ Devices }) => Devices ?? [])
          .flatMap((given) => given.DeviceIDs.map((id) => [deviceName(given, id), ID.slice(0, 8)] as const)),
      ),
  );
  const devices = (NodeResources.Devices ?? []).flatMap((group) =>
    group.Instances.map((instance) => ({ name: deviceName(group, instance.ID), ...instance })),
  );
  if (devices.length === 0) return [];
  return tableOf(devices, [
    ["Device", ({ name }) => name],
    ["Healthy", ({ Healthy }) => Healthy],
    ["Allocation", ({ name }) => holders.get(name) ?? ""],
    ["Message", ({ HealthDescription }) => HealthDescription],
  ]);
}

function deviceName({ Vendor, Type, Name }: DeviceKind, id: string): string {
  return `${Vendor}/${Type}/${Name}[${id}]`;
}

function describeDrain({ DrainStrategy: drain }: Node): string {
  if (!drain) return "false";
  const deadline = drain.ForceDeadline
    ? `${localTime(drain.ForceDeadline)} deadline`
    : drain.Deadline < 0
      ? "force drain"
      : "no deadline";
  return ["true", deadline, ...(drain.IgnoreSystemJobs ? ["ignoring system jobs"] : [])].join("; ");
}

function describeLastDrain({ Status, StartedAt, UpdatedAt, Meta }: DrainRecord): string {
  const when = Status === "draining" ? `since ${localTime(StartedAt)}` : `at ${localTime(UpdatedAt)}`;
  return [`${Status} ${when}`, listed(Meta)].filter(Boolean).join("; ");
}

function listed(details: Dictionary<string> | null): string {
  return inOrder(details)
    .map(([key, value]) => `${key}: ${value}`)
    .join(", ");
}

function allocated({ NodeResources, ReservedResources }: Node, live: readonly Allocation[]): string[] {
  const offered = (amount: (capacity: Capacity) => number): number =>
    amount(NodeResources) - amount(ReservedResources);
  const taken = (kind: keyof Allocation["Resources"]): number =>
    live.reduce((sum, { Resources }) => sum + Resources[kind], 0);
  return table([
    ["CPU", "Memory", "Disk", "Alloc Count"],
    [
      `${taken("CPU")}/${offered(({ Cpu }) => Cpu.CpuShares)} MHz`,
      `${mebibytes(taken("MemoryMB"))}/${mebibytes(offered(({ Memory }) => Memory.MemoryMB))}`,
      `${mebibytes(taken("DiskMB"))}/${mebibytes(offered(({ Disk }) => Disk.DiskMB))}`,
      live.length,
    ],
  ]);
}
