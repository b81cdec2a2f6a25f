import type { Duration, PeerAddress } from "@drover/base";

/** An agent's `consul` block, over Consul's own environment variables. What neither gives is empty. */
export interface ConsulSettings {
  readonly address: PeerAddress;
  /** The agent's own. */
  readonly token: string;
  /** `user:password`, for a proxy in front of Consul. */
  readonly auth: string;
  /** For whatever names none. */
  readonly namespace: string;
  readonly timeout: Duration;
  readonly caFile: string;
  readonly certFile: string;
  readonly keyFile: string;
  readonly verifiesTls: boolean;
  /** Whether Connect's native tasks are given those files. */
  readonly sharesTls: boolean;
  readonly grpcAddress: string;
  readonly grpcCaFile: string;
  readonly serviceAuthMethod: string;
  readonly taskAuthMethod: string;
}
