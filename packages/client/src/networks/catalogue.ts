// The networks that a machine can make: the built-in two, and those in the folder of CNI configurations.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDictionary, type Logger, messageOf } from "@drover/base";
import { bridgeList, type BridgeSettings } from "./bridge.js";
import { findPlugin, type NetworkList, type PluginConfig } from "./cni-protocol.js";

export interface NetworkSettings {
  readonly pluginFolders: readonly string[];
  readonly configFolder: string;
  readonly bridge: BridgeSettings;
  /** Whether a mapped port answers on all the machine's addresses, and not only on the one that it was given. */
  readonly bindsWildcard: boolean;
}

const NO_NETWORK: NetworkList = { name: "none", cniVersion: "0.4.0", plugins: [] };

/** By mode. The first file, by name, keeps a name that two networks have. */
export function findNetworks(settings: NetworkSettings, log: Logger): Map<string, NetworkList> {
  const { pluginFolders, configFolder } = settings;
  const found = new Map([["none", NO_NETWORK]]);
  const missingFrom = ({ plugins }: NetworkList): string[] =>
    plugins.map(({ type }) => type).filter((type) => !findPlugin(pluginFolders, type));
  const bridge = bridgeList(settings.bridge);
  if (missingFrom(bridge).length === 0) found.set("bridge", bridge);
  else
    log.info(
      { missing: missingFrom(bridge), cni_path: pluginFolders },
      "no bridge network without its CNI plugins",
    );

  const names = existsSync(configFolder) ? readdirSync(configFolder).sort() : [];
  for (const name of names.filter((one) => /\.(conflist|conf|json)$/.test(one))) {
    const file = join(configFolder, name);
    try {
      const list = parseNetwork(readFileSync(file));
      if (found.has(`cni/${list.name}`)) throw new Error(`an earlier file has the name "${list.name}"`);
      if (missingFrom(list).length > 0)
        throw new Error(`cni_path has no plugin ${missingFrom(list).join(" or ")}`);
      found.set(`cni/${list.name}`, list);
    } catch (error) {
      log.warn({ file, problem: messageOf(error) }, "a CNI network is left out");
    }
  }
  return found;
}

/** A file holds a list of plugins, or is one plugin's configuration. */
export function parseNetwork(bytes: Uint8Array): NetworkList {
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  const json: unknown = JSON.parse(new TextDecoder(encoding).decode(bytes));
  const { name, cniVersion, plugins = [json] } = isDictionary(json) ? json : {};
  if (typeof name !== "string" || name === "") throw new Error('it needs a "name"');
  if (typeof cniVersion !== "string" || /^0\.[12]\./.test(cniVersion))
    throw new Error('it needs a "cniVersion" of 0.3.0 or later');
  if (!Array.isArray(plugins) || plugins.length === 0 || !plugins.every(isPlugin))
    throw new Error('it needs a "type", or "plugins" that each have one');
  return { name, cniVersion, plugins };
}

function isPlugin(json: unknown): json is PluginConfig {
  return isDictionary(json) && typeof json["type"] === "string" && json["type"] !== "";
}
