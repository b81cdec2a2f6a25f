// The CSI plugins that run on this node, and the way to call them.
import { join } from "node:path";
import {
  type Dictionary,
  DroverError,
  hasCode,
  Notifier,
  quote,
  sleep,
  withDeadline,
  type World,
} from "@drover/base";
import { type CsiInfo, type Fingerprint, isEqual, type PluginRole } from "@drover/model";
import { CSI_CALL_MS, type CsiCalls, type CsiConnection, type CsiMethod } from "@drover/rpc";
import { Latch } from "../latch.js";
import { withoutSecrets } from "./concealment.js";

/** For a failure that gives no hint whether trying again will help. */
const MOST_BLIND_TRIES = 3;
const BLIND_PAUSE_MS = 1000;

export interface RunningPlugin {
  readonly id: string;
  /** Of its allocation. */
  readonly createIndex: number;
  readonly connection: CsiConnection;
  /** Where it mounts volumes, on the host. */
  readonly folder: string;
  /** The same, as it sees that. Undefined if it sees the host's files. */
  readonly folderInside: string | undefined;
}

export type Infos = Partial<Record<PluginRole, CsiInfo>>;

export interface Serving extends RunningPlugin {
  readonly info: CsiInfo;
}

export class Plugins {
  /** Told whenever the fingerprint changes. */
  readonly changes = new Notifier();
  readonly #world: World;
  readonly #announce: () => void;
  readonly #running = new Map<RunningPlugin, Infos>();
  readonly #closed = new Latch();

  constructor(world: World, announce: () => void) {
    this.#world = world;
    this.#announce = announce;
  }

  get fingerprint(): Pick<Fingerprint, "CSIControllerPlugins" | "CSINodePlugins"> {
    const infosOf = (role: PluginRole): Dictionary<CsiInfo> =>
      Object.fromEntries(
        [...this.#running.keys()].flatMap(({ id }) => {
          const chosen = this.#choose(id, role);
          return chosen ? [[id, chosen.info]] : [];
        }),
      );
    return { CSIControllerPlugins: infosOf("controller"), CSINodePlugins: infosOf("node") };
  }

  /** Undefined takes it away. */
  set(plugin: RunningPlugin, infos: Infos | undefined): void {
    const before = this.fingerprint;
    if (infos) this.#running.set(plugin, infos);
    else this.#running.delete(plugin);
    if (this.#closed.isSet || isEqual(before, this.fingerprint)) return;
    this.#announce();
    this.changes.notify();
  }

  find(id: string, role: PluginRole): Serving | undefined {
    const chosen = this.#choose(id, role);
    return chosen?.info.Healthy ? chosen : undefined;
  }

  /** Throws "unavailable" if none is healthy. */
  require(id: string, role: PluginRole): Serving {
    const found = this.find(id, role);
    if (found) return found;
    throw new DroverError("unavailable", `CSI plugin ${quote(id)} is not running, or not healthy`);
  }

  /** No caller can cut it short: the volume's next call must not begin while the plugin works on this one. */
  async call<M extends CsiMethod>(
    plugin: RunningPlugin,
    method: M,
    request: CsiCalls[M][0],
  ): Promise<CsiCalls[M][1]> {
    const { clock } = this.#world;
    const { signal } = this.#closed;
    const reason = (): Error => new DroverError("unavailable", `no answer within ${CSI_CALL_MS / 1000}s`);
    for (let tries = 1; ; tries++) {
      try {
        const answer = await withDeadline({ clock, signal, timeoutMs: CSI_CALL_MS, reason }, (inTime) =>
          plugin.connection.call(method, request, inTime),
        );
        // An objection is an error in all but name.
        return method === "validate" ? withoutSecrets(answer as string, request) : answer;
      } catch (error) {
        if (!(error instanceof DroverError)) throw signal.aborted ? stopping() : error;
        if (!hasCode(error, "internal") || tries === MOST_BLIND_TRIES)
          throw new DroverError(
            error.code,
            `CSI plugin ${quote(plugin.id)}: ${withoutSecrets(error.message, request)}`,
          );
      }
      await sleep(clock, BLIND_PAUSE_MS, signal).catch(() => Promise.reject(stopping()));
    }
  }

  /** As the agent stops. The plugins run on. */
  close(): void {
    this.#closed.set();
  }

  /** The newest that is healthy, or else the newest. */
  #choose(id: string, role: PluginRole): Serving | undefined {
    const all = [...this.#running].flatMap(([plugin, { [role]: info }]) =>
      plugin.id === id && info ? { info, ...plugin } : [],
    );
    return all.sort(
      (a, b) => Number(b.info.Healthy) - Number(a.info.Healthy) || b.createIndex - a.createIndex,
    )[0];
  }
}

/** `path` is relative to `folder`, which is on the host. */
export function pathSeenBy({ folderInside }: RunningPlugin, folder: string, path: string): string {
  return path && join(folderInside ?? folder, path);
}

function stopping(): DroverError {
  return new DroverError("unavailable", "The node's agent is stopping.");
}
