// The Consul tokens of a node's services and tasks, from login to logout.
//
// Each is stored as soon as it is had, apart from its allocation, and forgotten only once Consul has given it up.
// So neither an outage nor the agent's death leaves one behind.
import {
  after,
  between,
  DroverError,
  millis,
  Notifier,
  type Scope,
  sleep,
  toMillis,
  unixNanos,
  withDeadline,
} from "@drover/base";
import { isTokenUnknown, knowsToken, logIn, logOut } from "@drover/consul";
import { Chores } from "../chores.js";
import type { ConsulHolder, ConsulLogin } from "../store/records.js";
import { type ConsulParts, isOutage, type Tenant } from "./parts.js";

/** How often Consul is asked whether it still has a token. */
const VERIFY_MS = 30_000;
/** How long work in the background waits for the servers to sign. */
const SIGNING_PATIENCE_MS = 5000;
/** A new token takes a moment to reach all of Consul's servers. */
const SPREAD_PAUSES_MS = [50, 200, 500, 1000];
const LOST = { renewAt: unixNanos(0), endsAt: unixNanos(0) };

/** The services that are registered with these tokens. */
export interface TokenUsers {
  uses(allocationId: string, holder: ConsulHolder): boolean;
  tokenChanged(allocationId: string, holder: ConsulHolder): void;
}

export class Logins {
  /** By the ID of the allocation. */
  readonly chores: Chores;
  readonly #parts: ConsulParts;
  readonly #users: TokenUsers;
  readonly #underWay = new Set<string>();
  readonly #ended = new Notifier();
  readonly #verifiedAtMs = new WeakMap<ConsulLogin, number>();

  constructor(parts: ConsulParts, users: TokenUsers) {
    this.#parts = parts;
    this.#users = users;
    this.chores = new Chores(parts.world, (id, signal) => this.#tend(id, signal));
  }

  start(scope: Scope): void {
    for (const allocationId of this.#parts.store.consul.logins.all.keys()) this.review(allocationId);
    this.chores.start(scope);
  }

  /** Oldest first. */
  of(allocationId: string): readonly ConsulLogin[] {
    return this.#parts.store.consul.logins.get(allocationId) ?? [];
  }

  /** Has those logged out that are no longer needed. */
  review(allocationId: string): void {
    if (this.of(allocationId).length > 0) this.chores.add(allocationId);
  }

  /** Logs in unless it has a token that is not due for renewal. */
  async obtain(allocationId: string, holder: ConsulHolder, signal: AbortSignal): Promise<void> {
    const key = `${allocationId} ${keyOf(holder)}`;
    await this.#ended.until(() => !this.#underWay.has(key), signal);
    if (this.#underWay.has(key)) return this.obtain(allocationId, holder, signal);
    const known = this.#latest(allocationId, holder);
    const tenant = this.#parts.tenantOf(allocationId);
    const isWanted = tenant?.needs(holder) || this.#users.uses(allocationId, holder);
    if (!tenant || !isWanted || (known && this.#msUntil("renewAt", known) > 0)) return;
    this.#underWay.add(key);
    try {
      await this.#logIn(allocationId, tenant, holder, signal);
    } finally {
      this.#underWay.delete(key);
      this.#ended.notify();
    }
  }

  /**
   * Makes a call with the holder's token, and logs in again if Consul has lost that. The agent's token serves where
   * there is no holder, or where one that is on its way out has no token and can get none.
   */
  async as<T>(
    allocationId: string,
    holder: ConsulHolder | undefined,
    signal: AbortSignal,
    call: (token: string | undefined) => Promise<T>,
  ): Promise<T> {
    const login = holder && (await this.#usable(allocationId, holder, signal));
    try {
      return await call(login?.token);
    } catch (error) {
      if (!login || !isTokenUnknown(error)) throw error;
      this.#replace(allocationId, login, { ...login, life: LOST });
      return call((await this.#usable(allocationId, login.holder, signal))?.token);
    }
  }

  async #usable(
    allocationId: string,
    holder: ConsulHolder,
    signal: AbortSignal,
  ): Promise<ConsulLogin | undefined> {
    const living = (): ConsulLogin | undefined => {
      const login = this.#latest(allocationId, holder);
      return login && this.#msUntil("endsAt", login) > 0 ? login : undefined;
    };
    if (living()) return living();
    await this.#obtainSoon(allocationId, holder, signal).catch((error: unknown) => {
      if (signal.aborted || this.#parts.tenantOf(allocationId)?.needs(holder)) throw error;
    });
    return living();
  }

  #obtainSoon(allocationId: string, holder: ConsulHolder, signal: AbortSignal): Promise<void> {
    const reason = (): Error => new DroverError("unavailable", "logging in to Consul took too long");
    const { world, api } = this.#parts;
    const timeoutMs = SIGNING_PATIENCE_MS + toMillis(api.settings.timeout);
    return withDeadline({ clock: world.clock, signal, timeoutMs, reason }, (inTime) =>
      this.obtain(allocationId, holder, inTime),
    );
  }

  async #logIn(
    allocationId: string,
    tenant: Tenant,
    holder: ConsulHolder,
    signal: AbortSignal,
  ): Promise<void> {
    const { api, store, world } = this.#parts;
    const { service, task } = holder;
    const request = {
      AuthMethod: service ? api.settings.serviceAuthMethod : api.settings.taskAuthMethod,
      BearerToken: await tenant.sign(holder, signal),
      Meta: { requested_by: service ? `nomad_service_${service}` : `nomad_task_${task}` },
    };
    const now = world.clock.now();
    // It is never cut short, or Consul would make a token that nobody knows of.
    const { token, lifeMs } = await logIn(api, request, new AbortController().signal);
    const life = lifeMs && { renewAt: after(now, millis(lifeMs / 2)), endsAt: after(now, millis(lifeMs)) };
    const login = { holder, token, ...(life ? { life } : {}) };
    store.consul.logins.set(allocationId, [...this.of(allocationId), login]);
    this.#verifiedAtMs.set(login, world.clock.monotonicMs());
    try {
      for (const pauseMs of SPREAD_PAUSES_MS) {
        if (await knowsToken(api, token, signal).catch(() => true)) break;
        await sleep(world.clock, pauseMs, signal);
      }
    } finally {
      tenant.tokensChanged();
      this.#users.tokenChanged(allocationId, holder);
      this.review(allocationId);
    }
  }

  async #tend(allocationId: string, signal: AbortSignal): Promise<number | undefined> {
    const failures: unknown[] = [];
    for (const login of this.of(allocationId))
      await this.#tendOne(allocationId, login, signal).catch((err: unknown) => {
        if (signal.aborted || isOutage(err)) throw err;
        const fields = { err, allocation: allocationId, identity: login.holder.name };
        this.#parts.world.log.warn(fields, "cannot renew or log out a Consul token; retrying");
        failures.push(err);
      });
    if (failures.length > 0) throw failures[0];
    const waitsMs = this.of(allocationId).flatMap((login) => [
      this.#msUntil("renewAt", login),
      this.#msUntil("endsAt", login),
    ]);
    return waitsMs.length === 0
      ? undefined
      : Math.min(VERIFY_MS, ...waitsMs.filter((ms) => ms > 0).map(Math.ceil));
  }

  async #tendOne(allocationId: string, login: ConsulLogin, signal: AbortSignal): Promise<void> {
    const { api, world, tenantOf } = this.#parts;
    const { holder, token } = login;
    if (!tenantOf(allocationId)?.needs(holder)) {
      if (this.#users.uses(allocationId, holder)) return;
      await logOut(api, token, signal);
      return this.#replace(allocationId, login);
    }
    // One that has a successor is left to expire, since a task may have it in its environment.
    if (login !== this.#latest(allocationId, holder)) {
      if (this.#msUntil("endsAt", login) > 0) return;
      // A Consul server that lags behind also says that it has no such token.
      await logOut(api, token, signal);
      return this.#replace(allocationId, login);
    }
    const nowMs = world.clock.monotonicMs();
    if (nowMs - (this.#verifiedAtMs.get(login) ?? -Infinity) >= VERIFY_MS / 2) {
      if (await knowsToken(api, token, signal)) this.#verifiedAtMs.set(login, nowMs);
      else this.#replace(allocationId, login, { ...login, life: LOST });
    }
    await this.#obtainSoon(allocationId, holder, signal);
  }

  #replace(allocationId: string, { token }: ConsulLogin, ...by: ConsulLogin[]): void {
    const logins = this.of(allocationId).flatMap((one) => (one.token === token ? by : one));
    this.#parts.store.consul.logins.set(allocationId, logins.length > 0 ? logins : undefined);
  }

  #latest(allocationId: string, holder: ConsulHolder): ConsulLogin | undefined {
    return this.of(allocationId).findLast((one) => isSameHolder(one.holder, holder));
  }

  #msUntil(moment: keyof typeof LOST, { life }: ConsulLogin): number {
    return life ? toMillis(between(this.#parts.world.clock.now(), life[moment])) : Infinity;
  }
}

export function isSameHolder(a: ConsulHolder | undefined, b: ConsulHolder | undefined): boolean {
  return a?.name === b?.name && a?.task === b?.task && a?.service === b?.service;
}

function keyOf({ task, name, service }: ConsulHolder): string {
  return JSON.stringify([task, name, service]);
}
