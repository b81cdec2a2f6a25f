import type { NodeReceipt } from "@drover/api";
import { DroverError } from "@drover/base";
import type { WriteHandlers, Written } from "./writing.js";

/** Every listing of nodes carries it. */
const MOST_META_BYTES = 16 << 10;

type NodeWrite = `nodes.${"drain" | "setEligibility" | "evaluate" | "purge"}`;

/** As in Nomad, the URL says which node is meant, whatever the body does. */
export const nodeWrites: WriteHandlers<NodeWrite> = {
  async "nodes.drain"(
    { commit, principal },
    { params: { id: NodeID }, body: { DrainSpec: Spec, MarkEligible, Meta } },
  ) {
    if (Buffer.byteLength(JSON.stringify(Meta)) > MOST_META_BYTES)
      throw new DroverError("too-large", `A drain's Meta can be at most ${MOST_META_BYTES >> 10} KiB.`);
    const AccessorID = principal.Kind === "token" ? principal.ID : "";
    if (Spec) return receipt(await commit("drain.start", { NodeID, Spec, Meta, AccessorID }));
    return receipt(await commit("drain.cancel", { NodeID, MarkEligible, Meta, AccessorID }));
  },

  "nodes.setEligibility": async ({ commit }, { params, body: { Eligibility } }) =>
    receipt(await commit("node.setEligibility", { NodeID: params.id, Eligibility })),

  "nodes.evaluate": async ({ commit }, { params }) =>
    receipt(await commit("node.evaluate", { NodeID: params.id })),

  "nodes.purge": async ({ commit }, { params }) => receipt(await commit("node.purge", { NodeID: params.id })),
};

function receipt({ index, result }: Written<{ EvalIDs: readonly string[] } | null>): Written<NodeReceipt> {
  const EvalIDs = result?.EvalIDs.length ? result.EvalIDs : null;
  return {
    index,
    result: { EvalIDs, EvalCreateIndex: EvalIDs ? index : 0, NodeModifyIndex: index, Index: index },
  };
}
