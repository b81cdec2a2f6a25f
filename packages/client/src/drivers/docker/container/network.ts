// A container's place on the network: Docker's own, with ports published, or its group's.
import { type Dictionary, groupBy, lookUp, quote } from "@drover/base";
import type { AllocatedPort, DockerConfig } from "@drover/model";
import { type NetworkNamespace, type RunSpec, TaskConfigError } from "../../driver.js";
import type { ContainerRequest } from "../engine/containers.js";

/** A task that names a mode of its own stays out of its group's network, as in Nomad. */
export function namespaceToJoin({ network }: RunSpec, config: DockerConfig): NetworkNamespace | undefined {
  return config.network_mode === "" ? network.namespace : undefined;
}

/** What goes into /etc/resolv.conf and /etc/hosts. Docker fills the gaps with what works from inside a namespace. */
export function nameResolution(
  { network: { dns } }: RunSpec,
  config: DockerConfig,
): Record<"Dns" | "DnsSearch" | "DnsOptions" | "ExtraHosts", readonly string[]> {
  const either = (own: readonly string[], group: readonly string[] = []): readonly string[] =>
    own.length > 0 ? own : group;
  return {
    Dns: either(config.dns_servers, dns?.Servers),
    DnsSearch: either(config.dns_search_domains, dns?.Searches),
    DnsOptions: either(config.dns_options, dns?.Options),
    ExtraHosts: config.extra_hosts.map((entry) => entry.replace(/^([^:=]+)=/, "$1:")),
  };
}

/** With `port_map`, a task is told the port that it has inside. */
export function mappedPortVariables({ port_map }: DockerConfig): Dictionary<string> {
  return Object.fromEntries(
    Object.entries(port_map).map(([label, port]) => [`NOMAD_PORT_${label.replaceAll(/[^\w.]/g, "_")}`, port]),
  );
}

/** For a task that joins its group's network, it lacks only the `NetworkMode`. */
export function networkOf(spec: RunSpec, config: DockerConfig): ContainerRequest {
  const ports = publishedPorts(spec, config);
  const { network_mode: mode, network_aliases: aliases, ipv4_address, ipv6_address, mac_address } = config;
  const hasEndpoint = aliases.length > 0 || ipv4_address !== "" || ipv6_address !== "";
  if (namespaceToJoin(spec, config)) {
    if (hasEndpoint || mac_address !== "") {
      throw new TaskConfigError(
        "network_aliases, ipv4_address, ipv6_address and mac_address are for Docker's networks, not the group's.",
      );
    }
    // As in the namespaces that Docker makes. Images that listen on port 80 without root count on it.
    return { HostConfig: { Sysctls: { "net.ipv4.ip_unprivileged_port_start": "0", ...config.sysctl } } };
  }
  const bindings = /^(host$|none$|container:)/.test(mode) ? [] : bindingsOf(ports, config);
  const endpoint = { Aliases: aliases, IPAMConfig: { IPv4Address: ipv4_address, IPv6Address: ipv6_address } };
  return {
    Hostname: config.hostname,
    MacAddress: mac_address,
    ExposedPorts: Object.fromEntries(bindings.map(([inside]) => [inside, {}])),
    ...(hasEndpoint && { NetworkingConfig: { EndpointsConfig: { [mode || "default"]: endpoint } } }),
    HostConfig: {
      ...nameResolution(spec, config),
      NetworkMode: mode,
      PortBindings: Object.fromEntries(bindings),
      Sysctls: config.sysctl,
    },
  };
}

function publishedPorts({ network: { ports }, tell }: RunSpec, config: DockerConfig): AllocatedPort[] {
  const isMissing = (label: string): boolean => !ports.some(({ Label }) => Label === label);
  const missing = config.ports.find(isMissing);
  if (missing !== undefined)
    throw new TaskConfigError(`ports names ${quote(missing)}, but the group's network has no such port.`);
  // Nomad runs such a task.
  const idle = Object.keys(config.port_map).filter(isMissing);
  if (idle.length > 0)
    tell(`port_map publishes nothing for ${idle.map(quote).join(", ")}: there is no such port`);
  return ports.filter(
    ({ Label, Task }) =>
      Task !== undefined || config.ports.includes(Label) || Object.hasOwn(config.port_map, Label),
  );
}

function bindingsOf(ports: readonly AllocatedPort[], { port_map }: DockerConfig): [string, object[]][] {
  const byInside = groupBy(
    ports,
    ({ Label, To, Value }) => lookUp(port_map, Label) ?? String(To > 0 ? To : Value),
  );
  return [...byInside].flatMap(([inside, outside]) =>
    ["tcp", "udp"].map((protocol): [string, object[]] => [
      `${inside}/${protocol}`,
      outside.map(({ HostIP, Value }) => ({ HostIp: HostIP, HostPort: String(Value) })),
    ]),
  );
}
