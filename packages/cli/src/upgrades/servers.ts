import { DroverError, quote } from "@drover/base";
import type { UpgradeStatus, UpgradingServer } from "@drover/sdk";

/** Without its region. */
export function ownNameOf({ Name }: UpgradingServer): string {
  return Name.slice(0, Name.lastIndexOf("."));
}

export function serverNamed({ Servers }: UpgradeStatus, name: string): UpgradingServer {
  const server = Servers.find((one) => [one.ID, one.Name, ownNameOf(one)].includes(name));
  if (server) return server;
  const known = Servers.map(ownNameOf).join(", ");
  throw new DroverError("not-found", `There is no server named ${quote(name)}. The servers are ${known}.`);
}
