import { expect } from "chai";
import { IDLE, shellJob } from "../../support/jobs.js";
import { fleet, processesOf, tidyUp } from "./scene.js";

describe("on hosts, a drain with -ignore-system", () => {
  afterEach(tidyUp);

  it("moves a service's allocations, and leaves a system job's to a later drain without the flag", async () => {
    const group = { Migrate: { MinHealthyTime: "1ms" }, Spreads: [{ Attribute: "${node.unique.name}" }] };
    await fleet.submit(shellJob("web", IDLE, { count: 2, group }));
    await fleet.submit(shellJob("agent", IDLE, { type: "system" }));
    await fleet.deployment("web", "successful");
    const [{ NodeID }] = await fleet.allocations("web", { count: 2 });
    const system = (await fleet.allocations("agent", { count: 2 })).find((one) => one.NodeID === NodeID);

    await fleet.cli(`node drain -enable -yes -ignore-system ${NodeID}`);
    await fleet.allocations("web", { count: 2, also: (one) => one.NodeID !== NodeID });
    expect(await fleet.get(`/v1/allocation/${system.ID}`)).to.include({ DesiredStatus: "run" });
    expect(processesOf(system)).to.have.length(1);

    await fleet.cli(`node drain -enable -yes ${NodeID}`);
    await fleet.allocations("agent", { status: "complete" });
    expect(processesOf(system)).to.eql([]);
  });
});
