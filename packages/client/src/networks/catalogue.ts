// The networks that a machine can make: the built-in two, and those in the folder of CNI configurations.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { decodeText, isDictionary, type Logger, messageOf, systemCode } from "@drover/base";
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

  for (const file of networkFiles(configFolder, log)) {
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

function networkFiles(folder: string, log: Logger): string[] {
  try {
    const names = readdirSync(folder).filter((name) => /\.(conflist|conf|json)$/.test(name));
    return names.sort().map((name) => join(folder, name));
  } catch (error) {
    if (systemCode(error) !== "ENOENT") log.warn({ problem: messageOf(error) }, "cannot list cni_config_dir");
    return [];
  }
}

/** A file holds a list of plugins, or is one plugin's configuration. */
function parseNetwork(bytes: Uint8Array): NetworkList {
  // Trimming drops a byte order mark.
  const json: unknown = JSON.parse(decodeText(bytes).text.trim());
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
