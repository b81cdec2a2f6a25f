// What the parts of a node that deal with Consul share.
import { hasCode, PeerRefusal, type World } from "@drover/base";
import type { Consul } from "@drover/consul";
import type { ClientStore } from "../store/client-store.js";
import type { ConsulHolder } from "../store/records.js";

export interface ConsulParts {
  readonly world: World;
  readonly store: ClientStore;
  readonly api: Consul;
  /** Whether the agent's configuration speaks of Consul. */
  readonly isExpected: boolean;
  /** Undefined for an allocation that the node does not hold. */
  readonly tenantOf: (allocationId: string) => Tenant | undefined;
}

/** One of the node's allocations. */
export interface Tenant {
  /** It has yet to say which services it has, as just after the agent has started. */
  readonly isSettingUp: boolean;
  /** Whether it goes on, and its job still has that identity. */
  needs(holder: ConsulHolder): boolean;
  /** Waits for as long as no server can. */
  sign(holder: ConsulHolder, signal: AbortSignal): Promise<string>;
  tokensChanged(): void;
}

/** Whether an error says nothing about the request. Consul gives the status 500 for many a bad one. */
export function isOutage(error: unknown): boolean {
  return hasCode(error, "unavailable") && !(error instanceof PeerRefusal && error.status === 500);
}
