// An instance of a service in the shape that Consul's functions give. The catalogue knows one address and one health for
// each, so every field that Consul has for those says the same.
import { fixed, type Functions } from "../execution/define.js";
import { type Bytes, toBytes } from "../values/bytes.js";
import type { Meter } from "../values/meter.js";
import { List, Mapping, mapOf, Pointer, STRING_MAP, Struct, type Value } from "../values/value.js";
import type { ServiceInstance } from "./queries.js";
import { record, stringMap, tagsOf } from "./records.js";

const ENDPOINT = "api.ServiceAddress";
const ENDPOINTS = mapOf(ENDPOINT, new Struct(ENDPOINT, { Address: "", Port: 0n }));
const EVEN_WEIGHTS = new Struct("api.AgentWeights", { Passing: 1n, Warning: 1n });
/** Of its maps and its check, beyond what any record takes. */
const BYTES_PER_INSTANCE = 1024;

/** In Consul a check is critical until it has run. */
export function statusOf({ Health }: ServiceInstance): Bytes {
  return Health === "pending" ? "critical" : Health;
}

export function healthService(instance: ServiceInstance, meter: Meter): Value {
  meter.allocate(BYTES_PER_INSTANCE);
  const [Node, ID, Name] = [toBytes(instance.NodeName), toBytes(instance.ID), toBytes(instance.ServiceName)];
  const [Address, Port, Status] = [toBytes(instance.Address), BigInt(instance.Port), statusOf(instance)];
  const Tags = tagsOf(instance.Tags, meter);
  const networks = Address.includes(":") ? ["lan_ipv6", "wan_ipv6"] : ["lan_ipv4", "wan_ipv4"];
  const endpoint = new Struct(ENDPOINT, { Address, Port });
  const check = new Struct("api.HealthCheck", {
    Node,
    CheckID: `service:${ID}`,
    Name: `Service '${Name}' check`,
    Status,
    Notes: "",
    Output: "",
    ServiceID: ID,
    ServiceName: Name,
    ServiceTags: Tags,
    Type: "",
  });
  const methods = (): Functions => ({ AggregatedStatus: fixed([], () => Status) });
  return record("HealthService", {
    Node,
    NodeID: toBytes(instance.NodeID),
    NodeAddress: Address,
    NodeTaggedAddresses: new Mapping(
      ["lan", "wan", ...networks].map((name) => [name, Address]),
      STRING_MAP,
    ),
    NodeMeta: new Mapping([], STRING_MAP),
    ServiceMeta: stringMap(instance.Meta, meter),
    Address,
    ServiceTaggedAddresses: new Mapping(
      networks.map((name) => [name, endpoint]),
      ENDPOINTS,
    ),
    ID,
    Name,
    Tags,
    Checks: new List([new Pointer(check)], `*${check.type}`, "api.HealthChecks", { methods }),
    Status,
    Port,
    Weights: EVEN_WEIGHTS,
  });
}
