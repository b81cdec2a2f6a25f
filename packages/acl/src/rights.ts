// What a set of policies allows.
import { type Capability, type Rules, SUBMISSION_CAPABILITIES } from "@drover/model";
import { Grants, type Rule } from "./grants.js";

type OfNamespace = Capability<"namespace">;

/** What has one rule for the whole cluster. */
export type Area = "Agent" | "Node" | "Operator" | "Plugin" | "Quota";

const LEVELS = ["list", "read", "write"] as const;

/** Whoever holds all on the left also holds those on the right. None follows from a later line. */
const IMPLICATIONS: readonly (readonly [readonly OfNamespace[], readonly OfNamespace[]])[] = [
  [["submit-job"], [...SUBMISSION_CAPABILITIES, "parse-job", "scale-job"]],
  [["dispatch-job"], ["force-periodic-job"]],
  [["purge-job"], ["deregister-job"]],
  [["read-fs"], ["read-logs"]],
  [["csi-mount-volume"], ["csi-read-volume"]],
  [["csi-write-volume"], ["csi-read-volume"]],
  [["csi-read-volume"], ["csi-list-volume"]],
  [["read-job"], ["read-job-scaling"]],
  [
    ["list-jobs", "read-job"],
    ["list-scaling-policies", "read-scaling-policy"],
  ],
];

export class Rights {
  readonly isManagement: boolean;
  readonly #policies: readonly Rules[];
  readonly #namespaces: Grants<OfNamespace>;
  /** A namespace's pattern and a path's count together. */
  readonly #variables: Grants<Capability<"variable">>;
  readonly #pools: Grants<Capability<"nodePool">>;
  readonly #hostVolumes: Grants<Capability<"hostVolume">>;
  readonly #operator: Grants<Capability<"operator">>;

  constructor(policies: readonly Rules[], { isManagement = false } = {}) {
    const named = <C>(one: { Name: string; Capabilities: Rule<C>[1] }): Rule<C> => [
      one.Name,
      one.Capabilities,
    ];
    const namespaces = policies.flatMap(({ Namespaces }) => Namespaces ?? []);
    this.isManagement = isManagement;
    this.#policies = policies;
    this.#namespaces = new Grants(namespaces.map(named<OfNamespace>), withImplied);
    this.#variables = new Grants(
      namespaces.flatMap(({ Name, Variables }) =>
        (Variables?.Paths ?? []).map((path) => [placeOf(Name, path.PathSpec), path.Capabilities] as const),
      ),
    );
    this.#pools = new Grants(policies.flatMap(({ NodePools }) => NodePools ?? []).map(named));
    this.#hostVolumes = new Grants(policies.flatMap(({ HostVolumes }) => HostVolumes ?? []).map(named));
    this.#operator = new Grants(policies.map(({ Operator }) => ["", Operator?.Capabilities ?? null]));
  }

  inNamespace(namespace: string, capability: OfNamespace): boolean {
    return this.isManagement || this.#namespaces.allows(namespace, capability);
  }

  inSomeNamespace(capability: OfNamespace): boolean {
    return this.isManagement || this.#namespaces.allowsSome(capability);
  }

  /** Whether it may know that the namespace exists. */
  seesNamespace(namespace: string): boolean {
    return this.isManagement || Boolean(this.#namespaces.closestTo(namespace)?.capabilities.size);
  }

  seesSomeNamespace(): boolean {
    return this.isManagement || this.#namespaces.all.some(({ capabilities }) => capabilities.size > 0);
  }

  onVariable(namespace: string, path: string, capability: Capability<"variable">): boolean {
    if (this.isManagement) return true;
    const grant = this.#variables.closestTo(placeOf(namespace, path));
    return grant?.capabilities.has(capability) === true && !this.#isShutOut(namespace, grant.pattern);
  }

  onSomeVariable(capability: Capability<"variable">): boolean {
    return this.isManagement || this.#variables.allowsSome(capability);
  }

  onPool(name: string, capability: Capability<"nodePool">): boolean {
    return this.isManagement || this.#pools.allows(name, capability);
  }

  onSomePool(capability: Capability<"nodePool">): boolean {
    return this.isManagement || this.#pools.allowsSome(capability);
  }

  mounts(hostVolume: string, { isOnlyRead }: { isOnlyRead: boolean }): boolean {
    if (this.isManagement || this.#hostVolumes.allows(hostVolume, "mount-readwrite")) return true;
    return isOnlyRead && this.#hostVolumes.allows(hostVolume, "mount-readonly");
  }

  over(area: Area, level: (typeof LEVELS)[number]): boolean {
    if (this.isManagement) return true;
    const said = this.#policies.map((rules) => rules[area]?.Policy);
    return !said.includes("deny") && LEVELS.slice(LEVELS.indexOf(level)).some((one) => said.includes(one));
  }

  asOperator(capability: Capability<"operator">): boolean {
    if (this.isManagement) return true;
    const isDenied = this.#policies.some(({ Operator }) => Operator?.Policy === "deny");
    return !isDenied && this.#operator.allows("", capability);
  }

  /** A namespace that is denied keeps only the variables that its own rule names. */
  #isShutOut(namespace: string, variablePattern: string): boolean {
    const closest = this.#namespaces.closestTo(namespace);
    return closest?.isDenial === true && closest.pattern !== namespaceIn(variablePattern);
  }
}

function withImplied(held: Set<OfNamespace>): Set<OfNamespace> {
  for (const [given, implied] of IMPLICATIONS)
    if (given.every((one) => held.has(one))) for (const one of implied) held.add(one);
  return held;
}

function placeOf(namespace: string, path: string): string {
  return `${namespace}\0${path}`;
}

function namespaceIn(place: string): string {
  return place.slice(0, place.indexOf("\0"));
}

/** Whether its tasks see only their own files. A command in any other's task is one on the node. */
export function isConfining(driver: string): boolean {
  return driver === "docker" || driver === "exec";
}
