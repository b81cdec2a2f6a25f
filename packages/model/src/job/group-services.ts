// The services of a group and of its tasks, taken together, and what can be wrong with them where they stand.
import { closest, quote } from "@drover/base";
import { MOST_INSTANCES } from "../cluster/service.js";
import { about, type Path, type Problem, repeated } from "../schema/index.js";
import type { Check } from "./check.js";
import { type Network, portsIn } from "./network.js";
import { portNumberIn, type Service } from "./service.js";
import type { Task } from "./task.js";

interface Group {
  readonly Name: string;
  readonly Networks: readonly Network[];
  readonly Services: readonly Service[];
  readonly Tasks: readonly Task[];
}

export interface PlacedService {
  readonly service: Service;
  /** Undefined for one of the group. */
  readonly task: Task | undefined;
  /** From the group. */
  readonly path: Path;
}

export function servicesIn({ Services, Tasks }: Group): PlacedService[] {
  return [
    ...Services.map((service, s) => ({ service, task: undefined, path: ["Services", s] })),
    ...Tasks.flatMap((task, t) =>
      task.Services.map((service, s) => ({ service, task, path: ["Tasks", t, "Services", s] })),
    ),
  ];
}

export function hasServices({ Services, Tasks }: Group): boolean {
  return Services.length > 0 || Tasks.some((task) => task.Services.length > 0);
}

export function* servicesFitTheirGroup(group: Group): Iterable<string | Problem> {
  if (!hasServices(group)) return;
  const all = servicesIn(group);
  if (all.length > MOST_INSTANCES)
    yield `The group and its tasks have ${all.length} services; the limit is ${MOST_INSTANCES}.`;
  if (new Set(all.map(({ service }) => service.Provider)).size > 1)
    yield 'Multiple service providers used: task group services must use the same provider, and with none a service has "consul".';
  const twins = repeated(
    all.map(({ service, task }) => `${task?.Name ?? "group"}->${service.Name}:${service.PortLabel}`),
  );
  if (twins.size > 0) yield `Services are not unique: [${[...twins].join(" ")}]`;

  for (const { service, task, path } of all) {
    const ports = portsIn([...group.Networks, ...(task?.Resources.Networks ?? [])]).map(({ Label }) => Label);
    for (const problem of task ? inTask(service, task, ports) : inGroup(service, group, ports))
      yield { ...problem, path: [...path, ...problem.path] };
  }
}

function* inGroup(service: Service, { Name, Tasks }: Group, ports: readonly string[]): Iterable<Problem> {
  yield* eachWithAddress(service, function* ({ AddressMode, PortLabel }) {
    if (AddressMode === "driver")
      yield about("AddressMode", `It cannot use address_mode="driver": only a task's services can.`);
    // Nomad accepts it, and the allocation fails.
    if (!portNumberIn(PortLabel))
      for (const problem of unknownPort(PortLabel, service, ports)) yield { ...problem, isWarning: true };
  });
  yield* eachCheck(service, function* ({ Name: check, Type, TaskName }) {
    if (TaskName === "" && Type === "script")
      yield about(
        "TaskName",
        `Service [${Name}]->${service.Name} or Check ${check} must specify task parameter.`,
      );
    if (Type !== "script" && Type !== "grpc" && TaskName !== service.TaskName)
      yield about("TaskName", "Only script and gRPC checks should have tasks.");
    else if (TaskName !== "" && !Tasks.some((task) => task.Name === TaskName))
      yield about("TaskName", `It refers to non-existent task ${quote(TaskName)}.`);
  });
}

function* inTask(service: Service, task: Task, ports: readonly string[]): Iterable<Problem> {
  const ownTaskOnly = (name: string): Problem =>
    about("TaskName", `It may only specify task the service belongs to, got ${quote(name)}.`);
  if (service.Connect)
    yield about("Connect", 'It cannot have "connect" block, only services defined in a "group" block can.');
  if (service.TaskName !== task.Name) yield ownTaskOnly(service.TaskName);
  yield* eachCheck(service, ({ TaskName }) => (TaskName === service.TaskName ? [] : [ownTaskOnly(TaskName)]));
  for (const name of repeated(service.Checks.map(({ Name }) => Name)))
    yield about("Checks", `check ${quote(name)} is duplicate: give each a name of its own.`);

  yield* eachWithAddress(service, function* ({ AddressMode, PortLabel }) {
    if (AddressMode === "alloc" || AddressMode === "alloc_ipv6")
      yield about(
        "AddressMode",
        `It cannot use address_mode=${quote(AddressMode)}: only a group's services can.`,
      );
    else if (!portNumberIn(PortLabel) || ports.includes(PortLabel))
      yield* unknownPort(PortLabel, service, ports);
    else if (AddressMode !== "driver")
      yield about(
        "PortLabel",
        `It cannot use a numeric port ${PortLabel} without setting address_mode="driver".`,
      );
  });
}

function* unknownPort(label: string, service: Service, ports: readonly string[]): Iterable<Problem> {
  if (label === "" || label.includes("${") || ports.includes(label)) return;
  const meant = closest(label, ports);
  yield about(
    "PortLabel",
    `port label ${quote(label)} referenced by service ${service.Name} does not exist.${meant ? ` Did you mean ${quote(meant)}?` : ""}`,
  );
}

function* eachCheck({ Checks }: Service, rule: (check: Check) => Iterable<Problem>): Iterable<Problem> {
  for (const [i, check] of Checks.entries())
    for (const problem of rule(check)) yield { ...problem, path: ["Checks", i, ...problem.path] };
}

/** The service, and each check that connects to it. A label that a check only inherits is judged once, with the service. */
function* eachWithAddress(
  service: Service,
  rule: (place: Pick<Service, "AddressMode" | "PortLabel">) => Iterable<Problem>,
): Iterable<Problem> {
  yield* rule(service);
  const inherited =
    portNumberIn(service.PortLabel) && service.AddressMode === "driver" ? service.PortLabel : "";
  yield* eachCheck(service, ({ Type, AddressMode, PortLabel }) =>
    Type === "script" ? [] : rule({ AddressMode, PortLabel: PortLabel || inherited }),
  );
}
