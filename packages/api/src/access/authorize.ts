// Holds a request to its operation's permission. Servers and clients both do it here.
import { type Area, isConfining, type Principal, type Rights } from "@drover/acl";
import { type Dictionary, DroverError, once, quote } from "@drover/base";
import {
  type Capability,
  csiVolumesOf,
  DEFAULT_NAMESPACE,
  hostVolumesOf,
  isOnlyRead,
  type Job,
  runsPlugins,
} from "@drover/model";
import { ALL_NAMESPACES, type Operation } from "../operation.js";
import { parseCarriedJob, parseParams, parseRequest, type Request } from "../request.js";
import { operations } from "../table.js";
import type { Namespaced, Permission } from "./permission.js";

/** What the agent knows of the things that requests name. */
export interface Directory {
  /** Undefined for what does not exist, which its handler will say. */
  namespaceOf(kind: Namespaced, id: string): string | undefined;
  driverOf(allocationId: string, task: string): string | undefined;
  isSucceededOn(allocationId: string, nodeId: string): boolean;
}

/** What can say what a request is about. */
type Params = Dictionary<unknown> &
  Partial<Record<"namespace" | "id" | "allocID" | "task" | "path" | "name", string>>;
type InNamespace = { readonly Namespace?: string };
type Body =
  | (InNamespace & Partial<{ Name: string; Job: unknown; Volume: InNamespace; Volumes: InNamespace[] }>)
  | undefined;

/** A request is parsed only as far as is needed, and not at all for one who holds the capability nowhere. */
interface Case {
  readonly principal: Principal;
  readonly directory: Directory;
  readonly params: () => Params;
  readonly body: () => Body;
}

/** Gives what is lacking, to end the sentence "This needs ...". */
type Check<C> = (rights: Rights, capability: C, given: Case) => string | undefined;

type OfNamespace = Capability<"namespace">;

const inNamespaceOf =
  (find: (given: Case) => string | undefined): Check<OfNamespace> =>
  (rights, capability, given) => {
    if (!rights.inSomeNamespace(capability)) return `the capability ${capability}`;
    const namespace = find(given);
    if (namespace === undefined || rights.inNamespace(namespace, capability)) return undefined;
    return `the capability ${capability} in the namespace ${quote(namespace)}`;
  };

const ofRequested = inNamespaceOf((given) => {
  const params = given.params();
  // Only a list takes it for all namespaces, and it leaves out the rest.
  return params.namespace === ALL_NAMESPACES && "filter" in params ? undefined : namespaceIn(given);
});

const ofNamed = (kind: Namespaced): Check<OfNamespace> =>
  inNamespaceOf((given) => given.directory.namespaceOf(kind, idIn(given)));

const ofAllocation = ofNamed("allocation");

const over =
  (area: Area): Check<"list" | "read" | "write"> =>
  (rights, level) =>
    rights.over(area, level) ? undefined : `the policy ${area.toLowerCase()} { policy = "${level}" }`;

const checks = {
  anyone: () => undefined,
  bearer: () => undefined,
  management: () => "a management token",
  agent: over("Agent"),
  node: over("Node"),
  plugin: over("Plugin"),
  operator(rights, wanted: "read" | "write" | Capability<"operator">, given) {
    if (wanted === "read" || wanted === "write") return over("Operator")(rights, wanted, given);
    return rights.asOperator(wanted) ? undefined : `the operator capability ${wanted}`;
  },

  namespace: ofRequested,
  service: (rights, capability: OfNamespace, given) =>
    given.principal.Kind === "workload" ? undefined : ofRequested(rights, capability, given),
  job: inNamespaceOf(
    ({ params, body }) =>
      params().namespace || body()?.Namespace || parseCarriedJob({ Job: body()?.Job }).record?.Namespace,
  ),
  volume(rights, capability: OfNamespace, given) {
    if (!rights.inSomeNamespace(capability)) return `the capability ${capability}`;
    const { Volume, Volumes = [Volume] } = given.body() ?? {};
    const lacks = Volumes.map((one) =>
      inNamespaceOf(() => one?.Namespace || namespaceIn(given))(rights, capability, given),
    );
    return lacks.find(Boolean);
  },
  allocation: ofAllocation,
  evaluation: ofNamed("evaluation"),
  deployment: ofNamed("deployment"),
  scalingPolicy: ofNamed("scalingPolicy"),

  task(rights, capability: OfNamespace, given) {
    const lack = ofAllocation(rights, capability, given);
    if (lack) return lack;
    const driver = given.directory.driverOf(idIn(given), given.params().task ?? "");
    if (driver === undefined || isConfining(driver)) return undefined;
    return ofAllocation(rights, "alloc-node-exec", given);
  },
  disk(rights, capability: OfNamespace, given) {
    const { principal, directory } = given;
    if (principal.Kind === "node" && directory.isSucceededOn(idIn(given), principal.ID)) return undefined;
    return ofAllocation(rights, capability, given);
  },

  variable(rights, capability: Capability<"variable">, given) {
    const lack = `the variable capability ${capability}`;
    if (!rights.onSomeVariable(capability)) return lack;
    const [namespace, path = ""] = [namespaceIn(given), given.params().path];
    if (rights.onVariable(namespace, path, capability)) return undefined;
    return `${lack} on ${quote(path)} in the namespace ${quote(namespace)}`;
  },
  pool(rights, capability: Capability<"nodePool">, { params, body }) {
    const lack = `the node pool capability ${capability}`;
    if (!rights.onSomePool(capability)) return lack;
    const name = params().name ?? body()?.Name ?? "";
    return rights.onPool(name, capability) ? undefined : `${lack} on ${quote(name)}`;
  },
} satisfies Record<Permission extends `${infer Subject}:${string}` ? Subject : string, Check<never>>;

/** Throws "forbidden". `parse` saves parsing a body twice. */
export function authorize(
  principal: Principal,
  request: Request,
  directory: Directory,
  parse = (): { readonly body: unknown } => parseRequest(request),
): void {
  if (principal.IsManagement) return;
  const { name } = request;
  const params = once(() => parseParams(name, request.params) as Params);
  const given = { principal, directory, params, body: once(() => parse().body as Body) };
  const demand = (permission: Permission | undefined): void => {
    if (permission === undefined) return;
    const [subject, capability] = permission.split(":") as [keyof typeof checks, never];
    const lack = checks[subject](principal.rights, capability, given);
    if (lack !== undefined) throw denied(principal, lack);
  };
  const { permission, alsoNeeds }: Operation = operations[name];
  demand(permission);
  demand(alsoNeeds?.(params()));
}

/** For a job that is to run, whichever way it comes to. */
export function authorizeVolumes(principal: Principal, job: Job): void {
  if (principal.IsManagement) return;
  const { rights } = principal;
  const demand = (capability: OfNamespace): void => {
    if (!rights.inNamespace(job.Namespace, capability))
      throw denied(principal, `the capability ${capability} in the namespace ${quote(job.Namespace)}`);
  };
  if (runsPlugins(job)) demand("csi-register-plugin");
  if (job.TaskGroups.some((group) => csiVolumesOf(group, 0).length > 0)) {
    demand("csi-mount-volume");
    if (!rights.over("Plugin", "read")) throw denied(principal, 'the policy plugin { policy = "read" }');
  }
  for (const volume of job.TaskGroups.flatMap(hostVolumesOf)) {
    if (rights.mounts(volume.Source, { isOnlyRead: isOnlyRead(volume) })) continue;
    const capability = isOnlyRead(volume) ? "mount-readonly" : "mount-readwrite";
    throw denied(principal, `the capability ${capability} on the host volume ${quote(volume.Source)}`);
  }
}

/** `lack` ends the sentence "This needs ...". */
export function denied({ Kind }: Principal, lack: string): DroverError {
  const hint =
    Kind === "anonymous" ? `This needs ${lack}, and the request has no token.` : `This needs ${lack}.`;
  return permissionDenied(hint);
}

/** Tools look for these very words. */
export function permissionDenied(hint: string): DroverError {
  return new DroverError("forbidden", "Permission denied", { hint });
}

function idIn({ params }: Case): string {
  return params().allocID ?? params().id ?? "";
}

function namespaceIn({ params, body }: Case): string {
  return params().namespace || body()?.Namespace || DEFAULT_NAMESPACE;
}
