import { sampleFingerprint, sampleJob } from "@drover/model/testing";
import { expect } from "chai";
import { LoneState } from "../testing/lone-state.js";
import { batchOn, planFor, report } from "../testing/plans.js";
import { spentTokens } from "./derived-tokens.js";

describe("a token that servers have made", () => {
  let state;
  const add = (Accessor, more) =>
    state.run("derivedToken.add", {
      Issuer: "vault",
      Accessor,
      Namespace: "",
      AllocationID: "a",
      NodeID: "n",
      Task: "main",
      ...more,
    });
  const spent = (id = "a") => spentTokens(state.tables, id);
  beforeEach(() => {
    state = new LoneState();
    state.addNode(sampleFingerprint("n"));
    const { EvalID } = state.register(sampleJob("web"));
    state.run("plan.apply", planFor(state.tables, EvalID, { Placements: [batchOn("n", ["a"])] }));
    add("first");
  });

  it("lasts while its allocation is stopping, and is spent once that has ended", () => {
    state.run("allocation.stop", { ID: "a", NoShutdownDelay: false });
    expect(spent()).to.eql([]);
    state.run("allocation.report", { NodeID: "n", Allocations: [report("a", "complete")] });
    expect(spent()).to.eql(["vault/first"]);
  });

  it("is spent when its node is down, or its allocation is unknown", () => {
    state.run("node.miss", { NodeID: "n" });
    add("stray", { AllocationID: "gone" });
    expect([spent(), spent("gone")]).to.eql([["vault/first"], ["vault/stray"]]);
  });

  it("is spent once its task has had four more from the same issuer", () => {
    for (const accessor of ["b", "c", "d"]) add(accessor);
    add("sibling", { Task: "other" });
    add("mesh", { Issuer: "consul" });
    expect(spent()).to.eql([]);
    add("e");
    expect(spent()).to.eql(["vault/first"]);
  });
});
