import { type Dictionary, DroverError } from "@drover/base";
import type { DockerSettings } from "@drover/model";
import { type Engine, tolerate } from "./engine/engine.js";

interface Info {
  readonly ServerVersion: string;
  readonly OSType: string;
  readonly Runtimes?: Dictionary<unknown>;
}

interface Network {
  readonly IPAM?: {
    readonly Config?: readonly { readonly Gateway?: string; readonly Subnet?: string }[] | null;
  };
}

/** The node's attributes, by Nomad's names. */
export async function attributesOf(
  engine: Engine,
  settings: DockerSettings,
  signal: AbortSignal,
): Promise<Dictionary<string>> {
  await engine.negotiate(signal);
  const [info, bridge] = await Promise.all([
    engine.call<Info>("GET /info", signal),
    engine.call<Network>("GET /networks/bridge", signal).catch(tolerate(404)),
  ]);
  if (info.OSType !== "linux") throw new DroverError("invalid", "drover runs only Linux containers.");
  const { Gateway, Subnet = "" } = bridge?.IPAM?.Config?.find((range) => range.Subnet?.includes(".")) ?? {};
  // A daemon that has just made its bridge does not name the address that it took, which is the subnet's first.
  const gateway = Gateway || Subnet.replace(/(\d+)\/\d+$/, (_, last: string) => String(Number(last) + 1));
  return {
    "driver.docker": "true",
    "driver.docker.version": info.ServerVersion,
    "driver.docker.os_type": info.OSType,
    "driver.docker.runtimes": Object.keys(info.Runtimes ?? {})
      .sort()
      .join(","),
    ...(gateway && { "driver.docker.bridge_ip": gateway }),
    ...(settings.allow_privileged && { "driver.docker.privileged.enabled": "true" }),
    ...(settings.volumes.enabled && { "driver.docker.volumes.enabled": "true" }),
  };
}
