// What a JWT says, once its signature is known to be good. No error repeats any of it.
import {
  type Dictionary,
  DroverError,
  type Duration,
  isDictionary,
  lookUp,
  quote,
  type UnixNanos,
} from "@drover/base";
import type { AuthConfig } from "@drover/model";
import { Filter } from "../filter/filter.js";

const USUAL_LEEWAY_S = 150;
const USUAL_SKEW_S = 60;

type Claims = Dictionary<unknown>;

/** The claims that an auth method maps, under the names that it gives them. */
export interface Identity {
  readonly value: Dictionary<string>;
  readonly list: Dictionary<readonly string[]>;
}

/** Throws "unauthenticated" unless the claims are current, and meant for this method. */
export function identityIn(payload: Uint8Array, config: AuthConfig, now: UnixNanos): Identity {
  const claims = parse(payload);
  const { BoundIssuer, BoundAudiences } = config;
  const isAmong = (bound: readonly unknown[], said: readonly unknown[]): boolean =>
    bound.length === 0 || said.some((one) => bound.includes(one));
  if (!isAmong(BoundIssuer, [claims["iss"]])) throw refusal("invalid issuer (iss) claim");
  if (!isAmong(BoundAudiences, [claims["aud"]].flat()))
    throw refusal("invalid audience (aud) claim: audience claim does not match any expected audience");
  requireCurrent(claims, config, now / 1e9);

  const mapped = <T>(
    mappings: Dictionary<string>,
    read: (found: unknown, claim: string) => T,
  ): Dictionary<T> =>
    Object.fromEntries(
      Object.entries(mappings).map(([claim, name]) => [name, read(claimAt(claims, claim), claim)]),
    );
  return {
    value: mapped(config.ClaimMappings, (found, claim) => asText(found ?? "", claim)),
    list: mapped(config.ListClaimMappings, (found, claim) =>
      [found ?? []].flat().map((one) => asText(one, claim)),
    ),
  };
}

/** Throws "invalid" for a selector that makes no sense. */
export function isSelected(selector: string, identity: Identity): boolean {
  return selector === "" || new Filter<Identity>(selector, [(itself) => itself]).passes(identity);
}

function parse(payload: Uint8Array): Claims {
  try {
    const claims: unknown = JSON.parse(Buffer.from(payload).toString());
    if (isDictionary(claims)) return claims;
  } catch {
    // The parser's message would quote it.
  }
  throw refusal("its claims are not a JSON object");
}

/** The leeways stand in for an end of its life that a JWT does not state. Only the skew widens a stated one. */
function requireCurrent(claims: Claims, config: AuthConfig, nowS: number): void {
  const [iat, nbf, exp] = ["iat", "nbf", "exp"].map((name) => {
    const time = claims[name] ?? 0;
    if (typeof time !== "number") throw refusal(`its claim ${name} is not a number`);
    return time;
  }) as [number, number, number];
  if (!iat && !nbf && !exp)
    throw refusal("no issued at (iat), not before (nbf), or expiration time (exp) claims in token");
  const seconds = (leeway: Duration, usual: number): number => Math.max(leeway / 1e9 || usual, 0);
  const skew = seconds(config.ClockSkewLeeway, USUAL_SKEW_S);
  const end = exp || Math.max(iat, nbf) + seconds(config.ExpirationLeeway, USUAL_LEEWAY_S);
  const start = nbf || iat || exp - seconds(config.NotBeforeLeeway, USUAL_LEEWAY_S);
  if (nowS + skew < start) throw refusal("invalid not before (nbf) claim: token not yet valid");
  if (nowS - skew > end) throw refusal("invalid expiration time (exp) claim: token is expired");
  if (nowS + skew < iat) throw refusal("invalid issued at (iat) claim: token issued in the future");
}

/** A name that starts with a slash is a JSON pointer. */
function claimAt(claims: Claims, name: string): unknown {
  if (!name.startsWith("/")) return lookUp(claims, name);
  const steps = name.split("/").map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  return steps.slice(1).reduce<unknown>((within, step) => {
    if (Array.isArray(within)) return /^\d+$/.test(step) ? (within[Number(step)] as unknown) : undefined;
    return isDictionary(within) ? lookUp(within, step) : undefined;
  }, claims);
}

function asText(value: unknown, claim: string): string {
  if (typeof value === "string" || typeof value === "number" || typeof value === "boolean")
    return String(value);
  throw refusal(`its claim ${quote(claim)} cannot be read as text`);
}

function refusal(reason: string): DroverError {
  return new DroverError("unauthenticated", reason);
}
