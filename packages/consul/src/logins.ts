// Trading a JWT for a token, and giving that up again.
import { type Dictionary, DroverError, PeerRefusal } from "@drover/base";
import type { Consul } from "./consul.js";

export interface LoginRequest {
  readonly AuthMethod: string;
  readonly BearerToken: string;
  readonly Meta: Dictionary<string>;
}

export interface Login {
  readonly token: string;
  /** Undefined if it never expires. */
  readonly lifeMs: number | undefined;
}

interface Token {
  readonly SecretID?: string;
  readonly CreateTime?: string;
  readonly ExpirationTime?: string;
}

/** The auth method is looked for in the agent's namespace. Its own rules say which the token is for. */
export async function logIn(consul: Consul, body: LoginRequest, signal: AbortSignal): Promise<Login> {
  const { value } = await consul.call<Token | null>({ method: "POST", path: "/v1/acl/login", body }, signal);
  const { SecretID: token, CreateTime = "", ExpirationTime = "" } = value ?? {};
  if (!token) throw new DroverError("invalid", "Consul answered a login with no token");
  // Both times are Consul's, so its clock need not agree with ours.
  const lifeMs = Date.parse(ExpirationTime) - Date.parse(CreateTime);
  return { token, lifeMs: lifeMs > 0 ? lifeMs : undefined };
}

/** It is no error if the token is gone already. */
export async function logOut(consul: Consul, token: string, signal: AbortSignal): Promise<void> {
  await isAccepted(consul.call({ method: "POST", path: "/v1/acl/logout", token, isGlobal: true }, signal));
}

export function knowsToken(consul: Consul, token: string, signal: AbortSignal): Promise<boolean> {
  const call = { method: "GET", path: "/v1/acl/token/self", query: { stale: "" }, isGlobal: true } as const;
  return isAccepted(consul.call({ token, ...call }, signal));
}

/** Only its words tell a token that has expired or been deleted from one that lacks a right. */
export function isTokenUnknown(error: unknown): boolean {
  return (
    error instanceof PeerRefusal && /ACL not found|token (does not exist|not found)/i.test(error.message)
  );
}

async function isAccepted(call: Promise<unknown>): Promise<boolean> {
  try {
    await call;
    return true;
  } catch (error) {
    if (isTokenUnknown(error)) return false;
    throw error;
  }
}
