import { expect } from "chai";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { fleet, logsOf, processesOf, tidyUp } from "./scene.js";

const sysbatch = (script, more) => ({ ...shellJob("chore", script, { type: "sysbatch" }), ...more });
const onBoth = (status, { id = "chore", version = 0 } = {}) =>
  fleet.allocations(id, { status, count: 2, also: ({ JobVersion }) => JobVersion === version });
const said = async (allocations) =>
  (await Promise.all(allocations.map(logsOf))).toSorted((a, b) => a.localeCompare(b));
const child = () => until("a child", async () => (await fleet.get("/v1/jobs?prefix=chore/"))[0]);

describe("on hosts, a sysbatch job", () => {
  afterEach(async () => {
    await tidyUp();
    await fleet.cli("system gc");
  });

  it("runs once on each client, and is then dead", async () => {
    await fleet.submit(sysbatch("hostname"));
    expect(await said(await onBoth("complete"))).to.eql(["client0\n", "client1\n"]);
    expect((await fleet.get("/v1/job/chore")).Status).to.equal("dead");
  });

  it("can be stopped early", async () => {
    await fleet.submit(sysbatch(IDLE));
    const running = await onBoth("running");
    await fleet.cli("job stop -detach chore");
    await onBoth("complete");
    expect(running.flatMap(processesOf)).to.eql([]);
  });

  it("is replaced while it runs", async () => {
    await fleet.submit(sysbatch(IDLE));
    const running = await onBoth("running");
    await fleet.submit(sysbatch("echo new"));
    expect(await said(await onBoth("complete", { version: 1 }))).to.eql(["new\n", "new\n"]);
    expect(running.flatMap(processesOf)).to.eql([]);
  });

  it("is run again if it is replaced once dead", async () => {
    await fleet.submit(sysbatch("echo old"));
    await onBoth("complete");
    await fleet.submit(sysbatch("echo new"));
    expect(await said(await onBoth("complete", { version: 1 }))).to.eql(["new\n", "new\n"]);
  });

  it("can be periodic", async () => {
    await fleet.submit(
      sysbatch("echo due", { Periodic: { Specs: ["*/2 * * * * * *"], ProhibitOverlap: true } }),
    );
    expect(await said(await onBoth("complete", { id: (await child()).ID }))).to.eql(["due\n", "due\n"]);
  });

  it("can be dispatched", async () => {
    await fleet.submit(sysbatch("echo $NOMAD_META_word", { ParameterizedJob: { MetaRequired: ["word"] } }));
    await fleet.cli("job dispatch -detach -meta word=now chore");
    expect(await said(await onBoth("complete", { id: (await child()).ID }))).to.eql(["now\n", "now\n"]);
  });
});
