// All that `connect` blocks imply for their group: tasks, ports, and where proxies listen.
import { present } from "@drover/base";
import { complete, isEqual, isZero } from "../../schema/index.js";
import type { Check } from "../check.js";
import type { TaskGroup } from "../group.js";
import { hasNamespace, Port, portsIn } from "../network.js";
import { portNumberIn, type Service } from "../service.js";
import type { Task } from "../task.js";
import {
  type Connected,
  connectRoleOf,
  isConnected,
  lanPortOf,
  proxyNameOf,
  sidecarPortOf,
  taskKindFor,
  usesConnect,
} from "./connect.js";
import { ALLOCATED_PORT, type Gateway } from "./gateway.js";
import { proxyTaskOf } from "./proxy-task.js";
import { type ExposedPath, SidecarProxy } from "./sidecar.js";

/** For a port's `to`: the same number inside the network as outside. */
const SAME_INSIDE = -1;

/** Doing it again changes nothing. It takes any group, since rules judge what it gives. */
export function withConnect(group: TaskGroup): TaskGroup {
  if (!usesConnect(group)) return group;
  return group.Services.reduce((sofar, service, i) => {
    if (!isConnected(service)) return sofar;
    const { settled, ports } = settle(service, sofar);
    return {
      ...sofar,
      Services: sofar.Services.with(i, settled),
      Networks: withPorts(sofar, ports),
      Tasks: withTaskFor(service, sofar),
    };
  }, group);
}

/** With one task of its own, a group need not name it. */
export function nativeTaskOf({ TaskName }: Service, { Tasks }: TaskGroup): Task | undefined {
  if (TaskName !== "") return Tasks.find(({ Name }) => Name === TaskName);
  const own = Tasks.filter(({ Kind }) => Kind === "" || Kind.startsWith("connect-native:"));
  return own.length === 1 ? own[0] : undefined;
}

/** Where the service listens inside its network, if that is known before it is placed. */
export function localPortOf({ PortLabel }: Service, { Networks }: TaskGroup): number | undefined {
  const port = portsIn(Networks).find(({ Label }) => Label === PortLabel);
  if (!port) return portNumberIn(PortLabel);
  return port.To > 0 ? port.To : port.Value || undefined;
}

function withTaskFor(service: Connected<Service>, group: TaskGroup): readonly Task[] {
  const { Tasks } = group;
  const Kind = taskKindFor(service);
  if (connectRoleOf(service) === "native") {
    const own = nativeTaskOf(service, group);
    return Tasks.map((task) => (task === own ? { ...task, Kind } : task));
  }
  const [proxy, at] = [proxyTaskOf(service, group), Tasks.findIndex((task) => task.Kind === Kind)];
  return at < 0 ? [...Tasks, proxy] : Tasks.with(at, proxy);
}

function withPorts({ Networks }: TaskGroup, labels: readonly string[]): TaskGroup["Networks"] {
  const added = labels
    .filter((label) => !portsIn(Networks).some(({ Label }) => Label === label))
    .map((Label) => complete(Port, { Label, To: SAME_INSIDE }));
  return Networks.map((network) => ({ ...network, DynamicPorts: [...network.DynamicPorts, ...added] }));
}

interface Settlement {
  readonly settled: Service;
  /** The labels of those that it needs. */
  readonly ports: readonly string[];
}

function settle(service: Connected<Service>, group: TaskGroup): Settlement {
  const { Connect: connect } = service;
  if (!connect.Gateway)
    return connect.SidecarService ? exposingChecks(service, group) : { settled: service, ports: [] };
  const role = connectRoleOf(service);
  const gateway = group.Networks.some(hasNamespace) ? boundInside(connect.Gateway) : connect.Gateway;
  const lacksPort = role === "terminating" && service.PortLabel === "";
  const PortLabel = lacksPort ? proxyNameOf(service) : service.PortLabel;
  return {
    settled: { ...service, PortLabel, Connect: { ...connect, Gateway: gateway } },
    ports: lacksPort ? [PortLabel] : role === "mesh" ? [lanPortOf(service)] : [],
  };
}

/** Envoy would bind the service's address, which is the host's, and which a network of its own does not have. */
function boundInside(gateway: Gateway): Gateway {
  const { Proxy: proxy, Ingress, Terminating } = gateway;
  if (!isZero(proxy.EnvoyGatewayBindAddresses)) return gateway;
  const ports = Ingress
    ? Ingress.Listeners.flatMap(({ Port: port, Services }) => Services.map(({ Name }) => ({ Name, port })))
    : (Terminating ? ["default"] : ["lan", "wan"]).map((Name) => ({ Name, port: ALLOCATED_PORT }));
  return {
    ...gateway,
    Proxy: {
      ...proxy,
      EnvoyGatewayNoDefaultBind: true,
      EnvoyGatewayBindTaggedAddresses: false,
      EnvoyGatewayBindAddresses: Object.fromEntries(
        ports.map(({ Name, port }) => [Name, { Name, Address: "0.0.0.0", Port: port }]),
      ),
    },
  };
}

/** Consul is outside the mesh, so the proxy lets each exposed check's path through on a port of its own. */
function exposingChecks(service: Connected<Service>, group: TaskGroup): Settlement {
  const ports = [sidecarPortOf(service)];
  if (!service.Checks.some(({ Expose }) => Expose)) return { settled: service, ports };
  const taken = new Set(portsIn(group.Networks).map(({ Label }) => Label));
  const newPort = (): string => {
    let number = 1;
    while (taken.has(`svc_${service.Name}_ck_${number}`)) number++;
    const label = `svc_${service.Name}_ck_${number}`;
    taken.add(label);
    ports.push(label);
    return label;
  };
  const Checks = service.Checks.map((check) =>
    check.Expose && check.PortLabel === "" ? { ...check, PortLabel: newPort() } : check,
  );

  const sidecar = present(service.Connect.SidecarService, "only sidecars expose checks");
  const proxy = sidecar.Proxy ?? complete(SidecarProxy, {});
  const Paths = [...(proxy.Expose?.Paths ?? [])];
  for (const check of Checks.filter(({ Expose }) => Expose)) {
    const path = pathOf(check, localPortOf(service, group) ?? 0);
    if (!Paths.some((other) => isEqual(other, path))) Paths.push(path);
  }
  const SidecarService = { ...sidecar, Proxy: { ...proxy, Expose: { Paths } } };
  return { settled: { ...service, Checks, Connect: { ...service.Connect, SidecarService } }, ports };
}

function pathOf({ Type, Path, Protocol, PortLabel }: Check, LocalPathPort: number): ExposedPath {
  const isGrpc = Type === "grpc";
  return {
    Path: Path || "/grpc.health.v1.Health/Check",
    Protocol: Protocol || (isGrpc ? "http2" : ""),
    LocalPathPort,
    ListenerPort: PortLabel,
  };
}
