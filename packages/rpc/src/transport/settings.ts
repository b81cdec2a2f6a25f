import type { Certificates } from "./certificates.js";

/** How an agent's gRPC is protected. */
export interface Transport {
  readonly limits?: ConnectionLimits | undefined;
  readonly tls?: RpcTls | undefined;
}

/** For one port. 0 is no limit. */
export interface ConnectionLimits {
  /** How many connections one IP address may hold. */
  readonly perClient: number;
  /** How long a new connection may take to say its first word or, with TLS, to finish its handshake. */
  readonly handshakeMs: number;
  /** How many streams one gRPC connection may carry, if not the usual number. */
  readonly streams?: number;
}

/** Both ends always show a certificate from a trusted CA. */
export interface RpcTls {
  readonly certificates: Certificates;
  /** If given, certificates must also name a server or a client of this region. */
  readonly region: string | undefined;
  /** While TLS is being turned on: it also takes plain connections, and makes them to servers that have no TLS. */
  readonly isUpgrading: boolean;
}
