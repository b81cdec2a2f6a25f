// Calls one CNI plugin, as the specification at https://www.cni.dev/docs/spec/ says.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Dictionary, DroverError, isDictionary, lookUp, mapValues, quote } from "@drover/base";
import type { NetworkStatus } from "@drover/model";
import { runTool, ToolFailure } from "../host/tools.js";

const INTERFACE = "eth0";

export interface PluginConfig extends Dictionary<unknown> {
  readonly type: string;
  readonly capabilities?: Dictionary<boolean>;
}

export interface NetworkList {
  readonly name: string;
  readonly cniVersion: string;
  readonly plugins: readonly PluginConfig[];
}

export interface PortMapping {
  readonly hostPort: number;
  readonly containerPort: number;
  readonly protocol: "tcp" | "udp";
  /** Empty for every address. */
  readonly hostIP: string;
}

/** Undoing a call needs all that making it did. */
export interface Connection {
  readonly containerId: string;
  readonly list: NetworkList;
  readonly args: Dictionary<string>;
  readonly portMappings: readonly PortMapping[];
  /** What the plugins that have been added have made, so far. */
  readonly result?: PluginResult;
}

export interface PluginResult {
  readonly interfaces?: readonly { readonly name: string; readonly sandbox?: string }[];
  readonly ips?: readonly { readonly address: string; readonly interface?: number }[];
  readonly dns?: { readonly nameservers?: string[]; readonly search?: string[]; readonly options?: string[] };
}

export interface PluginCall {
  readonly folders: readonly string[];
  readonly plugin: PluginConfig;
  readonly connection: Connection;
  /** Empty if it has gone, as after a reboot. */
  readonly namespace: string;
}

export function findPlugin(folders: readonly string[], type: string): string | undefined {
  return type.includes("/") ? undefined : folders.map((folder) => join(folder, type)).find(existsSync);
}

export async function add(call: PluginCall): Promise<PluginResult> {
  const result = parsed(await invoke("ADD", call));
  if (result) return result;
  throw new Error(`CNI plugin ${quote(call.plugin.type)} did not answer in JSON`);
}

export async function remove(call: PluginCall): Promise<void> {
  await invoke("DEL", call);
}

/** The addresses are the first that are inside the namespace. */
export function statusOf({ interfaces = [], ips = [], dns }: PluginResult = {}): NetworkStatus {
  const inside = ips.flatMap(({ address, interface: position }) => {
    const { name, sandbox } = interfaces[position ?? -1] ?? { name: INTERFACE, sandbox: "assumed" };
    return sandbox && name !== "lo" ? { name, ip: address.replace(/\/\d+$/, "") } : [];
  });
  const { nameservers: Servers = [], search: Searches = [], options: Options = [] } = dns ?? {};
  return {
    InterfaceName: inside[0]?.name ?? "",
    Address: inside.find(({ ip }) => !ip.includes(":"))?.ip ?? "",
    AddressIPv6: inside.find(({ ip }) => ip.includes(":"))?.ip ?? "",
    DNS: Servers.length + Searches.length + Options.length > 0 ? { Servers, Searches, Options } : null,
  };
}

async function invoke(
  command: "ADD" | "DEL",
  { folders, plugin, connection, namespace }: PluginCall,
): Promise<string> {
  const { containerId, list, args, portMappings, result } = connection;
  const program = findPlugin(folders, plugin.type);
  if (!program)
    throw new DroverError("invalid", `CNI plugin ${quote(plugin.type)} is not in ${folders.join(" or ")}`);
  const config = {
    ...plugin,
    name: list.name,
    cniVersion: list.cniVersion,
    ...(lookUp(plugin.capabilities, "portMappings") && { runtimeConfig: { portMappings } }),
    ...(result && { prevResult: result }),
  };
  // The list has no way to quote its separators.
  const pairs = Object.entries(
    mapValues({ IgnoreUnknown: "true", ...args }, (text) => text.replaceAll(/[;=]/g, "_")),
  );
  const env = {
    CNI_COMMAND: command,
    CNI_CONTAINERID: containerId,
    CNI_NETNS: namespace,
    CNI_IFNAME: INTERFACE,
    CNI_ARGS: pairs.map((pair) => pair.join("=")).join(";"),
    CNI_PATH: folders.join(delimiter),
  };
  return runTool(program, [], { env, input: JSON.stringify(config) }).catch((error: unknown) => {
    const { msg, details } = (error instanceof ToolFailure && parsed(error.stdout)) || {};
    if (typeof msg !== "string") throw error;
    const more = typeof details === "string" && details !== "" ? `: ${details}` : "";
    throw new Error(`CNI plugin ${quote(plugin.type)} failed: ${msg}${more}`);
  });
}

function parsed(text: string): Dictionary<unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isDictionary(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
