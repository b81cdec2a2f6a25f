// What can be wrong with `connect` blocks where they stand. A problem's path starts at the group.
import { quote } from "@drover/base";
import { about, check, type Problem, repeated } from "../../schema/index.js";
import type { TaskGroup } from "../group.js";
import { portsIn } from "../network.js";
import type { Service } from "../service.js";
import { Task } from "../task.js";
import { type Connected, connectRoleOf, isConnected, serviceBehind, usesConnect } from "./connect.js";
import { localPortOf, nativeTaskOf, withConnect } from "./expansion.js";
import { proxyTaskOf } from "./proxy-task.js";

type ServiceRule = (service: Connected<Service>, group: TaskGroup) => Iterable<Problem>;

const serviceRules: readonly ServiceRule[] = [
  function* hasAFixedName({ Name }) {
    if (Name.includes("${"))
      yield about(
        "Name",
        "The name of a Connect service must be known before it is placed: it can refer only to the job's and the group's names and meta.",
      );
    else if (Name !== Name.toLowerCase())
      yield about(
        "Name",
        `Consul Connect service name ${quote(Name)} must not contain uppercase characters.`,
      );
  },
  function* hasANetwork(service, { Networks: [network] }) {
    const role = connectRoleOf(service);
    if (role === "native") return;
    const mode = network?.Mode || "host";
    const modes = `"bridge"${role === "proxy" ? "" : ', "host"'} or "cni/*"`;
    if (!network)
      yield about("Connect", `The group must have exactly one network for Consul Connect, in mode ${modes}.`);
    else if (mode === "none" || (mode === "host" && role === "proxy"))
      yield about("Connect", `invalid network mode for Consul Connect: ${quote(mode)}; must be ${modes}.`);
  },
  function* hasItsPorts(service, group) {
    if (connectRoleOf(service) === "mesh" && service.PortLabel === "")
      yield about("PortLabel", "service.port must be set for mesh gateway service.");
    const paths = service.Connect.SidecarService?.Proxy?.Expose?.Paths ?? [];
    for (const { ListenerPort: label } of paths)
      if (!portsIn(withConnect(group).Networks).some(({ Label }) => Label === label))
        yield about("Connect", `listener_port ${quote(label)} is not a port of the group.`);
  },
  function* canBeChecked(service, group) {
    if (connectRoleOf(service) !== "proxy") return;
    for (const [i, { Type, Expose }] of service.Checks.entries()) {
      const path = ["Checks", i];
      if (Type === "tcp") yield { path, message: "tcp checks are not valid for Connect enabled services." };
      if (Expose && localPortOf(service, group) === undefined)
        yield {
          path,
          message:
            "unable to determine local service port for an exposed check: the service's port must be a number, or have a static or to.",
        };
    }
  },
  function* hasATask(service, group) {
    if (connectRoleOf(service) !== "native") yield* flawsInProxyTask(service, group);
    else if (!nativeTaskOf(service, group))
      yield about(
        "TaskName",
        service.TaskName === ""
          ? `Service ${service.Name} is Connect Native and requires setting the task.`
          : `task ${service.TaskName} named by Consul Connect Native service ${service.Name} does not exist.`,
      );
  },
];

export function* connectFitsItsGroup(group: TaskGroup): Iterable<string | Problem> {
  yield* tasksStandForTheirOwn(group);
  if (!usesConnect(group)) return;
  for (const [s, service] of group.Services.entries())
    if (isConnected(service))
      for (const rule of serviceRules)
        for (const problem of rule(service, group))
          yield { ...problem, path: ["Services", s, ...problem.path] };

  const services = group.Services.filter(isConnected);
  for (const name of repeated(services.map(({ Name }) => Name)))
    yield `More than one Connect service is named ${quote(name)}.`;
  const written = repeated(group.Tasks.map(({ Name }) => Name));
  for (const name of repeated(withConnect(group).Tasks.map(({ Name }) => Name)))
    if (!written.has(name)) yield `A sidecar_task has the name of another task, ${quote(name)}.`;
  const binds = services
    .flatMap(({ Connect }) => Connect.SidecarService?.Proxy?.Upstreams ?? [])
    .map((to) => to.LocalBindSocketPath || `${to.LocalBindAddress || "127.0.0.1"}:${to.LocalBindPort}`);
  for (const address of repeated(binds))
    yield `Consul Connect services are using same address for upstreams (${address}).`;
}

/** A task is given a token for the service that its kind names, so that must be one which the job registers. */
function* tasksStandForTheirOwn(group: TaskGroup): Iterable<Problem> {
  for (const [t, task] of group.Tasks.entries()) {
    if (task.Kind === "") continue;
    const path = ["Tasks", t, "Kind"];
    if (!serviceBehind(task, group))
      yield { path, message: `kind ${quote(task.Kind)} matches no Connect service of the group.` };
    else if (task.Leader && task.Kind.startsWith("connect-proxy:"))
      yield { path, message: "Connect proxy task must not have leader set." };
  }
}

/** What the block's own rules have found already is left out. */
function* flawsInProxyTask(service: Connected<Service>, group: TaskGroup): Iterable<Problem> {
  if (!service.Connect.SidecarTask) return;
  const { problems, warnings } = check(Task, {}, proxyTaskOf(service, group));
  const found = [...problems, ...warnings.map((warning) => ({ ...warning, isWarning: true as const }))];
  for (const problem of found)
    if (problem.path.length <= 1 || problem.path[0] === "Config")
      yield { ...problem, path: ["Connect", "SidecarTask", ...problem.path] };
}
