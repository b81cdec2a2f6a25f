import type { Duration, UnixNanos } from "@drover/base";
import type { Indexed } from "../cluster/row.js";
import { about, block, bool, duration, many, string, strings, unsupported } from "../schema/index.js";
import { MOST_LINKS, readBack } from "./naming.js";

export const LONGEST_TOKEN_NAME = 256;

/** A secret, encrypted under a data key. */
export interface SealedSecret {
  readonly KeyID: string;
  readonly Data: Uint8Array;
}

export interface AclToken extends Indexed {
  readonly AccessorID: string;
  readonly SecretHash: string;
  /** Only for showing it. Its key is gone after a restore that lacked the root key. */
  readonly Sealed: SealedSecret;
  /** Tables keep an order of age for each namespace, and tokens are in none. */
  readonly Namespace: "";
  readonly Name: string;
  readonly Type: "client" | "management";
  readonly Policies: readonly string[];
  /** Of deleted roles too. */
  readonly RoleIDs: readonly string[];
  readonly Global: boolean;
  readonly CreatedAt: UnixNanos;
  readonly ExpiresAt: UnixNanos | null;
  /** 0 unless its expiry was given as one. */
  readonly ExpirationTTL: Duration;
}

/** It can be exchanged, once, for the token that made it. */
export interface OneTimeToken extends Indexed {
  readonly SecretHash: string;
  readonly AccessorID: string;
  readonly ExpiresAt: UnixNanos;
}

/** By its ID if it has one, and otherwise by its name. */
export interface RoleLink {
  readonly ID: string;
  readonly Name: string;
}

const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

/** Without an accessor, it is a new one. */
export const TokenSpec = block("token", {
  AccessorID: string(),
  SecretID: unsupported(false).serverOwned(),
  Name: string(),
  Type: string(),
  Policies: strings(),
  Roles: many(block("Roles", { ID: string(), Name: string() }), { most: MOST_LINKS }),
  Global: bool().optional(),
  ExpirationTTL: duration().hcl("ExpirationTTL"),
  ExpirationTime: string(),
  ...readBack,
}).check(function* ({ Name, Type, Policies, Roles, ExpirationTime: time }) {
  const hasLinks = Policies.length + Roles.length > 0;
  if (Name.length > LONGEST_TOKEN_NAME) yield about("Name", "token name too long");
  if (Type !== "client" && Type !== "management") yield "token type must be client or management";
  if (Type === "client" && !hasLinks) yield "client token missing policies or roles";
  if (Type === "management" && hasLinks) yield "management token cannot be associated with policies or roles";
  if (Policies.length > MOST_LINKS) yield `A token can name at most ${MOST_LINKS} policies.`;
  if (time !== "" && (!RFC_3339.test(time) || Number.isNaN(Date.parse(time))))
    yield 'ExpirationTime must be a time such as "2030-01-31T12:00:00Z".';
});
