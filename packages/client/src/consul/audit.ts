// Compares what Consul has with what the node has registered, for what changed behind its back.
import { type Dictionary, lookUp } from "@drover/base";
import {
  type AgentService,
  agentChecks,
  agentServices,
  namespacesIn,
  type ServiceDefinition,
  sidecarIdOf,
} from "@drover/consul";
import { isEqual } from "@drover/model";
import { type ConsulParts, isOutage } from "./parts.js";
import type { ServiceSync } from "./sync.js";

const ALLOCATION_IN_ID = /^_nomad-task-([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})-/;
const SIDECAR_SUFFIX = sidecarIdOf("");

export async function audit(parts: ConsulParts, sync: ServiceSync, signal: AbortSignal): Promise<void> {
  const { api, world } = parts;
  const tolerate = (err: unknown): never[] => {
    if (signal.aborted || isOutage(err)) throw err;
    world.log.warn({ err }, "cannot list what is registered in Consul");
    return [];
  };
  // Only what was registered before a list was asked for can be missing from it.
  const registered = [...sync.entries].filter(([, { digest }]) => digest);
  const places = new Map<string, typeof registered>();
  for (const namespace of await namespacesIn(api, signal).catch(tolerate)) places.set(namespace, []);
  if (places.size === 0) places.set("", []);
  for (const one of registered) {
    const namespace = one[1].namespace && (await api.namespaceFor(one[1].namespace, signal));
    (places.get(namespace) ?? places.set(namespace, []).get(namespace))?.push(one);
  }

  for (const [namespace, own] of places) {
    const lists = [agentServices(api, namespace, signal), agentChecks(api, namespace, signal)] as const;
    const [services, checks] = await Promise.all(lists).catch(tolerate);
    if (!services || !checks) continue;
    for (const [id, entry] of own) {
      const definition = sync.entries.get(id) === entry && sync.wanted(id)?.definition;
      if (definition && !isIntact(definition, services, checks)) sync.repair(id);
    }
    for (const id of Object.keys(services)) {
      const allocationId = ALLOCATION_IN_ID.exec(id)?.[1];
      const isKnown = (one: string): boolean => sync.entries.has(one) || sync.wanted(one) !== undefined;
      const isSidecar = id.endsWith(SIDECAR_SUFFIX) && isKnown(id.slice(0, -SIDECAR_SUFFIX.length));
      if (allocationId && parts.tenantOf(allocationId) && !isKnown(id) && !isSidecar)
        sync.adopt(id, { allocationId, namespace });
    }
  }
}

function isIntact(
  wanted: ServiceDefinition,
  services: Dictionary<AgentService>,
  checks: Dictionary<unknown>,
): boolean {
  const { ID, Name, Address = "", Port = 0, Tags = [], Meta = {}, Checks = [] } = wanted;
  const found = lookUp(services, ID);
  return (
    found !== undefined &&
    isEqual([found.Service, found.Address, found.Port, found.Meta ?? {}], [Name, Address, Port, Meta]) &&
    (wanted.EnableTagOverride || isEqual(found.Tags ?? [], Tags)) &&
    (!wanted.Connect?.SidecarService || Object.hasOwn(services, sidecarIdOf(ID))) &&
    Checks.every(({ CheckID }) => Object.hasOwn(checks, CheckID))
  );
}
