// Where a service is reached, by its `address_mode`.
import { DroverError, type HostPort, lookUp, quote } from "@drover/base";
import { type AllocatedPort, type NetworkStatus, portNumberIn, type Service } from "@drover/model";
import type { RunAddress } from "../drivers/driver.js";

/** The addresses that a group, or one task, has. */
export interface Whereabouts {
  readonly nodeIp: string;
  readonly ports: readonly AllocatedPort[];
  readonly network: NetworkStatus | undefined;
  readonly run: RunAddress | undefined;
}

export type Wanted = Pick<Service, "Address" | "AddressMode" | "PortLabel">;

/** With no port named, the port is 0. Throws an "invalid" error if there is no such place. */
export function addressOf({ Address, AddressMode, PortLabel }: Wanted, where: Whereabouts): HostPort {
  const { nodeIp, network, run } = where;
  const port = where.ports.find(({ Label }) => Label === PortLabel);
  const outside = (): number => port?.Value ?? numberIn(PortLabel);
  const inside = (): number => (port && port.To > 0 ? port.To : outside());
  const lacks = (what: string): never => {
    throw new DroverError("invalid", `cannot use address_mode=${quote(AddressMode)}: ${what}`);
  };

  if (Address !== "") return { host: Address, port: outside() };
  if (AddressMode === "alloc" || AddressMode === "alloc_ipv6") {
    if (!network) return lacks("the group has no network of its own");
    const host = AddressMode === "alloc" ? network.Address || network.AddressIPv6 : network.AddressIPv6;
    return { host: host || lacks("the group's network has no such address"), port: inside() };
  }
  if (AddressMode === "driver" || (AddressMode === "auto" && run?.isAdvertised)) {
    if (!run) return lacks("no driver network exists");
    const host = run.ip || network?.Address || network?.AddressIPv6 || nodeIp;
    return { host, port: lookUp(run.ports, PortLabel) ?? inside() };
  }
  return { host: port?.HostIP || nodeIp, port: outside() };
}

function numberIn(label: string): number {
  const number = label === "" ? 0 : portNumberIn(label);
  if (number !== undefined) return number;
  throw new DroverError("invalid", `invalid port ${quote(label)}: port label not found`);
}
