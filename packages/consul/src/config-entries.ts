// The mesh's central configuration.
import type { Dictionary } from "@drover/base";
import type { Consul, ConsulCall } from "./consul.js";

export interface ConfigEntry extends Dictionary<unknown> {
  readonly Kind: string;
  readonly Name: string;
}

/** In place of any of that kind and name. It needs `operator = "write"` or `mesh = "write"`. */
export async function writeConfigEntry(
  consul: Consul,
  entry: ConfigEntry,
  how: Pick<ConsulCall, "namespace" | "timeoutMs">,
  signal: AbortSignal,
): Promise<void> {
  await consul.call({ method: "PUT", path: "/v1/config", body: entry, ...how }, signal);
}
