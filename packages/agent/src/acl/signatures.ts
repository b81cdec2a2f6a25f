// Checks a login's JWT against its auth method's keys. Anybody may try to log in, so no number of tries makes a
// server fetch a method's keys more often than every `SOONEST_REFETCH_MS`.
import { createPublicKey, type KeyObject } from "node:crypto";
import { DroverError, messageOf, type World } from "@drover/base";
import type { AuthConfig } from "@drover/model";
import type { Signatures } from "@drover/server";
import { compactVerify, decodeProtectedHeader, type JWK, type ProtectedHeaderParameters } from "jose";
import { fetchKeys } from "./key-sets.js";

const SOONEST_REFETCH_MS = 10_000;
/** So that a key which its provider has withdrawn stops working. */
const LONGEST_KEPT_MS = 300_000;

type Key = JWK | KeyObject;

interface Fetched {
  readonly keys: readonly Key[];
  readonly sinceMs: number;
}

interface Kept {
  /** What the last attempt that worked gave. */
  fetched?: Fetched;
  attempt?: { readonly sinceMs: number; readonly ended: Promise<void> };
}

export class JwtSignatures implements Signatures {
  readonly #world: Pick<World, "clock" | "log">;
  /** They go with the configuration, when a method is changed or deleted. */
  readonly #kept = new WeakMap<AuthConfig, Kept>();

  constructor(world: Pick<World, "clock" | "log">) {
    this.#world = world;
  }

  async verify(jwt: string, config: AuthConfig): Promise<Uint8Array> {
    const { alg = "", kid } = headerOf(jwt);
    const algorithms = config.SigningAlgs.length > 0 ? [...config.SigningAlgs] : ["RS256"];
    if (!algorithms.includes(alg)) throw refusal(`it must be signed with ${algorithms.join(" or ")}`);
    const tryOn = async (keys: readonly Key[] = []): Promise<Uint8Array | undefined> => {
      for (const key of keys) {
        if (kid !== undefined && "kid" in key && key.kid !== kid) continue;
        const verified = await compactVerify(jwt, key, { algorithms }).catch(() => undefined);
        if (verified) return verified.payload;
      }
      return undefined;
    };

    const kept = this.#kept.get(config) ?? {};
    this.#kept.set(config, kept);
    const known = this.#currentKeys(kept);
    const payload = await tryOn(known);
    if (payload) return payload;
    // The provider may have a new key.
    await this.#refresh(kept, config);
    const latest = this.#currentKeys(kept);
    if (!latest) throw refusal("the auth method's keys could not be fetched; the leader's log says why");
    const second = latest === known ? undefined : await tryOn(latest);
    if (second) return second;
    throw refusal("none of the auth method's keys signed it");
  }

  #currentKeys({ fetched }: Kept): readonly Key[] | undefined {
    const isCurrent = fetched && this.#world.clock.monotonicMs() - fetched.sinceMs < LONGEST_KEPT_MS;
    return isCurrent ? fetched.keys : undefined;
  }

  #refresh(kept: Kept, config: AuthConfig): Promise<void> {
    const { clock, log } = this.#world;
    const sinceMs = clock.monotonicMs();
    if (kept.attempt && sinceMs - kept.attempt.sinceMs < SOONEST_REFETCH_MS) return kept.attempt.ended;
    const ended = this.#load(config).then(
      (keys) => void (kept.fetched = { keys, sinceMs }),
      // Not in the answer, which would tell a stranger about the servers' network.
      (error: unknown) => log.warn({ reason: messageOf(error) }, "cannot fetch an auth method's keys"),
    );
    kept.attempt = { sinceMs, ended };
    return ended;
  }

  async #load(config: AuthConfig): Promise<readonly Key[]> {
    const { JWTValidationPubKeys: given } = config;
    return given.length > 0 ? given.map((pem) => createPublicKey(pem)) : fetchKeys(this.#world.clock, config);
  }
}

function headerOf(jwt: string): ProtectedHeaderParameters {
  try {
    return decodeProtectedHeader(jwt);
  } catch {
    throw refusal("it is not a JWT");
  }
}

function refusal(reason: string): DroverError {
  return new DroverError("unauthenticated", `unable to verify signature of JWT token: ${reason}`);
}
