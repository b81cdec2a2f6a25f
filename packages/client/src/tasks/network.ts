import { DroverError, quote } from "@drover/base";
import { type DNS, isHostname } from "@drover/model";
import type { TaskContext } from "../allocations/context.js";
import type { NetworkNamespace, RunNetwork } from "../drivers/driver.js";

type Fill = (text: string) => string;

/** The group's `dns` comes before what its network's plugins suggest. */
export function networkOf(context: TaskContext, fill: Fill): RunNetwork {
  const { assignment, group, network } = context.allocation;
  const written = group.Networks[0]?.DNS;
  return {
    ports: assignment.AllocatedResources.Shared.Ports.filter(
      ({ Task: owner = context.task.Name }) => owner === context.task.Name,
    ),
    namespace: namespaceOf(context, fill),
    dns: written ? filledIn(written, fill) : (network?.status.DNS ?? undefined),
  };
}

function namespaceOf(
  { allocation: { group, network }, driver }: TaskContext,
  fill: Fill,
): NetworkNamespace | undefined {
  if (!network) return undefined;
  if (!driver.capabilities.groupNetworks)
    throw new DroverError("invalid", `task driver ${quote(driver.name)} cannot join its group's network`);
  const hostname = fill(group.Networks[0]?.Hostname ?? "");
  if (hostname !== "" && !isHostname(hostname))
    throw new DroverError("invalid", `network hostname ${quote(hostname)} is not a valid hostname`);
  return { path: network.namespace, address: network.status.Address || network.status.AddressIPv6, hostname };
}

function filledIn({ Servers, Searches, Options }: DNS, fill: Fill): DNS {
  const words = (texts: readonly string[]): string[] =>
    texts.map(fill).flatMap((text) => {
      if (/\$\{|\S\s+\S/.test(text))
        throw new DroverError("invalid", `network dns: ${quote(text)} is not one word, or names no variable`);
      return text.trim() || [];
    });
  return { Servers: words(Servers), Searches: words(Searches), Options: words(Options) };
}
