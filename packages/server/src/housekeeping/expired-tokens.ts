import { type Duration, nanos } from "@drover/base";
import { type ExpiringKind, hasLapsed, type ReadonlyTable } from "@drover/fsm";
import type { AclToken, OneTimeToken } from "@drover/model";
import type { Term } from "../leadership/commit.js";
import { sweep } from "./sweep.js";

/** A token is kept for `grace` after it expires, so that its holder is told why it no longer works. */
export async function collectTokens(term: Term, grace: Duration): Promise<void> {
  const collect = (Kind: ExpiringKind, Grace: Duration): Promise<void> =>
    sweep(term, {
      table: (tables) => tables[Kind] as unknown as ReadonlyTable<AclToken | OneTimeToken>,
      choose: () => (row) => hasLapsed(row, term.clock.now(), Grace),
      act: (Keys) => term.commit("aclToken.collect", { Kind, Keys, Grace }),
    });
  await collect("aclTokens", grace);
  await collect("oneTimeTokens", nanos(0));
}
