import type { Dictionary, PeerAddress } from "@drover/base";
import type { Destination } from "../files/destination.js";

/** What Consul's mesh needs of the machine. */
export interface MeshHost {
  /** Runs the `consul` program. Throws "invalid" if there is none. */
  runConsul(args: readonly string[], env: Dictionary<string>, signal: AbortSignal): Promise<ProgramOutcome>;
  /** Has a socket pass bytes to and from an address, which is asked for at each connection. */
  relay(socket: Destination, target: () => PeerAddress): Promise<void>;
  endRelay(socket: Destination): void;
  readFile(path: string): Promise<Uint8Array>;
}

export interface ProgramOutcome {
  readonly hasSucceeded: boolean;
  readonly stdout: string;
  readonly stderr: string;
}
