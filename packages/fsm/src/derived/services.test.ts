import { sampleFingerprint, sampleInstance, sampleJob } from "@drover/model/testing";
import { expect } from "chai";
import { LoneState } from "../testing/lone-state.js";
import { batchOn, planFor, report } from "../testing/plans.js";

describe("the catalogue of services", () => {
  let state;
  const place = (job) =>
    state.run(
      "plan.apply",
      planFor(state.tables, state.register(job).EvalID, { Placements: [batchOn("n1", ["a"])] }),
    );
  const list = (Revision, Instances, { status = "running", NodeID = "n1" } = {}) =>
    state.run("allocation.report", {
      NodeID,
      Allocations: [report("a", status, { Services: { Revision, Instances } })],
    });
  const rows = () => [...state.tables.services.scan()];
  const names = () => rows().map(({ ServiceName }) => ServiceName);
  const [web, admin] = [sampleInstance("web"), sampleInstance("admin", { Task: "main" })];

  beforeEach(() => {
    state = new LoneState();
    for (const id of ["n1", "n2"]) state.addNode(sampleFingerprint(id));
  });

  describe("of a running allocation", () => {
    beforeEach(() => {
      place(sampleJob("shop"));
      list(5, [web, admin]);
    });

    it("has a row for each instance, under Nomad's IDs", () => {
      expect(rows().map(({ ID }) => ID)).to.eql([
        "_nomad-task-a-group-app-web-http",
        "_nomad-task-a-main-admin-http",
      ]);
      expect(rows()[0]).to.include({
        Namespace: "default",
        JobID: "shop",
        AllocID: "a",
        NodeID: "n1",
        Datacenter: "dc1",
        Port: 8080,
      });
    });

    it("rewrites only the row that has changed", () => {
      const [before, untouched] = rows();
      list(6, [{ ...web, Health: "critical" }, admin]);
      expect(rows()[0]).to.eql({ ...before, Health: "critical", ModifyIndex: state.index });
      expect(rows()[1]).to.equal(untouched);
    });

    it("is not taken back by a report that was overtaken, nor by one with no listing", () => {
      list(7, [web]);
      list(6, [web, admin]);
      state.run("allocation.report", { NodeID: "n1", Allocations: [report("a", "running")] });
      expect(names()).to.eql(["web"]);
    });

    it("takes nothing from another node", () => {
      list(9, [], { NodeID: "n2" });
      expect(names()).to.have.length(2);
    });

    it("empties when the allocation ends, whatever it lists then or later", () => {
      list(6, [web], { status: "failed" });
      list(7, [web]);
      expect([names(), state.tables.allocations.get("a").Services]).to.eql([[], undefined]);
    });

    it("empties when the node goes down, and fills again if it is back before its work is lost", () => {
      state.run("node.miss", { NodeID: "n1" });
      expect(names()).to.eql([]);
      state.run("node.return", { NodeID: "n1" });
      expect(names()).to.eql(["web", "admin"]);
    });

    it("lacks a deleted instance until the next listing, and not only until a repeat of the last", () => {
      state.run("allocation.unlist", rows()[0]);
      list(5, [web, admin]);
      expect(names()).to.eql(["admin"]);
      list(6, [web, admin]);
      expect(names()).to.eql(["web", "admin"]);
    });
  });

  it("keeps the instances of a node that is only disconnected", () => {
    place(sampleJob("shop", { group: { Disconnect: { LostAfter: "1h" } } }));
    list(1, [web]);
    state.run("node.miss", { NodeID: "n1" });
    expect([state.tables.nodes.get("n1").Status, names()]).to.eql(["disconnected", ["web"]]);
  });
});
