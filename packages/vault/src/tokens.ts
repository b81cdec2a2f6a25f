// Tokens, from their making to their revocation.
import { type Dictionary, DroverError, type Duration, hasInOrder, PeerRefusal } from "@drover/base";
import { inSeconds } from "./term.js";
import type { Vault, VaultAuth, VaultCall, VaultCaller, VaultSecret } from "./vault.js";

export interface TokenInfo {
  readonly policies: readonly string[] | null;
  readonly identity_policies?: readonly string[] | null;
  readonly role?: string;
  /** With a slash at its end. Absent in the root namespace. */
  readonly namespace_path?: string;
  readonly renewable?: boolean;
  /** In seconds, or 0 if it never expires. */
  readonly ttl: number;
  readonly creation_ttl: number;
}

export interface TokenRole {
  readonly allowed_entity_aliases: readonly string[] | null;
}

export interface TokenOrder {
  readonly policies: readonly string[];
  readonly display_name: string;
  readonly meta: Dictionary<string>;
  readonly entity_alias: string | undefined;
  readonly ttl?: string;
  readonly period?: string;
}

export function logIn(
  vault: Vault,
  { namespace, role, jwt }: { readonly namespace: string; readonly role: string; readonly jwt: string },
  signal: AbortSignal,
): Promise<VaultAuth> {
  const { loginPath, loginRole } = vault.settings;
  const body = { jwt, role: role || loginRole || undefined };
  return authFrom(vault, { path: `auth/${loginPath}/login`, token: "", namespace, body }, signal);
}

/** `role` may be empty. */
export function createToken(
  vault: Vault,
  caller: VaultCaller,
  role: string,
  body: TokenOrder,
  signal: AbortSignal,
): Promise<VaultAuth> {
  return authFrom(vault, { path: `auth/token/create${role && `/${role}`}`, body, ...caller }, signal);
}

export function renewToken(
  vault: Vault,
  caller: VaultCaller,
  life: Duration,
  signal: AbortSignal,
): Promise<VaultAuth> {
  return authFrom(
    vault,
    { path: "auth/token/renew-self", body: { increment: inSeconds(life) }, ...caller },
    signal,
  );
}

/** With its leases. It is no error if it is gone already. */
export async function revokeToken(vault: Vault, caller: VaultCaller, signal: AbortSignal): Promise<void> {
  await vault
    .call({ method: "POST", path: "auth/token/revoke-self", ...caller }, signal)
    .catch((error: unknown) => {
      if (!isTokenInvalid(error)) throw error;
    });
}

/** It is no error if it is gone already. */
export async function revokeAccessor(
  vault: Vault,
  caller: VaultCaller,
  accessor: string,
  signal: AbortSignal,
): Promise<void> {
  const call = { method: "POST", path: "auth/token/revoke-accessor", body: { accessor }, ...caller } as const;
  await vault.call(call, signal).catch((error: unknown) => {
    if (!(error instanceof PeerRefusal && /invalid accessor|token not found/.test(error.message)))
      throw error;
  });
}

/** The caller's own, unless another is given. */
export function lookUpToken(
  vault: Vault,
  caller: VaultCaller,
  token: string | undefined,
  signal: AbortSignal,
): Promise<TokenInfo> {
  const call =
    token === undefined
      ? ({ method: "GET", path: "auth/token/lookup-self" } as const)
      : ({ method: "POST", path: "auth/token/lookup", body: { token } } as const);
  return dataFrom(vault, { ...call, ...caller }, signal);
}

export function readRole(
  vault: Vault,
  caller: VaultCaller,
  name: string,
  signal: AbortSignal,
): Promise<TokenRole> {
  return dataFrom(vault, { method: "GET", path: `auth/token/roles/${name}`, ...caller }, signal);
}

/** As Vault judges it: in lower case, and with `*` for any text. */
export function allowsAlias({ allowed_entity_aliases: globs }: TokenRole, alias: string): boolean {
  return (globs ?? []).some((glob) => hasInOrder(alias.toLowerCase(), glob.split("*")));
}

/** Only its words tell a token that has expired or been revoked from one that lacks a right. */
export function isTokenInvalid(error: unknown): boolean {
  return (
    error instanceof PeerRefusal && error.status === 403 && /invalid token|bad token/.test(error.message)
  );
}

async function authFrom(
  vault: Vault,
  call: Omit<VaultCall, "method">,
  signal: AbortSignal,
): Promise<VaultAuth> {
  const auth = (await vault.call({ method: "POST", ...call }, signal))?.auth;
  if (!auth?.client_token) throw new DroverError("invalid", "Vault answered with no token");
  return auth;
}

async function dataFrom<T>(vault: Vault, call: VaultCall, signal: AbortSignal): Promise<T> {
  const data = (await vault.call<VaultSecret<T>>(call, signal))?.data;
  if (!data) throw new DroverError("invalid", "Vault answered with no data");
  return data;
}
