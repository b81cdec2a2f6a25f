// All that a node does with its Consul agent, wired together.
import { Notifier, type Scope } from "@drover/base";
import { audit } from "./audit.js";
import { CheckPoll } from "./check-poll.js";
import type { Logins } from "./logins.js";
import type { ConsulParts } from "./parts.js";
import { Presence, type PresenceWatcher } from "./presence.js";
import { ServiceSync } from "./sync.js";

const AUDIT_MS = 30_000;

export class NodeConsul {
  readonly parts: ConsulParts;
  readonly presence: Presence;
  readonly sync: ServiceSync;
  readonly poll: CheckPoll;
  readonly logins: Logins;
  readonly #returned = new Notifier();

  constructor(parts: ConsulParts) {
    const onOutage = (): void => this.presence.doubt();
    this.parts = parts;
    this.presence = new Presence(parts);
    this.sync = new ServiceSync(parts, onOutage);
    this.poll = new CheckPoll(parts, onOutage);
    this.logins = this.sync.logins;
  }

  /** Once the stored allocations are in hand. */
  start(scope: Scope, watcher: PresenceWatcher): void {
    const onReturn = (): void => {
      this.sync.chores.retryNow();
      this.logins.chores.retryNow();
      this.#returned.notify();
    };
    this.sync.start(scope);
    scope.spawn("consul", (signal) => this.presence.watch(watcher, onReturn, signal));
    scope.spawn("consul checks", (signal) => this.poll.run(signal));
    scope.spawn("consul audit", (signal) => this.#keepAuditing(signal));
  }

  /** Resolves once each change to an allocation's services has been tried, or soon in any case. */
  synced(allocationId: string, signal: AbortSignal): Promise<void> {
    return this.sync.chores.tried(this.sync.idsOf(allocationId), signal);
  }

  /** The same, for the logouts of an allocation that needs no token any more. */
  async loggedOut(allocationId: string, signal: AbortSignal): Promise<void> {
    await this.synced(allocationId, signal);
    this.logins.review(allocationId);
    await this.logins.chores.tried([allocationId], signal);
  }

  /** A node that has never had a service in Consul makes no call. */
  async #keepAuditing(signal: AbortSignal): Promise<void> {
    for (let hasHadAny = false; ;) {
      hasHadAny ||= this.sync.entries.size > 0;
      if (hasHadAny) await audit(this.parts, this.sync, signal).catch(() => this.presence.doubt());
      await this.#returned.nextWithin(this.parts.world.clock, AUDIT_MS, signal);
    }
  }
}
