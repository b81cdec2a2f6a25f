// A secret that a task has, and how long it is good for.
import { after, type Duration, hours, nanos, seconds, toMillis } from "@drover/base";
import {
  firstTerm,
  type Moment,
  renewLease,
  renewToken,
  type Term,
  type Vault,
  type VaultCaller,
  type VaultSecret,
} from "@drover/vault";
import { digestOf } from "../digest.js";

const FOR_EVER = hours(24 * 365 * 100);

export interface Holding {
  readonly secret: VaultSecret;
  readonly term: Term;
  /** Of the token that it was had with. */
  readonly tokenDigest: string;
}

interface Occasion {
  readonly token: string;
  /** For what has no life of its own. */
  readonly poll: Duration;
  readonly moment: Moment;
}

export function holdingOf(secret: VaultSecret, occasion: Occasion): Holding {
  return { secret, term: termOf(secret, occasion), tokenDigest: digestOf(occasion.token) };
}

export function isLeased({ lease_id, auth }: VaultSecret): boolean {
  return Boolean(lease_id || auth);
}

/** What counts as a change. */
export function gistOf({ lease_id, auth, data }: VaultSecret): unknown {
  return [
    lease_id,
    auth?.client_token,
    data && secondsToRotation(data) !== undefined ? { ...data, ttl: 0 } : data,
  ];
}

export function renewalOf(
  vault: Vault,
  caller: VaultCaller,
  { secret: { auth, lease_id }, term }: Holding,
  signal: AbortSignal,
): Promise<Pick<VaultSecret, "lease_duration" | "renewable">> {
  return auth
    ? renewToken(vault, { ...caller, token: auth.client_token }, term.fullLife, signal)
    : renewLease(vault, caller, lease_id, term.fullLife, signal);
}

function termOf(secret: VaultSecret, { poll, moment }: Occasion): Term {
  const { auth, data, lease_duration: hint } = secret;
  const againIn = (wait: Duration): Term => {
    const dueAt = after(moment.now, wait);
    return { fullLife: wait, endsAt: dueAt, dueAt, next: "replace" };
  };
  const grant = auth ?? secret;
  if (isLeased(secret) && grant.lease_duration > 0) return firstTerm(grant, moment);
  // A token that never expires is not made again.
  if (auth) return againIn(FOR_EVER);
  if (typeof data?.["certificate"] === "string" && typeof data["expiration"] === "number") {
    const lease_duration = data["expiration"] - toMillis(moment.now) / 1000;
    if (lease_duration > 0) return firstTerm({ lease_duration, renewable: false }, moment);
  }
  const rotation = data && secondsToRotation(data);
  // It can also be rotated by hand.
  if (typeof rotation === "number") return againIn(nanos(Math.min(seconds(rotation + 1), poll)));
  // Version 1 of the key-value store gives a secret's `ttl` as a hint.
  return againIn(nanos(Math.min(hint > 0 ? seconds(hint) : Infinity, poll) * (0.8 + moment.chance / 10)));
}

/** Of a static role, whose password Vault changes on a schedule. */
function secondsToRotation(data: NonNullable<VaultSecret["data"]>): number | undefined {
  const { ttl, rotation_period, rotation_schedule } = data;
  return typeof ttl === "number" && (rotation_period || rotation_schedule) ? ttl : undefined;
}
