// What a node does with Vault apart from any task: it finds out that there is one, and revokes what has ended.
import { isDeepStrictEqual } from "node:util";
import { hasCode, messageOf, type Scope, sleep, type World } from "@drover/base";
import { revokeToken, type Vault } from "@drover/vault";
import { Chores } from "../chores.js";
import type { HostFacts } from "../fingerprint/host.js";
import type { ClientStore } from "../store/client-store.js";

const UNTIL_FOUND_MS = 2000;
const ONCE_FOUND_MS = 60_000;
const KEY = "server";

export class NodeVault {
  readonly api: Vault;
  readonly #world: World;
  readonly #store: ClientStore;
  /** By the ID of the allocation. */
  readonly #revocations: Chores;

  constructor(world: World, store: ClientStore, api: Vault) {
    this.api = api;
    this.#world = world;
    this.#store = store;
    this.#revocations = new Chores(world, (id, signal) => this.#revokeAll(id, signal));
  }

  /** They stand while Vault is away, across restarts too, or the servers would stop each system job that uses it. */
  get facts(): HostFacts | undefined {
    return this.#store.vault.facts.get(KEY);
  }

  /** `announce` is called when the facts change. */
  start(scope: Scope, isLive: (allocationId: string) => boolean, announce: () => void): void {
    for (const id of this.#store.vault.tokens.all.keys()) if (!isLive(id)) this.#revocations.add(id);
    this.#revocations.start(scope);
    scope.spawn("vault", (signal) => this.#watch(announce, signal));
  }

  /** For an allocation whose tasks are dead. What Vault cannot be told now, it is told later. */
  async release(allocationId: string): Promise<void> {
    if (!this.#store.vault.tokens.get(allocationId)) return;
    this.#revocations.add(allocationId);
    await this.#revocations.tried([allocationId], new AbortController().signal);
  }

  async #revokeAll(allocationId: string, signal: AbortSignal): Promise<undefined> {
    const { clock, log } = this.#world;
    const { tokens } = this.#store.vault;
    for (const { token, namespace, isOwn, term } of tokens.get(allocationId) ?? [])
      if (isOwn && (!term || term.endsAt > clock.now()))
        await revokeToken(this.api, { token, namespace }, signal).catch((error: unknown) => {
          const fields = { allocation: allocationId, problem: messageOf(error) };
          signal.throwIfAborted();
          const isFinal = !hasCode(error, "unavailable");
          log.warn(
            fields,
            `cannot revoke a task's Vault token; ${isFinal ? "it is left to expire" : "retrying"}`,
          );
          if (!isFinal) throw error;
        });
    tokens.set(allocationId, undefined);
    return undefined;
  }

  async #watch(announce: () => void, signal: AbortSignal): Promise<void> {
    const { clock, log } = this.#world;
    for (let problem = ""; ;) {
      try {
        const { version, cluster_id: id, cluster_name: name } = await this.api.health(signal);
        // A sealed one does not say which cluster it is.
        const attributes = {
          ...this.facts?.attributes,
          "vault.accessible": "true",
          "vault.version": version.replace(/^Vault\s+v?/, ""),
          ...(id && name && { "vault.cluster_id": id, "vault.cluster_name": name }),
        };
        problem = "";
        if (!isDeepStrictEqual(attributes, this.facts?.attributes)) {
          this.#store.vault.facts.set(KEY, { attributes });
          announce();
        }
      } catch (error) {
        signal.throwIfAborted();
        if (problem !== messageOf(error)) log.warn({ problem: messageOf(error) }, "Vault does not answer");
        problem = messageOf(error);
      }
      await sleep(clock, this.facts ? ONCE_FOUND_MS : UNTIL_FOUND_MS, signal);
    }
  }
}
