import type { Rights } from "@drover/acl";
import { ONLY_ROW } from "@drover/fsm";
import { REBALANCE_LEVEL, type RebalanceOutcome } from "@drover/model";
import { readsJobOf } from "../lists/catalogs.js";
import type { ReadHandlers } from "../operations/reading.js";
import { indexed, type WriteHandlers } from "../operations/writing.js";
import { requireLevel } from "../upgrades/levels.js";

const NEED = { level: REBALANCE_LEVEL, field: "operator rebalance" };

export const rebalanceWrites: WriteHandlers<"rebalance.start" | "rebalance.cancel"> = {
  async "rebalance.start"(context) {
    requireLevel(context, NEED);
    return indexed(await context.commit("rebalance.start", null));
  },

  async "rebalance.cancel"(context) {
    requireLevel(context, NEED);
    return indexed(await context.commit("rebalance.cancel", null));
  },
};

export const rebalanceReads: ReadHandlers<"rebalance.read"> = {
  "rebalance.read"(tables, _, { rights }) {
    const latest = tables.rebalance.get(ONLY_ROW);
    return latest ? rebalanceShownTo(rights, latest) : null;
  },
};

export function rebalanceShownTo<T extends RebalanceOutcome>(rights: Rights, outcome: T): T {
  const isShown = (row: { readonly Namespace: string }): boolean => readsJobOf(rights, row);
  return { ...outcome, Moves: outcome.Moves.filter(isShown), Spared: outcome.Spared.filter(isShown) };
}
