import type { Dictionary, Duration } from "@drover/base";
import type { Identity } from "@drover/model";

/** A server's part of the `vault` block. */
export interface VaultOptions {
  /** The servers' own, with which they make tasks' tokens. Empty if all tasks log in. */
  readonly token: string;
  /** The token role that those are made through. Empty for that of `token`, if it has one. */
  readonly role: string;
  /** For tasks that name none. */
  readonly entityAlias: string;
  readonly taskTokenTtl: Duration;
  /** Whether a job must come with a token that has the policies that it asks for. */
  readonly checksSubmitters: boolean;
  /** For tasks that have none of their own. */
  readonly identity: Pick<Identity, "Audience" | "TTL" | "Env" | "File"> | undefined;
  readonly extraClaims: Dictionary<string>;
}
