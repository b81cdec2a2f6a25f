import type { UnixNanos } from "@drover/base";
import type { Indexed } from "../cluster/row.js";

/** The key itself, encrypted under a root key, which is never in the replicated state. */
export interface WrappedKey {
  readonly KeyID: string;
  readonly Algorithm: "aes256-gcm";
  /** Of the cluster whose root key wraps it. */
  readonly ClusterID: string;
  readonly Wrapped: Uint8Array;
}

/** An RSA key, for the tokens of workloads. */
export interface SigningKey {
  /** As in a JSON Web Key. */
  readonly Public: { readonly n: string; readonly e: string };
  /** PKCS #8, encrypted under its data key, so that it moves to another root key with that. */
  readonly Wrapped: Uint8Array;
}

/** A key that encrypts variables and signs tokens. One is active, and only that one does so any more. */
export interface DataKey extends WrappedKey, Indexed {
  /** A cluster's first key gets it a moment later, since variables should not wait for it. */
  readonly Signing?: SigningKey;
  readonly CreateTime: UnixNanos;
  /** For a key that was published ahead of its use: when that was to begin. */
  readonly PublishTime?: UnixNanos;
  /** Whether it still waits for `PublishTime`. */
  readonly IsPrepublished?: boolean;
  /** When another took its place; null until then. */
  readonly RetireTime: UnixNanos | null;
  /** Whether its variables are to be encrypted again, under the active key. */
  readonly Rekey: boolean;
}

/** Where a server keeps a cluster's root key, as users are told. */
export function rootKeyFile(clusterId: string): string {
  return `<data_dir>/server/keystore/${clusterId}.key`;
}
