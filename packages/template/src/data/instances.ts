// An instance of a service in the shape that Consul's functions give, whether Consul or the native catalogue keeps it.
import { fixed, type Functions } from "../execution/define.js";
import { type Bytes, toBytes } from "../values/bytes.js";
import type { Meter } from "../values/meter.js";
import { List, Mapping, mapOf, Pointer, Struct, type Value } from "../values/value.js";
import type { ConsulCheck, HealthEntry } from "./consul-answers.js";
import type { ServiceInstance } from "./queries.js";
import { record, stringMap, stringsOf, tagsOf, textOf } from "./records.js";

const CHECK = "api.HealthCheck";
const ENDPOINT = "api.ServiceAddress";
const ENDPOINTS = mapOf(ENDPOINT, new Struct(ENDPOINT, { Address: "", Port: 0n }));
const MAINTENANCE = /^_(node_maintenance$|service_maintenance:)/;
const BYTES_PER_CHECK = 1024;

/** The catalogue knows one address and one health for each, so every field that Consul has for those says the same. */
export function entryOf(instance: ServiceInstance | HealthEntry): HealthEntry {
  if ("Service" in instance) return instance;
  const { ID, ServiceName, NodeName: Node, Datacenter, Address, Port, Tags, Meta, Health } = instance;
  const networks = Address.includes(":") ? ["lan_ipv6", "wan_ipv6"] : ["lan_ipv4", "wan_ipv4"];
  const onEach = <T>(names: string[], value: T): Record<string, T> =>
    Object.fromEntries(names.map((name) => [name, value]));
  const check = {
    Node,
    CheckID: `service:${ID}`,
    Name: `Service '${ServiceName}' check`,
    // In Consul a check is critical until it has run.
    Status: Health === "pending" ? "critical" : Health,
    ServiceID: ID,
    ServiceName,
    ServiceTags: Tags.toSorted(),
  };
  const TaggedAddresses = onEach(["lan", "wan", ...networks], Address);
  return {
    Node: { ID: instance.NodeID, Node, Address, Datacenter, TaggedAddresses, Meta: {} },
    Service: {
      ID,
      Service: ServiceName,
      Address,
      Port,
      Tags,
      Meta,
      TaggedAddresses: onEach(networks, { Address, Port }),
    },
    Checks: [check],
  };
}

/** The worst of its checks, and of its node's. */
export function statusOf({ Checks }: HealthEntry): Bytes {
  if (Checks?.some(({ CheckID }) => MAINTENANCE.test(CheckID))) return "maintenance";
  return ["critical", "warning"].find((bad) => Checks?.some(({ Status }) => Status === bad)) ?? "passing";
}

export function healthService(entry: HealthEntry, meter: Meter): Value {
  const { Node: node, Service: service } = entry;
  const Status = statusOf(entry);
  const methods = (): Functions => ({ AggregatedStatus: fixed([], () => Status) });
  const checks = (entry.Checks ?? []).map((check) => healthCheck(check, meter));
  const endpoints = Object.entries(service.TaggedAddresses ?? {}).map(
    ([name, { Address, Port }]) =>
      [toBytes(name), new Struct(ENDPOINT, { Address: toBytes(Address), Port: BigInt(Port) })] as const,
  );
  const { Passing = 1, Warning = 1 } = service.Weights ?? {};
  return record("HealthService", {
    Node: toBytes(node.Node),
    NodeID: toBytes(node.ID),
    NodeAddress: toBytes(node.Address),
    NodeTaggedAddresses: stringMap(node.TaggedAddresses, meter),
    NodeMeta: stringMap(node.Meta, meter),
    ServiceMeta: stringMap(service.Meta, meter),
    Address: toBytes(service.Address || node.Address),
    ServiceTaggedAddresses: new Mapping(service.TaggedAddresses ? endpoints : null, ENDPOINTS),
    ID: toBytes(service.ID),
    Name: toBytes(service.Service),
    Tags: tagsOf(service.Tags ?? [], meter),
    Checks: new List(checks, `*${CHECK}`, "api.HealthChecks", { methods }),
    Status,
    Port: BigInt(service.Port ?? 0),
    Weights: new Struct("api.AgentWeights", { Passing: BigInt(Passing), Warning: BigInt(Warning) }),
  });
}

function healthCheck(check: ConsulCheck, meter: Meter): Pointer {
  meter.allocate(BYTES_PER_CHECK);
  return new Pointer(
    new Struct(CHECK, {
      Node: toBytes(check.Node),
      CheckID: toBytes(check.CheckID),
      Name: toBytes(check.Name),
      Status: toBytes(check.Status),
      Notes: textOf(check.Notes, meter),
      Output: textOf(check.Output, meter),
      ServiceID: toBytes(check.ServiceID),
      ServiceName: toBytes(check.ServiceName),
      ServiceTags: stringsOf(check.ServiceTags, meter),
      Type: toBytes(check.Type ?? ""),
    }),
  );
}
