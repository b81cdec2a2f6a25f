// The variables that a task is given, and those that its job can refer to.
import { type Dictionary, formatAddress, lookUp, mapValues } from "@drover/base";
import {
  type AllocatedPort,
  allocationIndex,
  type Assignment,
  type Fingerprint,
  formatCoreRanges,
  type Job,
  type NetworkStatus,
  type Task,
  type TaskGroup,
  usesConnect,
} from "@drover/model";
import { withEnvoyMeta } from "../connect/envoy-meta.js";
import type { TaskPaths } from "../files/layout.js";
import { interpolator, type Variables } from "./interpolation.js";

export interface GroupCircumstances {
  readonly node: Fingerprint;
  readonly region: string;
  readonly assignment: Assignment;
  readonly job: Job;
  readonly group: TaskGroup;
  readonly network?: NetworkStatus | undefined;
}

export interface Circumstances extends GroupCircumstances {
  readonly task: Task;
  /** As the task sees them. */
  readonly paths: Pick<TaskPaths, "shared" | "local" | "secrets">;
  readonly hostEnv: Dictionary<string>;
  /** From the plugins of its devices. */
  readonly deviceEnv?: Dictionary<string>;
  /** Its tokens, and the addresses that it calls or serves. */
  readonly identityEnv?: Dictionary<string>;
  /** As in Nomad, it overrides all the rest, and `env` and `meta` cannot refer to it. */
  readonly templateEnv?: Dictionary<string> | undefined;
  /** Its settings can refer to them. It is given none unasked. */
  readonly secrets?: Dictionary<string> | undefined;
}

export interface Environment {
  /** Without what is inherited from the agent. */
  readonly env: Dictionary<string>;
  readonly variables: Variables;
}

type Entry = readonly [name: string, value: string];

export function taskEnvironment(circumstances: Circumstances): Environment {
  const { job, group, task, hostEnv } = circumstances;
  const variables = new Map([
    ...Object.entries(hostEnv),
    ...nodeVariables(circumstances),
    ...Object.entries(circumstances.secrets ?? {}),
  ]);
  const env = new Map<string, string>();
  const interpolate = interpolator();
  const fill = (text: string): string => interpolate(text, (name) => variables.get(name));
  const give = (entries: readonly Entry[]): void => {
    for (const [name, value] of entries) {
      variables.set(name, value).set(exported(name), value);
      env.set(exported(name), value);
    }
  };

  give(Object.entries(circumstances.deviceEnv ?? {}));
  give(allocationVariables(circumstances));
  give(taskVariables(circumstances));
  give(Object.entries(circumstances.identityEnv ?? {}));
  give(metaVariables(mapValues({ ...job.Meta, ...group.Meta, ...task.Meta }, fill)));
  // One of the task's own can use another. Its own name means the earlier value, as in `${PATH}:/opt`.
  const own = mapValues(task.Env ?? {}, fill);
  give(
    Object.entries(task.Env ?? {}).map(([key, text]) => [
      key,
      interpolate(text, (name) => (name === key ? undefined : lookUp(own, name)) ?? variables.get(name)),
    ]),
  );
  for (const [name, value] of Object.entries(circumstances.templateEnv ?? {})) {
    variables.set(name, value);
    env.set(name, value);
  }
  return { env: Object.fromEntries(env), variables };
}

/** Fills in a setting of the group, which no task's variables reach. */
export function groupInterpolator(circumstances: GroupCircumstances): (text: string) => string {
  const { job, group } = circumstances;
  const variables = new Map([...nodeVariables(circumstances), ...allocationVariables(circumstances)]);
  const interpolate = interpolator();
  const fill = (text: string): string => interpolate(text, (name) => variables.get(name));
  for (const [name, value] of metaVariables(mapValues({ ...job.Meta, ...group.Meta }, fill)))
    variables.set(name, value);
  return fill;
}

/** Nomad makes names fit for a shell, but keeps dots, and leaves these four kinds alone. */
function exported(name: string): string {
  return /^NOMAD_(ALLOC_PORT|HOST_ADDR|HOST_IP|TOKEN)_[\w.-]+$/.test(name)
    ? name
    : name.replaceAll(/[^\w.]/g, "_");
}

function nodeVariables({ node, region, group }: GroupCircumstances): Entry[] {
  const under = (prefix: string, values: Dictionary<string>): Entry[] =>
    Object.entries(values).map(([name, value]) => [`${prefix}.${name}`, value]);
  return [
    ...under("attr", node.Attributes),
    ...under("meta", usesConnect(group) ? withEnvoyMeta(node) : node.Meta),
    ...under("node", {
      "unique.id": node.ID,
      "unique.name": node.Name,
      datacenter: node.Datacenter,
      class: node.NodeClass,
      pool: node.NodePool,
      region,
    }),
  ];
}

function allocationVariables({ node, region, assignment, job, network }: GroupCircumstances): Entry[] {
  const ports = assignment.AllocatedResources.Shared.Ports.filter(({ Task: owner }) => owner === undefined);
  const identity = Object.entries({
    NOMAD_ALLOC_ID: assignment.ID,
    NOMAD_SHORT_ALLOC_ID: assignment.ID.slice(0, 8),
    NOMAD_ALLOC_NAME: assignment.Name,
    NOMAD_ALLOC_INDEX: String(allocationIndex(assignment.Name)),
    NOMAD_GROUP_NAME: assignment.TaskGroup,
    NOMAD_JOB_ID: job.ID,
    NOMAD_JOB_NAME: job.Name,
    ...(job.ParentID && { NOMAD_JOB_PARENT_ID: job.ParentID }),
    NOMAD_NAMESPACE: job.Namespace,
    NOMAD_REGION: region,
    NOMAD_DC: node.Datacenter,
  });
  return [...identity, ...ports.flatMap((port) => portVariables(port, port.Label, network))];
}

function taskVariables({ assignment, task, paths }: Circumstances): Entry[] {
  const { Tasks, Shared } = assignment.AllocatedResources;
  const share = lookUp(Tasks, task.Name);
  const own = Object.entries({
    NOMAD_ALLOC_DIR: paths.shared,
    NOMAD_TASK_DIR: paths.local,
    NOMAD_SECRETS_DIR: paths.secrets,
    NOMAD_TASK_NAME: task.Name,
    NOMAD_CPU_LIMIT: String(share?.Cpu.CpuShares ?? task.Resources.CPU),
    NOMAD_MEMORY_LIMIT: String(
      share ? share.Memory.MemoryMB - task.Resources.SecretsMB : task.Resources.MemoryMB,
    ),
    ...(share?.Memory.MemoryMaxMB ? { NOMAD_MEMORY_MAX_LIMIT: String(share.Memory.MemoryMaxMB) } : {}),
    ...(share?.Cpu.ReservedCores.length
      ? { NOMAD_CPU_CORES: formatCoreRanges(share.Cpu.ReservedCores) }
      : {}),
  });
  // Another task's port goes by that task's name too.
  const ports = Shared.Ports.flatMap((port) =>
    port.Task === undefined
      ? []
      : portVariables(port, port.Task === task.Name ? port.Label : `${port.Task}_${port.Label}`),
  );
  return [...own, ...ports];
}

function metaVariables(meta: Dictionary<string>): Entry[] {
  const entries = Object.entries(meta);
  return [
    ...entries.map(([key, value]): Entry => [`NOMAD_META_${key.toUpperCase()}`, value]),
    ...entries.map(([key, value]): Entry => [`NOMAD_META_${key}`, value]),
  ];
}

function portVariables(
  { HostIP, Value, To }: AllocatedPort,
  label: string,
  network?: NetworkStatus,
): Entry[] {
  const address = formatAddress({ host: HostIP, port: Value });
  const inside = To > 0 ? To : Value;
  const insideIp = network?.Address || network?.AddressIPv6;
  return Object.entries({
    IP: HostIP,
    HOST_IP: HostIP,
    PORT: String(inside),
    ALLOC_PORT: String(inside),
    HOST_PORT: String(Value),
    ADDR: address,
    HOST_ADDR: address,
    ...(insideIp && {
      ALLOC_INTERFACE: network.InterfaceName,
      ALLOC_IP: insideIp,
      ALLOC_ADDR: formatAddress({ host: insideIp, port: inside }),
    }),
  }).map(([kind, value]) => [`NOMAD_${kind}_${label}`, value]);
}
