// AWS credentials, and the keeping of them fresh. No error here, or in any source of them, quotes a secret.
import { messageOf, toMillis, unlessAborted, withDeadline, type World } from "@drover/base";

const RENEW_AHEAD_MS = 5 * 60_000;
/** Keys that state no expiry are rotated in their files all the same. */
const REREAD_MS = 5 * 60_000;
const RETRY_MS = 30_000;
const FETCH_TIMEOUT_MS = 30_000;

export interface Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  /** Empty for long-term keys. */
  readonly sessionToken: string;
  /** Wall time. Infinity if none is stated. */
  readonly expiresAtMs: number;
}

/** As AWS's services and `credential_process` spell them. */
export interface CredentialFields {
  readonly AccessKeyId?: unknown;
  readonly SecretAccessKey?: unknown;
  readonly SessionToken?: unknown;
  readonly Token?: unknown;
  readonly Expiration?: unknown;
}

export function credentialsFrom(source: string, fields: CredentialFields | undefined): Credentials {
  const { AccessKeyId, SecretAccessKey, Token, SessionToken = Token, Expiration } = fields ?? {};
  const checked = (what: string, value: unknown): string => {
    if (typeof value !== "string" || value === "") throw new Error(`${source} has no ${what}`);
    if (!/^[!-~]+$/.test(value)) throw new Error(`${source} has a malformed ${what}`);
    return value;
  };
  const expiresAtMs = Expiration ? Date.parse(checked("expiry", Expiration)) : Infinity;
  if (Number.isNaN(expiresAtMs)) throw new Error(`${source} has a malformed expiry`);
  return {
    accessKeyId: checked("access key ID", AccessKeyId),
    secretAccessKey: checked("secret access key", SecretAccessKey),
    sessionToken: SessionToken ? checked("session token", SessionToken) : "",
    expiresAtMs,
  };
}

/** Callers share one renewal. If it fails, the old credentials serve for as long as they last. */
export class CredentialCache {
  readonly #world: World;
  readonly #fetch: (signal: AbortSignal) => Promise<Credentials>;
  #held: Credentials | undefined;
  #renewAtMs = 0;
  #renewal: Promise<Credentials> | undefined;

  constructor(world: World, fetch: (signal: AbortSignal) => Promise<Credentials>) {
    this.#world = world;
    this.#fetch = fetch;
  }

  async get(signal: AbortSignal): Promise<Credentials> {
    if (this.#held && this.#nowMs() < Math.min(this.#renewAtMs, this.#held.expiresAtMs)) return this.#held;
    this.#renewal ??= this.#renew().finally(() => (this.#renewal = undefined));
    return unlessAborted(this.#renewal, signal);
  }

  /** For when AWS has rejected them. */
  forget(): void {
    this.#held = undefined;
  }

  async #renew(): Promise<Credentials> {
    const { clock, log } = this.#world;
    const reason = (): Error => new Error(`their source did not answer within ${FETCH_TIMEOUT_MS / 1000}s`);
    const deadline = { clock, signal: new AbortController().signal, timeoutMs: FETCH_TIMEOUT_MS, reason };
    try {
      const fresh = await withDeadline(deadline, this.#fetch);
      const dueMs =
        fresh.expiresAtMs < Infinity ? fresh.expiresAtMs - RENEW_AHEAD_MS : this.#nowMs() + REREAD_MS;
      this.#renewAtMs = Math.max(dueMs, this.#nowMs() + RETRY_MS);
      return (this.#held = fresh);
    } catch (cause) {
      if (!this.#held || this.#held.expiresAtMs <= this.#nowMs())
        throw new Error(`no AWS credentials: ${messageOf(cause)}`, { cause });
      log.warn({ problem: messageOf(cause) }, "cannot renew AWS credentials; using the old ones");
      this.#renewAtMs = this.#nowMs() + RETRY_MS;
      return this.#held;
    }
  }

  #nowMs(): number {
    return toMillis(this.#world.clock.now());
  }
}
