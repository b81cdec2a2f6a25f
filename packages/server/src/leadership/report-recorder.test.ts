import { FEATURE_LEVEL } from "@drover/base";
import { LoneState } from "@drover/fsm/testing";
import { sampleFingerprint } from "@drover/model/testing";
import { expect } from "chai";
import { ReportRecorder } from "./report-recorder.js";

describe("nodes' reports", () => {
  const reportsOf = (NodeID, length = 1) => ({
    NodeID,
    Allocations: Array.from({ length }, (_, i) => ({ ID: `gone-${i}`, TaskStates: {} })),
  });
  const nodeIds = (length) => Array.from({ length }, (_, i) => `node-${i}`);

  /** Gives each entry's type and number of nodes, and why each report was refused. */
  async function recordAll(state, all, level = FEATURE_LEVEL) {
    const entries = [];
    const commit = async (type, body) => {
      entries.push([type, body.Nodes?.length]);
      return { result: state.run(type, body) };
    };
    const recorder = new ReportRecorder({ state: { level }, commit });
    const outcomes = await Promise.allSettled(
      all.map(({ wanted = new AbortController().signal, ...reports }) => recorder.record(reports, wanted)),
    );
    return { entries, refusals: outcomes.map(({ reason }) => reason?.message) };
  }

  it("go alone at first, and then share entries of a bounded size", async () => {
    const { entries } = await recordAll(
      new LoneState(),
      nodeIds(104).map((id) => reportsOf(id, 4)),
    );
    expect(entries.map(([, nodes]) => nodes)).to.eql([1, 1, 1, 1, 64, 36]);
  });

  it("are dropped if their nodes have given up waiting", async () => {
    const wanted = AbortSignal.abort(new Error("gone"));
    const all = nodeIds(8).map((id, i) => ({ ...reportsOf(id), ...(i > 4 && { wanted }) }));
    const { entries, refusals } = await recordAll(new LoneState(), all);
    expect(entries.map(([, nodes]) => nodes)).to.eql([1, 1, 1, 1, 1]);
    expect(refusals.slice(4)).to.eql([undefined, "gone", "gone", "gone"]);
  });

  it("are refused only for the node that is silent", async () => {
    const state = new LoneState();
    const Fingerprint = { ...sampleFingerprint("node-5"), ID: "node-5" };
    state.run("node.register", { Fingerprint, SecretHash: "" });
    state.run("node.miss", { NodeID: "node-5" });
    const { refusals } = await recordAll(
      state,
      nodeIds(7).map((id) => reportsOf(id)),
    );
    expect(refusals.map((refusal) => refusal?.includes("must heartbeat") ?? false).indexOf(true)).to.equal(5);
    expect(refusals.filter(Boolean)).to.have.length(1);
  });

  it("each have an entry of their own while an older server may have to read it", async () => {
    const { entries } = await recordAll(
      new LoneState(),
      nodeIds(6).map((id) => reportsOf(id)),
      1,
    );
    expect(entries.map(([type]) => type)).to.eql(Array(6).fill("allocation.report"));
  });
});
