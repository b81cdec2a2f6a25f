// Brings the local Consul agent to have the services that this node wants, and none that it wanted once.
//
// A service is entered in the store before Consul hears of it, and struck out once Consul has let it go. That is how
// the node knows its own from those of another client of the same Consul agent. All calls about one service are made
// in turn, so a result cannot overtake its check, nor a logout the deregistration.
import { createHash } from "node:crypto";
import { messageOf, type Scope } from "@drover/base";
import { type ConsulCaller, deregister, registerService, updateTtl } from "@drover/consul";
import type { Outcome } from "../services/provider.js";
import type { ConsulEntry, ConsulHolder } from "../store/records.js";
import { Chores } from "../chores.js";
import type { ConsulService } from "./definition.js";
import { isSameHolder, Logins, type TokenUsers } from "./logins.js";
import { type ConsulParts, isOutage } from "./parts.js";

const SET_UP_PAUSE_MS = 1000;

export interface WantedService extends ConsulService {
  readonly allocationId: string;
  readonly onRefused: (reason: string) => void;
}

interface Wish {
  readonly service: WantedService;
  /** The latest of each script, by the ID of its check. */
  readonly outcomes: Map<string, Outcome>;
  /** Those of them that Consul has yet to be told. */
  readonly untold: Set<string>;
}

export class ServiceSync implements TokenUsers {
  /** By the ID of the service. */
  readonly chores: Chores;
  readonly logins: Logins;
  readonly #parts: ConsulParts;
  readonly #onOutage: () => void;
  readonly #wishes = new Map<string, Wish>();
  /** What Consul last said against each service, which is told of once. */
  readonly #refusals = new Map<string, string>();
  /** The IDs of each allocation's services that are wanted or entered. */
  readonly #byAllocation = new Map<string, Set<string>>();

  constructor(parts: ConsulParts, onOutage: () => void) {
    this.#parts = parts;
    this.#onOutage = onOutage;
    this.chores = new Chores(parts.world, (id, signal) => this.#attempt(id, signal));
    this.logins = new Logins(parts, this);
  }

  /** All that Consul may have. */
  get entries(): ReadonlyMap<string, ConsulEntry> {
    return this.#parts.store.consul.services.all;
  }

  start(scope: Scope): void {
    for (const [id, { allocationId }] of this.entries) this.#schedule(id, allocationId);
    this.chores.start(scope);
    this.logins.start(scope);
  }

  wanted(id: string): WantedService | undefined {
    return this.#wishes.get(id)?.service;
  }

  idsOf(allocationId: string): string[] {
    return [...(this.#byAllocation.get(allocationId) ?? [])];
  }

  want(service: WantedService): void {
    const { ID: id, Checks = [] } = service.definition;
    const known = this.#wishes.get(id);
    const kept = [...(known?.outcomes ?? [])].filter(([key]) =>
      Checks.some(({ CheckID }) => CheckID === key),
    );
    const outcomes = new Map(kept);
    this.#wishes.set(id, { service, outcomes, untold: new Set(outcomes.keys()) });
    this.#schedule(id, service.allocationId);
  }

  drop(id: string): void {
    const service = this.wanted(id);
    if (!service) return;
    this.#wishes.delete(id);
    if (!this.entries.has(id)) this.#unlist(id, service.allocationId);
    this.chores.add(id);
  }

  /** A script's outcome. It waits for its check to be registered, unless a later one comes first. */
  tell(id: string, checkId: string, outcome: Outcome): void {
    const wish = this.#wishes.get(id);
    if (!wish) return;
    wish.outcomes.set(checkId, outcome);
    wish.untold.add(checkId);
    this.chores.addPatiently(id);
  }

  outcomeOf(id: string, checkId: string): Outcome | undefined {
    return this.#wishes.get(id)?.outcomes.get(checkId);
  }

  /** For a service that Consul has lost, or has in another form. */
  repair(id: string): void {
    if (this.#doubt(id)) this.chores.add(id);
  }

  /** For a service of one of this node's allocations, which it has no entry for. */
  adopt(id: string, entry: ConsulEntry): void {
    this.#parts.store.consul.services.set(id, entry);
    this.#schedule(id, entry.allocationId);
  }

  uses(allocationId: string, holder: ConsulHolder): boolean {
    return this.idsOf(allocationId).some((id) => isSameHolder(this.entries.get(id)?.holder, holder));
  }

  /** Consul keeps a service's token, to write it to its catalogue with. */
  tokenChanged(allocationId: string, holder: ConsulHolder): void {
    for (const id of this.idsOf(allocationId))
      if (isSameHolder(this.wanted(id)?.holder, holder)) this.chores.addPatiently(id);
  }

  #schedule(id: string, allocationId: string): void {
    this.#byAllocation.set(allocationId, (this.#byAllocation.get(allocationId) ?? new Set<string>()).add(id));
    this.chores.add(id);
  }

  async #attempt(id: string, signal: AbortSignal): Promise<number | undefined> {
    try {
      const againInMs = await this.#converge(id, signal);
      this.#refusals.delete(id);
      return againInMs;
    } catch (error) {
      if (!signal.aborted) this.#failed(id, error);
      throw error;
    }
  }

  async #converge(id: string, signal: AbortSignal): Promise<number | undefined> {
    const [wish, entry] = [this.#wishes.get(id), this.entries.get(id)];
    if (!wish && entry && this.#parts.tenantOf(entry.allocationId)?.isSettingUp) return SET_UP_PAUSE_MS;
    if (entry && entry.namespace !== wish?.service.namespace) await this.#deregister(id, entry, signal);
    if (!wish) return undefined;
    const { allocationId, namespace, holder } = wish.service;
    await this.logins.as(allocationId, holder, signal, async (token) => {
      await this.#register(id, wish, { token, namespace }, signal);
      if (await this.#tellOutcomes(wish, { token, namespace }, signal)) return;
      this.#doubt(id);
      await this.#register(id, wish, { token, namespace }, signal);
      await this.#tellOutcomes(wish, { token, namespace }, signal);
    });
    return undefined;
  }

  async #register(id: string, wish: Wish, caller: ConsulCaller, signal: AbortSignal): Promise<void> {
    const { api, store } = this.#parts;
    const { allocationId, namespace, holder, definition } = wish.service;
    const digest = createHash("sha256")
      .update(JSON.stringify([definition, caller.token ?? api.settings.token]))
      .digest("base64");
    const known = this.entries.get(id);
    // It may have been dropped while it logged in.
    if (known?.digest === digest || !this.#wishes.has(id)) return;
    const checks = (definition.Checks ?? []).map(({ CheckID }) => CheckID);
    const stale = (known?.checks ?? []).filter((checkId) => !checks.includes(checkId));
    const entry = { allocationId, namespace, checks, ...(holder && { holder }) };
    store.consul.services.set(id, { ...entry, checks: [...checks, ...stale] });
    // A full disk must not keep a service from its traffic. The store reports that itself.
    await store.written({ sync: false }).catch(() => {});
    await registerService(api, caller, definition, signal);
    for (const checkId of stale) await deregister(api, caller, "check", checkId, signal);
    store.consul.services.set(id, { digest, ...entry });
    for (const checkId of wish.outcomes.keys()) wish.untold.add(checkId);
    if (known && !isSameHolder(known.holder, holder)) this.logins.review(allocationId);
  }

  /** Resolves with whether Consul has all their checks. */
  async #tellOutcomes(
    { outcomes, untold }: Wish,
    caller: ConsulCaller,
    signal: AbortSignal,
  ): Promise<boolean> {
    for (const [checkId, outcome] of outcomes) {
      if (!untold.has(checkId)) continue;
      const update = { Status: outcome.health, Output: outcome.output };
      if (!(await updateTtl(this.#parts.api, caller, checkId, update, signal))) return false;
      if (outcomes.get(checkId) === outcome) untold.delete(checkId);
    }
    return true;
  }

  async #deregister(
    id: string,
    { allocationId, namespace, holder }: ConsulEntry,
    signal: AbortSignal,
  ): Promise<void> {
    const { api, store } = this.#parts;
    this.#doubt(id);
    await this.logins.as(allocationId, holder, signal, (token) =>
      deregister(api, { token, namespace }, "service", id, signal),
    );
    store.consul.services.set(id, undefined);
    if (!this.#wishes.has(id)) this.#unlist(id, allocationId);
    this.logins.review(allocationId);
  }

  #unlist(id: string, allocationId: string): void {
    const ids = this.#byAllocation.get(allocationId);
    ids?.delete(id);
    if (ids?.size === 0) this.#byAllocation.delete(allocationId);
  }

  /** Whether it was not in doubt already. */
  #doubt(id: string): boolean {
    const known = this.entries.get(id);
    if (!known?.digest) return false;
    const { digest: _, ...entry } = known;
    this.#parts.store.consul.services.set(id, entry);
    return true;
  }

  #failed(id: string, error: unknown): void {
    if (isOutage(error)) return this.#onOutage();
    const [wish, problem] = [this.#wishes.get(id), messageOf(error)];
    if (this.#refusals.get(id) === problem) return;
    this.#refusals.set(id, problem);
    this.#parts.world.log.warn(
      { service: id, problem },
      `cannot ${wish ? "update" : "remove"} a service in Consul; retrying`,
    );
    wish?.service.onRefused(problem);
  }
}
