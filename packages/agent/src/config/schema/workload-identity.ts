import { block, bool, type Block, duration, strings } from "@drover/model";

const fields = { Audience: strings().hcl("aud"), TTL: duration(), Env: bool(), File: bool() };

/** The identity that servers give to whatever uses Consul or Vault, and has none of its own for that. */
export function defaultIdentity(name: string): Block<typeof fields> {
  return block(name, fields);
}
