import { type BodyOf, denied, type TokenView } from "@drover/api";
import {
  between,
  DroverError,
  formatDuration,
  fromTimestamp,
  NEVER,
  type Timestamp,
  toTimestamp,
  type UnixNanos,
} from "@drover/base";
import type { Credential, NewToken } from "@drover/fsm";
import { type AclToken, ANONYMOUS } from "@drover/model";
import { type Catalog, page } from "../lists/listing.js";
import { byAge } from "../lists/orders.js";
import { found, type ReadHandlers, type Under } from "../operations/reading.js";
import { indexed, type WriteContext, type WriteHandlers, type Written } from "../operations/writing.js";
import { newCredential, secretOf, withSecret } from "./secrets.js";
import { aclOf } from "./settings.js";
import { tokenStub } from "./views.js";

type Spec = BodyOf<"aclTokens.create">;

const ANONYMOUS_TOKEN: TokenView = {
  AccessorID: ANONYMOUS,
  SecretID: "",
  Name: "Anonymous Token",
  Type: "client",
  Policies: [ANONYMOUS],
  Roles: null,
  Global: false,
  CreateTime: NEVER,
  ExpirationTime: null,
  ExpirationTTL: "",
  CreateIndex: 0,
  ModifyIndex: 0,
};

const catalog: Catalog<AclToken> = {
  table: (tables) => tables.aclTokens,
  order: byAge,
  shows: (rights) => rights.isManagement,
  nameOf: ({ AccessorID }) => AccessorID,
  // Never the row, in which a filter could spell out the hash.
  views: (tables) => [(token) => tokenStub(tables, token)],
};

export const tokenReads: ReadHandlers<Under<"aclTokens">> = {
  "aclTokens.list": (tables, { params }, { rights }) =>
    page(tables, rights, catalog, params, (token) => tokenStub(tables, token)),

  "aclTokens.self"(tables, _input, { principal: { Kind, ID }, token: SecretID }) {
    if (Kind === "anonymous") return ANONYMOUS_TOKEN;
    const token = found(Kind === "token" ? tables.aclTokens.get(ID) : undefined, "ACL token");
    return { SecretID, ...tokenStub(tables, token) };
  },

  "aclTokens.read"(tables, { params: { id } }, { principal, server, token: shown }) {
    const isOwn = principal.Kind === "token" && principal.ID === id;
    if (!isOwn && !principal.IsManagement) throw denied(principal, "a management token, or that very token");
    const token = found(tables.aclTokens.get(id), "ACL token");
    return { SecretID: isOwn ? shown : secretOf(server.keyring, tables, token), ...tokenStub(tables, token) };
  },
};

export const tokenWrites: WriteHandlers<`aclTokens.${"create" | "update" | "delete"}`> = {
  "aclTokens.create": (context, { body }) => (body.AccessorID === "" ? create : update)(context, body),
  "aclTokens.update"(context, { params, body }) {
    if (body.AccessorID !== params.id) throw invalid("ACL token accessor does not match request path");
    return update(context, body);
  },
  "aclTokens.delete": async ({ commit }, { params }) =>
    indexed(await commit("aclToken.delete", { AccessorID: params.id })),
};

export async function issue(
  context: WriteContext,
  token: Omit<NewToken, keyof Credential>,
): Promise<Written<TokenView>> {
  const credential = await newCredential(context);
  return withSecret(context, await context.commit("aclToken.create", { ...token, ...credential }));
}

function create(context: WriteContext, spec: Spec): Promise<Written<TokenView>> {
  const { shortestTtl, longestTtl } = aclOf(context);
  const { Global, ExpirationTTL } = spec;
  const ExpiresAt = expiryIn(spec);
  const life = ExpiresAt === null ? ExpirationTTL : between(context.clock.now(), ExpiresAt);
  const isMortal = ExpiresAt !== null || ExpirationTTL > 0;
  // Time has passed since the first attempt was judged.
  if (isMortal && (life < shortestTtl || life > longestTtl) && !context.isDecided()) {
    const [side, bound] = life < shortestTtl ? ["less", shortestTtl] : ["more", longestTtl];
    throw new DroverError(
      "invalid",
      `expiration time cannot be ${side} than ${formatDuration(bound)} in the future (was ${formatDuration(life)})`,
      { hint: "The bounds are token_min_expiration_ttl and token_max_expiration_ttl, in the acl block." },
    );
  }
  return issue(context, { Global: Global ?? false, ExpiresAt, ExpirationTTL, ...grantIn(spec) });
}

/** What cannot change may be left out. */
async function update(context: WriteContext, spec: Spec): Promise<Written<TokenView>> {
  const { AccessorID, Global, ExpirationTTL } = spec;
  const old = context.state.tables.aclTokens.get(AccessorID);
  const expiry = expiryIn(spec);
  if (old) {
    if (Global !== null && Global !== old.Global) throw invalid("cannot toggle global mode");
    if (ExpirationTTL > 0 && ExpirationTTL !== old.ExpirationTTL)
      throw invalid("cannot update expiration TTL");
    if (expiry !== null && (old.ExpiresAt === null || toTimestamp(expiry) !== toTimestamp(old.ExpiresAt)))
      throw invalid("cannot update expiration time");
  }
  return withSecret(context, await context.commit("aclToken.update", { AccessorID, ...grantIn(spec) }));
}

function grantIn({
  Name,
  Type,
  Policies,
  Roles,
}: Spec): Pick<NewToken, "Name" | "Type" | "Policies" | "Roles"> {
  return { Name, Type: Type as AclToken["Type"], Policies: [...new Set(Policies)], Roles };
}

function expiryIn({ ExpirationTime: time }: Spec): UnixNanos | null {
  return time === "" || time === NEVER ? null : fromTimestamp(time as Timestamp);
}

function invalid(message: string): DroverError {
  return new DroverError("invalid", message);
}
