import { closest, quote } from "@drover/base";
import {
  about,
  block,
  bool,
  duration,
  type Infer,
  int,
  many,
  named,
  one,
  repeated,
  type Rule,
  string,
  stringMap,
  unsupported,
} from "../schema/index.js";
import { withConnect } from "./connect/expansion.js";
import { connectFitsItsGroup } from "./connect/rules.js";
import { Affinity, Constraint } from "./constraint.js";
import { Consul } from "./consul.js";
import { Disconnect, disconnectsOneWay } from "./disconnect.js";
import { servicesFitTheirGroup } from "./group-services.js";
import { jobTypeIs } from "./job-type.js";
import { phaseOf } from "./lifecycle.js";
import { Network, type PortRequest, portsIn } from "./network.js";
import { Migrate, Reschedule, Restart, Update } from "./policies.js";
import { countsWithinBounds, Scaling, usualCount } from "./scaling.js";
import { Service } from "./service.js";
import { Spread } from "./spread.js";
import { Task } from "./task.js";
import { hasRollingTemplates } from "./template.js";
import { vaultOfTasks } from "./vault.js";
import { Volume, volumesFitTheirGroup } from "./volume.js";
import { secretsOfTasks } from "./secret.js";

export const MOST_ALLOCATIONS_PER_JOB = 50_000;
const LEAST_DISK_MB = 10;

export const EphemeralDisk = block("ephemeral_disk", {
  SizeMB: int({ min: LEAST_DISK_MB }).default(300).hcl("size"),
  Sticky: bool().default(false),
  /** Its files follow it to another node. That makes it sticky too. */
  Migrate: bool().default(false),
});

const fields = block("group", {
  Name: string().label().diffAs(false),
  Count: int({ min: 0, max: MOST_ALLOCATIONS_PER_JOB }).default(usualCount),
  Scaling: one(Scaling),
  Meta: stringMap(),
  Constraints: many(Constraint).diffAs("Constraint"),
  Affinities: many(Affinity).diffAs("Affinity"),
  Spreads: many(Spread).diffAs("Spread"),
  Networks: many(Network).diffAs("Network").replacesTask(),
  Services: many(Service).diffAs("Service").pairedBy("Name"),
  Volumes: named(Volume).diffAs("Volume").replacesTask(),
  EphemeralDisk: one(EphemeralDisk).default({}).replacesTask(),
  RestartPolicy: one(Restart).default({}),
  ReschedulePolicy: one(Reschedule).inherits("job", "Reschedule").impliedWhen(jobTypeIs("service", "batch")),
  Update: one(Update).inherits("job", "Update").impliedWhen(jobTypeIs("service", "system")).zeroMeansUnset(),
  Migrate: one(Migrate).inherits("job", "Migrate").impliedWhen(jobTypeIs("service")),
  ShutdownDelay: duration().optional(),
  Disconnect: one(Disconnect),
  StopAfterClientDisconnect: duration().optional(),
  // Its rule refuses a negative one, in the words that tools know.
  MaxClientDisconnect: duration({ min: -Infinity }).optional(),
  Tasks: many(Task).diffAs(false),
  PreventRescheduleOnLost: unsupported().because("Set lost_after and replace = false in a disconnect block."),
  Consul: one(Consul).replacesTask(),
  Vault: vaultOfTasks,
  Secrets: secretsOfTasks,
});
export type TaskGroup = Infer<typeof fields>;

/** They judge a group as it will run, with what its `connect` blocks add. */
const rules: readonly Rule<TaskGroup>[] = [
  function* hasTasks({ Tasks }) {
    if (Tasks.length === 0) yield about("Tasks", "task is required.");
  },
  disconnectsOneWay,
  countsWithinBounds,
  servicesFitTheirGroup,
  volumesFitTheirGroup,
  function* ({ Name, Networks, Tasks, EphemeralDisk: { SizeMB } }) {
    if (Name.includes("\0")) yield "A group's name cannot have null characters.";
    if (Networks.length > 1) yield "A group can have only one network.";
    if (Tasks.filter((task) => task.Leader).length > 1) yield "Only one task can be the leader.";
    for (const { Name: task, LogConfig: logs } of Tasks) {
      const logsMB = sizeOfLogs(logs);
      if (logsMB >= SizeMB)
        yield `The logs of task ${quote(task)} (${logsMB} MB) must be less than the ephemeral disk (${SizeMB} MB).`;
    }
  },
  function* hasMainTask({ Tasks }) {
    if (Tasks.length > 0 && !Tasks.some((task) => phaseOf(task) === "main"))
      yield {
        path: [],
        message: "With no main task, the group ends as soon as its hooks have.",
        isWarning: true,
      };
  },
  function* pacesItsTemplates({ Tasks, Update: update }) {
    const task = update?.MaxParallel ? -1 : Tasks.findIndex(hasRollingTemplates);
    const message = "rolling needs a service or system job, with a max_parallel above 0 in its update block.";
    if (task >= 0) yield { path: ["Tasks", task, "Templates"], message };
  },
  function* mountsItsVolumes({ Tasks, Volumes }) {
    for (const [t, { VolumeMounts }] of Tasks.entries())
      for (const [m, { Volume: name }] of VolumeMounts.entries()) {
        if (name === "" || Object.hasOwn(Volumes, name)) continue;
        const meant = closest(name, Object.keys(Volumes));
        const message = `The group has no volume ${quote(name)}.${meant ? ` Did you mean ${quote(meant)}?` : ""}`;
        yield { path: ["Tasks", t, "VolumeMounts", m, "Volume"], message };
      }
  },
  function* sharesNoPortWithTasks({ Networks, Tasks }) {
    const own = Tasks.flatMap(({ Resources }) => Resources.Networks);
    if (own.length === 0) return;
    const labels = new Set(portsIn(Networks).map(({ Label }) => Label));
    for (const { Label } of portsIn(own))
      if (labels.has(Label)) yield `Both the group and a task have a port named ${quote(Label)}.`;
    if (Networks.some(({ Mode }) => Mode !== "" && Mode !== "host") && portsIn(own).length > 0)
      yield "In a network of its own, ports belong in the group's network block, and not in resources.";
    const statics = [...Networks, ...own].flatMap(({ ReservedPorts }) => ReservedPorts);
    for (const key of repeated(statics.map(({ Value, HostNetwork }) => `${Value} ${HostNetwork}`)))
      yield `Static port ${parseInt(key)} is asked for twice.`;
  },
];

export const TaskGroup = fields.check(connectFitsItsGroup, function* (written) {
  const group = withConnect(written);
  for (const rule of rules) yield* rule(group);
});

function sizeOfLogs({ Disabled, MaxFiles, MaxFileSizeMB }: Task["LogConfig"]): number {
  return Disabled ? 0 : MaxFiles * MaxFileSizeMB;
}

/** The smallest `ephemeral_disk` that its tasks' logs allow. */
export function leastDiskMB({ Tasks }: TaskGroup): number {
  return Math.max(LEAST_DISK_MB, ...Tasks.map(({ LogConfig }) => sizeOfLogs(LogConfig) + 1));
}

export function isSticky({ EphemeralDisk: disk }: TaskGroup): boolean {
  return disk.Sticky || disk.Migrate;
}

/** The ports of a group and of its tasks. */
export function portRequestsOf({ Networks, Tasks }: TaskGroup): PortRequest[] {
  const own = Tasks.flatMap(({ Name, Resources }) =>
    portsIn(Resources.Networks).map((port) => ({ Task: Name, ...port })),
  );
  return [...portsIn(Networks), ...own];
}
