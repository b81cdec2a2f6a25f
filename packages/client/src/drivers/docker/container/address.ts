// Where a container is for its services. What its config says of that is kept in a label, since a run can be
// found again without the config.
import { type Dictionary, mapValues } from "@drover/base";
import { type DockerConfig, isZero } from "@drover/model";
import type { RunAddress } from "../../driver.js";
import type { Container } from "../engine/containers.js";
import { LABELS } from "./labels.js";

interface Wishes {
  readonly prefersIpv6?: boolean;
  readonly ports?: Dictionary<number>;
}

export function addressLabel({ advertise_ipv6_address, port_map }: DockerConfig): Dictionary<string> {
  const wishes: Wishes = { prefersIpv6: advertise_ipv6_address, ports: mapValues(port_map, Number) };
  return { [LABELS.address]: Object.values(wishes).every(isZero) ? "" : JSON.stringify(wishes) };
}

/** Only the host can reach Docker's default bridge. Any other network was chosen so that others can. */
export function addressOf({ Config, NetworkSettings }: Container): RunAddress {
  const { prefersIpv6, ports = {} } = JSON.parse(Config.Labels[LABELS.address] || "{}") as Wishes;
  const networks = Object.entries(NetworkSettings?.Networks ?? {});
  const [name, network] = networks.find(([, one]) => one.IPAddress || one.GlobalIPv6Address) ?? [];
  if (!network) return { ip: "", isAdvertised: false, ports };
  const { IPAddress, GlobalIPv6Address } = network;
  if (prefersIpv6 && GlobalIPv6Address) return { ip: GlobalIPv6Address, isAdvertised: true, ports };
  return { ip: IPAddress || GlobalIPv6Address, isAdvertised: name !== "bridge", ports };
}
