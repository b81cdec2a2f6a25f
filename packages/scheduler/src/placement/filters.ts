// Reasons to rule a node out that depend on nothing but its own row.
import { lookUp, quote } from "@drover/base";
import type { Node } from "@drover/model";
import { compileCondition, propertyReader } from "./conditions.js";
import { compileRequest } from "./devices.js";
import type { Needs } from "./needs.js";
import { objectionOfPlugin } from "./volumes.js";

/** Prepares once for a group's needs, then gives each node's reason for rejection, if it has one. */
type Filter = (needs: Needs) => (node: Node) => string | undefined;

const meetsConstraints: Filter = ({ constraints }) => {
  const tests = constraints.map((constraint) => ({
    holds: compileCondition(constraint),
    reason: `${constraint.LTarget} ${constraint.Operand} ${constraint.RTarget}`,
  }));
  return (node) => tests.find(({ holds }) => !holds(node))?.reason;
};

const hasDrivers: Filter =
  ({ drivers }) =>
  (node) =>
    drivers.every((name) => lookUp(node.Drivers, name)?.Healthy) ? undefined : "missing drivers";

const isRecentEnough: Filter =
  ({ featureLevel }) =>
  (node) =>
    node.FeatureLevel >= featureLevel ? undefined : `client below feature level ${featureLevel}`;

const hasHostNetworks: Filter =
  ({ ports }) =>
  (node) => {
    for (const { Label, HostNetwork } of ports) {
      const name = propertyReader(HostNetwork)(node) ?? HostNetwork;
      const isThere = node.NodeResources.NodeNetworks.some(({ Addresses }) =>
        Addresses.some(({ Alias }) => Alias === name),
      );
      if (!isThere) return `missing host network ${quote(name)} for port ${quote(Label)}`;
    }
    return undefined;
  };

const hasNetworkMode: Filter =
  ({ networkMode }) =>
  ({ NodeResources: { NodeNetworks } }) =>
    networkMode === "" || NodeNetworks.some(({ Mode }) => Mode === networkMode)
      ? undefined
      : `missing network ${quote(networkMode)}`;

const hasHostVolumes: Filter =
  ({ hostVolumes }) =>
  (node) => {
    for (const { name, isWritten } of hostVolumes) {
      const volume = lookUp(node.HostVolumes, name);
      if (volume && !(volume.ReadOnly && isWritten)) continue;
      return `missing compatible host volumes: ${quote(name)} is ${volume ? "read-only" : "not there"}`;
    }
    return undefined;
  };

const reachesCsiVolumes: Filter =
  ({ csiVolumes }) =>
  (node) =>
    csiVolumes.reduce<string | undefined>(
      (reason, need) => reason ?? objectionOfPlugin(need, node),
      undefined,
    );

const hasDevices: Filter = ({ devices }) => {
  const requests = devices.map(compileRequest);
  return ({ NodeResources: { Devices } }) =>
    requests.every(({ suitable, count }) => Devices.some((kind) => suitable(kind).length >= count))
      ? undefined
      : "missing devices";
};

const filters = [
  meetsConstraints,
  hasDrivers,
  isRecentEnough,
  hasNetworkMode,
  hasHostNetworks,
  hasHostVolumes,
  reachesCsiVolumes,
  hasDevices,
];

export const screen: Filter = (needs) => {
  const prepared = filters.map((filter) => filter(needs));
  return (node) => prepared.reduce<string | undefined>((reason, judge) => reason ?? judge(node), undefined);
};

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
