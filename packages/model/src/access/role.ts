import type { Indexed } from "../cluster/row.js";
import { block, many, string } from "../schema/index.js";
import { hasPlainName, hasShortDescription, MOST_LINKS, readBack } from "./naming.js";

export interface AclRole extends Indexed {
  readonly ID: string;
  readonly Name: string;
  readonly Description: string;
  readonly Policies: readonly { readonly Name: string }[];
}

/** Without an ID, it is a new one. */
export const RoleSpec = block("role", {
  ID: string(),
  Name: string(),
  Description: string(),
  Policies: many(block("Policies", { Name: string() }), { most: MOST_LINKS }),
  ...readBack,
}).check(hasPlainName, hasShortDescription, function* ({ Policies }) {
  if (Policies.length === 0) yield "at least one policy should be specified";
});
