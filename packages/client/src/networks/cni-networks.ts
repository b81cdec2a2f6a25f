// Group networks as Linux namespaces, which CNI plugins connect.
//
// Each has a record, written before anything is made and removed after everything has gone. So whenever an agent
// dies, the next one can undo what it did.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DroverError, type Logger, quote } from "@drover/base";
import { readIfPresent } from "../host/system-files.js";
import { runTool } from "../host/tools.js";
import { admitMappedTraffic } from "./bridge.js";
import { findNetworks, type NetworkSettings } from "./catalogue.js";
import * as cni from "./cni-protocol.js";
import type { Attachment, GroupNetworks, NetworkRequest } from "./group-networks.js";

/** Where `ip netns` keeps them, so that operators can enter one by its allocation's ID. */
const NAMESPACES = "/var/run/netns";
const NSFS_MAGIC = 0x6e736673;

interface NetworkRecord extends cni.Connection {
  /** How many of the plugins have been called, or are about to be. */
  readonly called: number;
  readonly isWhole: boolean;
}

export class CniNetworks implements GroupNetworks {
  readonly #settings: NetworkSettings;
  readonly #folder: string;
  readonly #lists: ReadonlyMap<string, cni.NetworkList>;
  /** The last change to each network. Plugins that run at once race to make the chains that they share. */
  readonly #changes = new Map<string, Promise<unknown>>();

  /** `folder` is its own. */
  constructor(settings: NetworkSettings, folder: string, log: Logger) {
    this.#settings = settings;
    this.#folder = folder;
    this.#lists = findNetworks(settings, log);
  }

  get modes(): string[] {
    return [...this.#lists.keys()];
  }

  allocationIds(): string[] {
    const names = existsSync(this.#folder) ? readdirSync(this.#folder) : [];
    return names.filter((name) => name.endsWith(".json")).map((name) => name.slice(0, -".json".length));
  }

  async attach(request: NetworkRequest, signal: AbortSignal): Promise<Attachment> {
    const { allocationId: id, mode } = request;
    let record = this.#read(id);
    if (!record?.isWhole || !isNamespace(namespaceOf(id))) {
      await this.detach(id);
      const list = this.#lists.get(mode);
      if (!list) throw new DroverError("invalid", `this node has no network ${quote(mode)}`);
      record = await this.#inTurn(list, () => {
        signal.throwIfAborted();
        return this.#connect(list, request);
      });
    }
    return { namespace: namespaceOf(id), status: cni.statusOf(record.result) };
  }

  async detach(id: string): Promise<void> {
    const list = this.#read(id)?.list;
    if (list) await this.#inTurn(list, () => this.#disconnect(id));
    else rmSync(this.#fileOf(id), { force: true });
  }

  async #connect(list: cni.NetworkList, request: NetworkRequest): Promise<NetworkRecord> {
    const { allocationId: id, mode, args } = request;
    const portMappings = mappingsOf(request, this.#settings.bindsWildcard);
    let record = this.#write({ containerId: id, list, args, portMappings, called: 0, isWhole: false });
    await runTool("ip", ["netns", "add", id]);
    await runTool("ip", ["-netns", id, "link", "set", "lo", "up"]);
    for (const plugin of list.plugins) {
      const connection = this.#write({ ...record, called: record.called + 1 });
      const call = { folders: this.#settings.pluginFolders, plugin, connection, namespace: namespaceOf(id) };
      record = { ...connection, result: await cni.add(call) };
    }
    if (mode === "bridge") await admitMappedTraffic(this.#settings.bridge);
    return this.#write({ ...record, isWhole: true });
  }

  /** If a plugin fails, the record and the namespace stay for another try. */
  async #disconnect(id: string): Promise<void> {
    const connection = this.#read(id);
    if (!connection) return;
    const path = namespaceOf(id);
    const call = {
      folders: this.#settings.pluginFolders,
      connection,
      namespace: isNamespace(path) ? path : "",
    };
    const failures: unknown[] = [];
    for (const plugin of connection.list.plugins.slice(0, connection.called).reverse())
      await cni.remove({ ...call, plugin }).catch((error: unknown) => failures.push(error));
    // A plugin that could not be added often cannot be removed either, and never will be.
    if (failures.length > 0 && connection.isWhole && call.namespace !== "") throw failures[0];
    if (existsSync(path)) await runTool("ip", ["netns", "delete", id]);
    rmSync(this.#fileOf(id));
  }

  #inTurn<T>({ name }: cni.NetworkList, change: () => Promise<T>): Promise<T> {
    const outcome = (this.#changes.get(name) ?? Promise.resolve()).then(change);
    this.#changes.set(
      name,
      outcome.catch(() => {}),
    );
    return outcome;
  }

  /** A power cut can leave a file cut short, but it takes the network too. */
  #read(id: string): NetworkRecord | undefined {
    const text = readIfPresent(this.#fileOf(id));
    return text?.endsWith("}\n") ? (JSON.parse(text) as NetworkRecord) : undefined;
  }

  #write(record: NetworkRecord): NetworkRecord {
    const draft = join(this.#folder, "draft");
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    writeFileSync(draft, `${JSON.stringify(record)}\n`);
    renameSync(draft, this.#fileOf(record.containerId));
    return record;
  }

  #fileOf(id: string): string {
    return join(this.#folder, `${id}.json`);
  }
}

function namespaceOf(allocationId: string): string {
  return join(NAMESPACES, allocationId);
}

/** A bare file is left where /var/run outlasts a reboot, or where making it was cut short. */
function isNamespace(path: string): boolean {
  return existsSync(path) && statfsSync(path).type === NSFS_MAGIC;
}

function mappingsOf({ ports }: NetworkRequest, bindsWildcard: boolean): cni.PortMapping[] {
  return ports.flatMap(({ HostIP, Value, To }) =>
    (["tcp", "udp"] as const).map((protocol) => ({
      hostPort: Value,
      containerPort: To > 0 ? To : Value,
      protocol,
      hostIP: bindsWildcard ? "" : HostIP,
    })),
  );
}
