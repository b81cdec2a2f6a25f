import type { Duration } from "@drover/base";
import type { AuthConfig } from "@drover/model";

/** Checking a signature is asynchronous, and may take keys from the network. */
export interface Signatures {
  /** Gives what was signed. Throws "unauthenticated" unless one of the method's keys signed it. */
  verify(jwt: string, config: AuthConfig): Promise<Uint8Array>;
}

export interface AclOptions {
  /** The bounds of an expiring token's life. */
  readonly shortestTtl: Duration;
  readonly longestTtl: Duration;
  /** How long an expired token is kept. */
  readonly gcThreshold: Duration;
  readonly signatures: Signatures;
  /** The text of `acl-bootstrap-reset` in the server's data folder, if it is there. */
  readonly readResetFile: () => Promise<string | undefined>;
}
