// What a `connect` block adds to its service, in the form that Consul registers.
import { DroverError, formatAddress, isDictionary, mapValues, quote, toMillis } from "@drover/base";
import type { ServiceDefinition } from "@drover/consul";
import {
  ALLOCATED_PORT,
  type AllocatedPort,
  type Connected,
  connectRoleOf,
  type Gateway,
  isConnected,
  isZero,
  lanPortOf,
  localPortOf,
  portNumberIn,
  type Service,
  sidecarPortOf,
  type SidecarService,
  tersely,
  Upstream,
} from "@drover/model";
import type { Owner } from "../services/offers.js";
import type { Registration } from "../services/provider.js";

type Addition = Partial<Pick<ServiceDefinition, "Kind" | "Connect" | "Proxy" | "TaggedAddresses">>;

export function meshDefinitionOf({ id, written: service }: Registration, owner: Owner): Addition {
  if (!isConnected(service)) return {};
  const { SidecarService: sidecar, Gateway: gateway } = service.Connect;
  if (gateway) return gatewayOf(service, gateway, owner);
  return { Connect: sidecar ? { SidecarService: sidecarOf(id, service, sidecar, owner) } : { Native: true } };
}

function sidecarOf(id: string, service: Connected<Service>, sidecar: SidecarService, owner: Owner): object {
  const { assignment, group } = owner.allocation;
  const { Tags, Meta, Proxy: proxy } = filledIn(sidecar, owner);
  const port = portOf(sidecarPortOf(service), owner);
  const alias = { Name: `Connect Sidecar Aliasing ${id}`, AliasService: id };
  const TCP = formatAddress({ host: port.HostIP, port: port.Value });
  const listening = { Name: "Connect Sidecar Listening", TCP, Interval: "10s" };
  const origin = {
    alloc_id: assignment.ID,
    group: group.Name,
    job: assignment.JobID,
    namespace: assignment.Namespace,
  };
  const paths = (proxy?.Expose?.Paths ?? []).map((path) => ({
    ...path,
    ListenerPort: insideOf(portOf(path.ListenerPort, owner)),
  }));
  return {
    Address: port.HostIP,
    Port: port.Value,
    Tags: Tags.length > 0 ? Tags : undefined,
    // Without any, it has its service's.
    Meta: isZero(Meta) ? undefined : { ...Meta, "external-source": "nomad" },
    Checks: sidecar.DisableDefaultTCPCheck ? [alias] : [listening, alias],
    Proxy: {
      LocalServiceAddress: proxy?.LocalServiceAddress || undefined,
      // Consul's own default is the port on the host, where the service does not listen inside its network.
      LocalServicePort: proxy?.LocalServicePort || localPortOf(service, group),
      Upstreams: proxy?.Upstreams.map((upstream) => tersely(Upstream, upstream)),
      Expose: paths.length > 0 ? { Paths: paths } : undefined,
      Config: {
        bind_address: port.HostIP.includes(":") ? "::" : "0.0.0.0",
        bind_port: insideOf(port),
        envoy_stats_tags: Object.entries(origin).map(([key, value]) => `nomad.${key}=${value}`),
        ...proxy?.Config,
      },
    },
  };
}

function gatewayOf(service: Connected<Service>, gateway: Gateway, owner: Owner): Addition {
  const role = connectRoleOf(service);
  const proxy = filledIn(gateway.Proxy, owner);
  const portFor = (name: string): AllocatedPort =>
    portOf(role === "mesh" && name === "lan" ? lanPortOf(service) : owner.fill(service.PortLabel), owner);
  const binds = mapValues(proxy.EnvoyGatewayBindAddresses, ({ Address, Port }, name) => ({
    Address,
    Port: Port === ALLOCATED_PORT ? (portNumberIn(service.PortLabel) ?? insideOf(portFor(name))) : Port,
  }));
  const Config = {
    connect_timeout_ms: Math.round(toMillis(proxy.ConnectTimeout)),
    envoy_gateway_bind_tagged_addresses: proxy.EnvoyGatewayBindTaggedAddresses || undefined,
    envoy_gateway_bind_addresses: isZero(binds) ? undefined : binds,
    envoy_gateway_no_default_bind: proxy.EnvoyGatewayNoDefaultBind || undefined,
    envoy_dns_discovery_type: proxy.EnvoyDNSDiscoveryType || undefined,
    ...proxy.Config,
  };
  const outside = (name: string): { Address: string; Port: number } => {
    const { HostIP: Address, Value: Port } = portFor(name);
    return { Address, Port };
  };
  const tagged = role === "mesh" && { TaggedAddresses: { lan: outside("lan"), wan: outside("wan") } };
  return { Kind: `${role}-gateway`, Proxy: { Config }, ...tagged };
}

function portOf(label: string, { where }: Owner): AllocatedPort {
  const port = where.ports.find(({ Label }) => Label === label);
  if (!port) throw new DroverError("invalid", `the group has no port ${quote(label)} for its proxy`);
  return port;
}

function insideOf({ To, Value }: AllocatedPort): number {
  return To > 0 ? To : Value;
}

/** Every text in it, however deep. */
function filledIn<T>(value: T, owner: Owner): T {
  if (typeof value === "string") return owner.fill(value) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => filledIn(item, owner)) as T;
  return isDictionary(value) ? (mapValues(value, (item) => filledIn(item, owner)) as T) : value;
}
