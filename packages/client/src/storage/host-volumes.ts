// The dynamic host volumes that this node offers.
import { join } from "node:path";
import { DroverError, lookUp, quote } from "@drover/base";
import { type HostVolume, MKDIR } from "@drover/model";
import type { Errands } from "@drover/rpc";
import type { ClientStore } from "../store/client-store.js";
import { stepFor } from "./layout.js";
import type { StorageHost } from "./storage-host.js";

interface Parts {
  readonly host: StorageHost;
  readonly store: ClientStore;
  readonly announce: () => void;
  /** Whether an allocation that has not ended asks for a host volume of that name. */
  readonly isInUse: (name: string) => boolean;
}

export class HostVolumes {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  get offered(): HostVolume[] {
    return [...this.#parts.store.storage.hostVolumes.all].map(([Name, { id: ID, path: Path }]) => ({
      Name,
      Path,
      ReadOnly: false,
      ID,
    }));
  }

  /** It takes the place of any of its name that the servers have forgotten, and leaves that one's files. */
  async offer({
    ID: id,
    Name,
    PluginID,
    Parameters,
    HostPath,
  }: Errands["offerHostVolume"][0]): Promise<string> {
    const { host, store, announce } = this.#parts;
    const path = HostPath || this.#pathFor(id, Name);
    const owner = (name: string): number => Number(lookUp(Parameters, name) ?? -1);
    if (PluginID === MKDIR) {
      const mode = parseInt(lookUp(Parameters, "mode") ?? "700", 8);
      // What its tasks have changed since is theirs, unless the volume says otherwise.
      const isKept = host.isFolder(path) && Object.keys(Parameters).length === 0;
      if (!isKept) await host.makeFolder(path, { mode, uid: owner("uid"), gid: owner("gid") });
    } else if (!host.isFolder(path)) throw new DroverError("invalid", `${quote(path)} is not a folder`);
    store.storage.hostVolumes.set(Name, { id, path });
    await store.written({ sync: true });
    announce();
    return path;
  }

  async remove({ ID: id, Name, PluginID }: Errands["removeHostVolume"][0]): Promise<null> {
    const { host, store, announce, isInUse } = this.#parts;
    const isOffered = store.storage.hostVolumes.get(Name)?.id === id;
    if (isOffered && isInUse(Name)) throw new DroverError("conflict", "an allocation still has it");
    if (PluginID === MKDIR) await host.removeTree(this.#pathFor(id, Name));
    if (isOffered) store.storage.hostVolumes.set(Name, undefined);
    await store.written({ sync: true });
    announce();
    return null;
  }

  /** One that has been made stays where it is, even if the agent is given another folder for them. */
  #pathFor(id: string, name: string): string {
    const { host, store } = this.#parts;
    const known = store.storage.hostVolumes.get(name);
    return known?.id === id ? known.path : join(host.hostVolumesDir, stepFor(id));
  }
}
