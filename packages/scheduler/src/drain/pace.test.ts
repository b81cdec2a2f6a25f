import { nanos } from "@drover/base";
import { report } from "@drover/fsm/testing";
import { sampleFingerprint, sampleJob } from "@drover/model/testing";
import { expect } from "chai";
import { Workbench } from "../testing/workbench.js";
import { paceMigrations } from "./pace.js";

const WEB = { Namespace: "default", JobID: "web" };
const CHANGED = { Env: { V: "2" } };

/** Four healthy allocations on a node that drains, and an empty node beside it. */
function draining(settings) {
  const bench = new Workbench({ n1: {} });
  const web = (task?) => sampleJob("web", { group: { Count: 4, ...settings }, task });
  const proveAll = () => {
    for (const one of bench.live("web"))
      bench.tell(one, report(one.ID, "running", { DeploymentID: one.DeploymentID, Healthy: true }));
  };
  bench.deploy(web());
  proveAll();
  bench.deploy(web());
  bench.addNode(sampleFingerprint("n2"));
  bench.run("drain.start", {
    NodeID: "n1",
    Spec: { Deadline: nanos(0), IgnoreSystemJobs: false },
    Meta: null,
  });
  /** Marks those whose turn it is, and tells how many they were. */
  const evict = () => {
    const AllocationIDs = paceMigrations(bench.tables, WEB).now.map(({ ID }) => ID);
    bench.run("drain.evict", { AllocationIDs, AreOverdue: false });
    return AllocationIDs.length;
  };
  return { bench, web, proveAll, evict };
}

describe("the pace of a drain", () => {
  it("leaves a rollout its share of the limit, even before the scheduler has taken it", () => {
    const { bench, web, evict } = draining({ Migrate: { MaxParallel: 3 }, Update: { MaxParallel: 1 } });
    bench.register(web(CHANGED));
    expect([evict(), evict()]).to.eql([2, 0]);
  });

  it("leaves no share to a rollout that finds no node", () => {
    const { bench, web, evict } = draining({});
    bench.deploy(web({ Resources: { MemoryMB: 100_000 } }));
    expect([evict(), evict()]).to.eql([1, 0]);
  });

  it("is no quicker for the canaries that run beside the group", () => {
    const { bench, web, proveAll, evict } = draining({ Update: { Canary: 2 } });
    bench.deploy(web(CHANGED));
    proveAll();
    expect(evict()).to.equal(1);
    bench.deploy(web(CHANGED));
    expect([bench.live("web").length, evict()]).to.eql([6, 0]);
  });

  it("marks nothing as overdue once the drain has been given more time", () => {
    const { bench } = draining({});
    bench.run("drain.evict", { AllocationIDs: bench.live("web").map(({ ID }) => ID), AreOverdue: true });
    expect(bench.live("web").filter(({ DesiredTransition }) => DesiredTransition.Migrate)).to.eql([]);
  });

  it("marks none out of turn that has begun to serve since it was found idle", () => {
    const { bench } = draining({});
    const AllocationIDs = bench.live("web").map(({ ID }) => ID);
    bench.run("drain.evict", { AllocationIDs, AreOverdue: false, WerePending: AllocationIDs.slice(1) });
    expect(bench.live("web").filter(({ DesiredTransition }) => DesiredTransition.Migrate)).to.have.length(1);
  });

  it("marks nothing once the drain has been cancelled", () => {
    const { bench } = draining({});
    const AllocationIDs = paceMigrations(bench.tables, WEB).now.map(({ ID }) => ID);
    bench.run("drain.cancel", { NodeID: "n1", MarkEligible: false, Meta: null });
    bench.run("drain.evict", { AllocationIDs, AreOverdue: false });
    expect(AllocationIDs).to.have.length(1);
    expect(bench.live("web").filter(({ DesiredTransition }) => DesiredTransition.Migrate)).to.eql([]);
  });
});
