// Networks that a group's tasks share, and that are not the host's. The client makes them and drivers only join.
import type { Dictionary } from "@drover/base";
import type { AllocatedPort, NetworkStatus } from "@drover/model";

export interface GroupNetworks {
  /** Those that work on this machine, such as "bridge" and "cni/NAME". */
  readonly modes: readonly string[];
  /** Finds the allocation's network if it is whole, and otherwise makes it afresh. */
  attach(request: NetworkRequest, signal: AbortSignal): Promise<Attachment>;
  /** Undoes as much as was done, by whichever agent. Safe to repeat. */
  detach(allocationId: string): Promise<void>;
  /** Those that have anything to undo. */
  allocationIds(): string[];
}

export interface NetworkRequest {
  readonly allocationId: string;
  readonly mode: string;
  readonly ports: readonly AllocatedPort[];
  /** For the plugins. */
  readonly args: Dictionary<string>;
}

export interface Attachment {
  /** A file to give to `setns`. */
  readonly namespace: string;
  readonly status: NetworkStatus;
}
