// The task that runs the proxy of a sidecar or a gateway.
import { seconds } from "@drover/base";
import { complete } from "../../schema/index.js";
import type { Constraint } from "../constraint.js";
import type { TaskGroup } from "../group.js";
import { namesDefaultIdentity } from "../identity.js";
import { hasNamespace } from "../network.js";
import type { Service } from "../service.js";
import { Task } from "../task.js";
import { type Connected, proxyNameOf, taskKindFor } from "./connect.js";
import type { SidecarTask } from "./sidecar.js";

export const ENVOY_BOOTSTRAP_FILE = "envoy_bootstrap.json";

const NEEDS_XDS: readonly Constraint[] = [
  { LTarget: "${attr.consul.version}", Operand: "semver", RTarget: ">= 1.7.0" },
  { LTarget: "${attr.consul.grpc}", Operand: ">", RTarget: "0" },
];

const ENVOY_ARGS = [
  ["-c", `\${NOMAD_SECRETS_DIR}/${ENVOY_BOOTSTRAP_FILE}`],
  ["-l", "${meta.connect.log_level}"],
  ["--concurrency", "${meta.connect.proxy_concurrency}"],
  ["--disable-hot-restart"],
].flat();

/** A group that was read back has the task already, and so does one whose author wrote it out. */
export function proxyTaskOf(service: Connected<Service>, group: TaskGroup): Task {
  const kind = taskKindFor(service);
  const task = group.Tasks.find(({ Kind }) => Kind === kind) ?? envoyTask(service, group);
  return service.Connect.SidecarTask ? overridden(task, service.Connect.SidecarTask) : task;
}

function envoyTask(service: Connected<Service>, { Tasks, Networks, RestartPolicy }: TaskGroup): Task {
  const isGateway = service.Connect.Gateway !== null;
  const drivers = new Set(Tasks.map(({ Driver }) => Driver));
  let Name = proxyNameOf(service);
  while (Tasks.some((task) => task.Name === Name)) Name += "-envoy";
  const group = { RestartPolicy };
  const written = {
    Name,
    Kind: taskKindFor(service),
    Driver: drivers.has("podman") && !drivers.has("docker") ? "podman" : "docker",
    Config: {
      image: `\${meta.connect.${isGateway ? "gateway" : "sidecar"}_image}`,
      args: ENVOY_ARGS,
      ...(!Networks.some(hasNamespace) && { network_mode: "host" }),
    },
    Constraints: NEEDS_XDS,
    Resources: { CPU: 250, MemoryMB: 128 },
    LogConfig: { MaxFiles: 2, MaxFileSizeMB: 2 },
    ShutdownDelay: seconds(5),
    Lifecycle: isGateway ? null : ({ Hook: "prestart", Sidecar: true } as const),
  };
  return complete(Task, written, { group, job: {} });
}

function overridden(task: Task, over: SidecarTask): Task {
  const { Resources, LogConfig, KillTimeout, ShutdownDelay } = over;
  const Driver = over.Driver || task.Driver;
  const Identities = over.Identities.filter(({ Name }) => !namesDefaultIdentity(Name));
  return {
    ...task,
    Name: over.Name || task.Name,
    Driver,
    User: over.User || task.User,
    // One driver's settings mean nothing to another.
    Config: { ...(Driver === task.Driver && task.Config), ...over.Config },
    Env: { ...task.Env, ...over.Env },
    Meta: { ...task.Meta, ...over.Meta },
    Resources,
    LogConfig,
    KillSignal: over.KillSignal || task.KillSignal,
    KillTimeout,
    ShutdownDelay,
    VolumeMounts: over.VolumeMounts.length > 0 ? over.VolumeMounts : task.VolumeMounts,
    Identity: over.Identities.find(({ Name }) => namesDefaultIdentity(Name)) ?? task.Identity,
    Identities: Identities.length > 0 ? Identities : task.Identities,
  };
}
