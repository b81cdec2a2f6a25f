// Tokens. Commands and their results hold a secret only as a hash or as ciphertext.
import { after, DroverError, type Duration, minutes, nanos, type UnixNanos } from "@drover/base";
import type { AclToken, OneTimeToken, RoleLink, SealedSecret } from "@drover/model";
import type { Row, Table } from "../../tables/table.js";
import { ONLY_ROW, type Tables } from "../../tables/tables.js";
import type { Transaction } from "../command.js";
import { activeKey } from "../keyring.js";
import { indexes } from "./stamps.js";

const ONE_TIME_TTL = minutes(10);

/** All that is known here of a secret. */
export type Credential = Pick<AclToken, "SecretHash" | "Sealed">;

/** What can be changed of a token. */
interface Grant extends Pick<AclToken, "Name" | "Type" | "Policies"> {
  readonly Roles: readonly RoleLink[];
}

/** Without `ExpiresAt`, its TTL counts from the entry's time. */
export type NewToken = Grant & Credential & Pick<AclToken, "Global" | "ExpiresAt" | "ExpirationTTL">;

export type ExpiringKind = "aclTokens" | "oneTimeTokens";

interface Expiring extends Row {
  readonly ExpiresAt: UnixNanos | null;
}

interface Collection {
  readonly Kind: ExpiringKind;
  readonly Keys: readonly string[];
  /** How long they have been expired, at least. */
  readonly Grace: Duration;
}

interface Resealing {
  readonly KeyID: string;
  readonly Tokens: readonly { readonly AccessorID: string; readonly Data: Uint8Array }[];
}

export const tokenCommands = {
  "acl.bootstrap"(tx: Transaction, body: Credential & { readonly ResetIndex: number | null }): AclToken {
    const { ResetIndex, ...credential } = body;
    requireBootstrappable(tx, ResetIndex);
    const token = create(tx, {
      Name: "Bootstrap Token",
      Type: "management",
      Policies: [],
      Roles: [],
      Global: true,
      ExpiresAt: null,
      ExpirationTTL: nanos(0),
      ...credential,
    });
    tx.aclBootstrap.put({ ModifyIndex: tx.index });
    return token;
  },

  "aclToken.create": create,

  "aclToken.update"(tx: Transaction, body: Grant & Pick<AclToken, "AccessorID">): AclToken {
    const { AccessorID, Roles, ...grant } = body;
    const old = tx.aclTokens.get(AccessorID);
    if (!old) throw new DroverError("invalid", `cannot find token ${AccessorID}`);
    const token = { ...old, ...grant, RoleIDs: idsOf(tx, Roles), ModifyIndex: tx.index };
    tx.aclTokens.put(token);
    return token;
  },

  "aclToken.delete"(tx: Transaction, { AccessorID }: Pick<AclToken, "AccessorID">): null {
    const token = tx.aclTokens.get(AccessorID);
    if (!token) throw new DroverError("invalid", `Cannot delete nonexistent tokens: ${AccessorID}`);
    tx.aclTokens.delete(token);
    return null;
  },

  /** To users nothing changes, so `ModifyIndex` stays. */
  "aclToken.reseal"(tx: Transaction, { KeyID, Tokens }: Resealing): null {
    if (activeKey(tx)?.KeyID !== KeyID) return null;
    for (const { AccessorID, Data } of Tokens) {
      const token = tx.aclTokens.get(AccessorID);
      if (token) tx.aclTokens.put({ ...token, Sealed: { KeyID, Data } });
    }
    return null;
  },

  "aclToken.collect"(tx: Transaction, { Kind, Keys, Grace }: Collection): null {
    const table = tx[Kind] as unknown as Table<Expiring>;
    for (const key of Keys) {
      const row = table.get(key);
      if (row && hasLapsed(row, tx.now, Grace)) table.delete(row);
    }
    return null;
  },

  /** It replaces the token's earlier one. `Sealed` is only handed back, for whoever retries the request. */
  "oneTimeToken.create"(
    tx: Transaction,
    { AccessorID, SecretHash, Sealed }: Credential & Pick<AclToken, "AccessorID">,
  ): OneTimeToken & Credential {
    requireActiveKey(tx, Sealed);
    for (const earlier of tx.oneTimeTokens.by("token", AccessorID)) tx.oneTimeTokens.delete(earlier);
    const row = { AccessorID, SecretHash, ExpiresAt: after(tx.now, ONE_TIME_TTL), ...indexes(tx) };
    tx.oneTimeTokens.put(row);
    return { Sealed, ...row };
  },

  "oneTimeToken.exchange"(tx: Transaction, { SecretHash }: Pick<OneTimeToken, "SecretHash">): AclToken {
    const { oneTime, token } = redeemable(tx, SecretHash, tx.now);
    tx.oneTimeTokens.delete(oneTime);
    return token;
  },
};

export function hasLapsed({ ExpiresAt }: Expiring, now: UnixNanos, grace = nanos(0)): boolean {
  return ExpiresAt !== null && ExpiresAt + grace <= now;
}

/** `resetIndex` is what an operator has written in the leader's data folder. */
export function requireBootstrappable(tables: Tables, resetIndex: number | null): void {
  const index = tables.aclBootstrap.get(ONLY_ROW)?.ModifyIndex;
  if (index === undefined || index === resetIndex) return;
  throw new DroverError(
    "invalid",
    resetIndex === null
      ? `ACL bootstrap already done (reset index: ${index})`
      : `Invalid bootstrap reset index (specified ${resetIndex}, reset index: ${index})`,
    { hint: "To do it again, write the reset index to <data_dir>/server/acl-bootstrap-reset on the leader." },
  );
}

export function redeemable(
  tables: Tables,
  secretHash: string,
  now: UnixNanos,
): { oneTime: OneTimeToken; token: AclToken } {
  const oneTime = tables.oneTimeTokens.get(secretHash);
  const token = oneTime && tables.aclTokens.get(oneTime.AccessorID);
  if (token && !hasLapsed(oneTime, now) && !hasLapsed(token, now)) return { oneTime, token };
  throw new DroverError("forbidden", "Permission denied", {
    hint: "The one-time token is not known, has been used, or has expired.",
  });
}

function create(tx: Transaction, { Roles, ExpiresAt, ...rest }: NewToken): AclToken {
  requireActiveKey(tx, rest.Sealed);
  if (tx.aclTokens.count("secret", rest.SecretHash) > 0)
    throw new DroverError("invalid", "Another token has this secret.");
  const token: AclToken = {
    AccessorID: tx.newId(),
    Namespace: "",
    RoleIDs: idsOf(tx, Roles),
    CreatedAt: tx.now,
    ExpiresAt: ExpiresAt ?? (rest.ExpirationTTL > 0 ? after(tx.now, rest.ExpirationTTL) : null),
    ...indexes(tx),
    ...rest,
  };
  tx.aclTokens.put(token);
  return token;
}

function idsOf({ aclRoles }: Tables, links: readonly RoleLink[]): string[] {
  const ids = links.map(({ ID, Name }) => {
    const role = ID === "" ? aclRoles.by("name", Name)[0] : aclRoles.get(ID);
    if (!role) throw new DroverError("invalid", `cannot find role ${ID || Name}`);
    return role.ID;
  });
  return [...new Set(ids)];
}

/** The refusal asks for another attempt, which seals the secret anew. */
export function requireActiveKey(tables: Tables, { KeyID }: SealedSecret): void {
  if (activeKey(tables)?.KeyID !== KeyID)
    throw new DroverError("unavailable", "The keyring has been rotated.");
}
