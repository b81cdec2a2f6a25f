// Reasons to rule a node out that depend on nothing but its own row.
import { lookUp, quote } from "@drover/base";
import { type CauseKind, type Condition, type Node, takesPlacements } from "@drover/model";
import { compileCondition, propertyReader } from "./conditions.js";
import { compileRequest } from "./devices.js";
import type { Needs } from "./needs.js";
import { objectionOfPlugin } from "./volumes.js";

/** One thing that a group asks of a node. */
export interface Requirement {
  readonly kind: CauseKind;
  /** Why a node fails it, if it does, in the words that metrics count it under. */
  readonly objection: (node: Node) => string | undefined;
  /** Begins the sentence "... is wanted". */
  readonly wanted: string;
  /** Ends the sentence "The node has ...". It is left out where no node is at fault. */
  readonly actual?: ((node: Node) => string) | undefined;
  readonly constraint?: Condition;
}

/** Prepares once for a group's needs. */
type Filter = (needs: Needs) => Requirement[];

const constraints: Filter = (needs) =>
  needs.constraints.map((constraint) => {
    const { LTarget, Operand, RTarget } = constraint;
    const [holds, reason] = [compileCondition(constraint), `${LTarget} ${Operand} ${RTarget}`];
    const valueOf = (target: string, node: Node): string => {
      const value = propertyReader(target)(node);
      return value === undefined ? `no ${target}` : quote(value);
    };
    const targets = [LTarget, RTarget].filter((side) => side.startsWith("${"));
    return {
      kind: "constraint",
      objection: (node) => (holds(node) ? undefined : reason),
      wanted: reason.trimEnd(),
      actual: targets[0] ? (node) => targets.map((one) => valueOf(one, node)).join(" against ") : undefined,
      constraint,
    };
  });

const drivers: Filter = (needs) =>
  [...new Set(needs.drivers)].map((name) => ({
    kind: "driver",
    objection: (node) => (lookUp(node.Drivers, name)?.Healthy ? undefined : "missing drivers"),
    wanted: `the driver ${quote(name)}`,
    actual(node) {
      const driver = lookUp(node.Drivers, name);
      return driver?.Detected ? `an unhealthy one (${driver.HealthDescription})` : "no such driver";
    },
  }));

const featureLevel: Filter = ({ featureLevel: level }) => [
  {
    kind: "feature-level",
    objection: (node) => (node.FeatureLevel >= level ? undefined : `client below feature level ${level}`),
    wanted: `feature level ${level}`,
    actual: (node) => `level ${node.FeatureLevel}`,
  },
];

const networkMode: Filter = ({ networkMode: mode }) => [
  {
    kind: "network",
    objection: ({ NodeResources: { NodeNetworks } }) =>
      mode === "" || NodeNetworks.some(({ Mode }) => Mode === mode)
        ? undefined
        : `missing network ${quote(mode)}`,
    wanted: `the network mode ${quote(mode)}`,
    actual: (node) => only(node.NodeResources.NodeNetworks.map(({ Mode }) => Mode)),
  },
];

const hostNetworks: Filter = ({ ports }) =>
  ports.map(({ Label, HostNetwork }) => ({
    kind: "network",
    objection(node) {
      const name = propertyReader(HostNetwork)(node) ?? HostNetwork;
      const isThere = node.NodeResources.NodeNetworks.some(({ Addresses }) =>
        Addresses.some(({ Alias }) => Alias === name),
      );
      return isThere ? undefined : `missing host network ${quote(name)} for port ${quote(Label)}`;
    },
    wanted: `the host network ${quote(HostNetwork)}`,
    actual: (node) =>
      only(node.NodeResources.NodeNetworks.flatMap((one) => one.Addresses.map(({ Alias }) => Alias))),
  }));

const hostVolumes: Filter = (needs) =>
  needs.hostVolumes.map(({ name, isWritten }) => ({
    kind: "volume",
    objection(node) {
      const volume = lookUp(node.HostVolumes, name);
      if (volume && !(volume.ReadOnly && isWritten)) return undefined;
      return `missing compatible host volumes: ${quote(name)} is ${volume ? "read-only" : "not there"}`;
    },
    wanted: `the ${isWritten ? "writable " : ""}host volume ${quote(name)}`,
    actual: (node) => (lookUp(node.HostVolumes, name) ? "a read-only one" : "no such volume"),
  }));

const csiVolumes: Filter = (needs) =>
  needs.csiVolumes.map((need) => {
    const actual = (node: Node): string => {
      const plugin = lookUp(node.CSINodePlugins, need.pluginId);
      return plugin?.Healthy ? "another topology" : plugin ? "an unhealthy one" : "no such plugin";
    };
    return {
      kind: "volume",
      objection: (node) => objectionOfPlugin(need, node),
      wanted: need.obstacle
        ? "a CSI volume"
        : `the CSI plugin ${quote(need.pluginId)}, in reach of its volume,`,
      actual: need.obstacle ? undefined : actual,
    };
  });

const devices: Filter = (needs) =>
  needs.devices.map((device) => {
    const { suitable, count } = compileRequest(device);
    const mostOn = ({ NodeResources }: Node): number =>
      Math.max(0, ...NodeResources.Devices.map((kind) => suitable(kind).length));
    return {
      kind: "device",
      objection: (node) => (mostOn(node) >= count ? undefined : "missing devices"),
      wanted: `the device ${quote(device.Name)}, ${count} of one model,`,
      actual: (node) => `${mostOn(node)} that would do`,
    };
  });

const filters = [
  constraints,
  drivers,
  featureLevel,
  networkMode,
  hostNetworks,
  hostVolumes,
  csiVolumes,
  devices,
];

/** Gives each node's reason for rejection, if it has one. It is asked only of those that are `inScope`. */
export function screen(needs: Needs): (node: Node) => string | undefined {
  const requirements = filters.flatMap((filter) => filter(needs));
  return (node) =>
    requirements.reduce<string | undefined>((reason, { objection }) => reason ?? objection(node), undefined);
}

/** In the order in which they rule nodes out. */
export function requirementsOf(needs: Needs): Requirement[] {
  return [inScope, ...filters].flatMap((filter) => filter(needs));
}

/** What a node must be before metrics count it at all. */
const inScope: Filter = (needs) => [
  {
    kind: "node-pool",
    objection: (node) => (isInPool(node, needs) ? undefined : "in another node pool"),
    wanted: `node pool ${quote(needs.pool)}`,
    actual: (node) => quote(node.NodePool),
  },
  {
    kind: "datacenter",
    objection: (node) => (isInDatacenters(node, needs) ? undefined : "in another datacenter"),
    wanted: `datacenter ${needs.datacenters.map(quote).join(" or ")}`,
    actual: (node) => quote(node.Datacenter),
  },
  {
    kind: "node-status",
    objection: (node) => (takesPlacements(node) ? undefined : "not ready and eligible"),
    wanted: "a ready, eligible node",
    actual: ({ Status, Drain }) =>
      `the status ${Status !== "ready" ? Status : Drain ? "draining" : "ineligible"}`,
  },
];

function only(names: readonly string[]): string {
  return names.length === 0 ? "none" : `only ${[...new Set(names)].map(quote).join(", ")}`;
}

export function isInPool(node: Node, { pool }: Needs): boolean {
  return pool === "all" || pool === node.NodePool;
}

export function isInDatacenters(node: Node, { datacenters }: Needs): boolean {
  return datacenters.some((pattern) => matchesGlob(pattern, node.Datacenter));
}

function matchesGlob(pattern: string, text: string): boolean {
  const [head = "", ...rest] = pattern.split("*");
  const tail = rest.pop();
  if (tail === undefined) return pattern === text;
  let from = head.length;
  for (const piece of rest) {
    const at = text.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return text.startsWith(head) && text.endsWith(tail) && from <= text.length - tail.length;
}
