import { hours, minutes } from "@drover/base";
import { about, block, bool, string } from "@drover/model";
import { period } from "./kinds.js";

const NEVER_STALE = "Agents ask the servers about every request, so nothing is cached for a time.";

export const Acl = block("acl", {
  Enabled: bool(),
  TokenMinExpirationTTL: period().default(minutes(1)),
  TokenMaxExpirationTTL: period().default(hours(24)),
  TokenTTL: period().optional().ignored().because(NEVER_STALE),
  PolicyTTL: period().optional().ignored().because(NEVER_STALE),
  RoleTTL: period().optional().ignored().because(NEVER_STALE),
  /** A management token of the authoritative region. */
  ReplicationToken: string(),
}).check(function* ({ TokenMinExpirationTTL: min, TokenMaxExpirationTTL: max }) {
  if (min > max) yield about("TokenMinExpirationTTL", "It is above token_max_expiration_ttl.");
});
