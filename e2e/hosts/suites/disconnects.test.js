import { expect } from "chai";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { cutOff, fleet, processesOf, reconnect, tidyUp } from "./scene.js";

describe("on hosts, a client that is cut off", () => {
  const cases = {
    patient: { LostAfter: "10m", Reconcile: "keep_original" },
    plain: undefined,
    solitary: { StopOnClientAfter: "1s" },
  };
  const originals = {};
  const replaced = (id) => fleet.allocations(id, { also: ({ ID }) => ID !== originals[id].ID });
  const statusOf = async ({ ID }) => (await fleet.get(`/v1/allocation/${ID}`)).ClientStatus;

  before(async () => {
    const Affinities = [{ LTarget: "${node.unique.name}", RTarget: "client1", Weight: 100 }];
    for (const [id, Disconnect] of Object.entries(cases)) {
      await fleet.submit(shellJob(id, IDLE, { group: { Disconnect, Affinities } }));
      [originals[id]] = await fleet.allocations(id, { also: ({ NodeName }) => NodeName === "client1" });
      await fleet.deployment(id, "successful");
    }
    cutOff(fleet.clients[1]);
  });
  after(tidyUp);

  it("has its work replaced, which is unknown under lost_after and otherwise lost", async () => {
    for (const id of Object.keys(cases)) await replaced(id);
    expect(await Promise.all(Object.values(originals).map(statusOf))).to.eql(["unknown", "lost", "lost"]);
  });

  it("stops by itself only what has stop_on_client_after", async () => {
    await until("it to be stopped", () => processesOf(originals.solitary).length === 0);
    expect([originals.patient, originals.plain].flatMap(processesOf)).to.have.length(2);
  });

  it("comes back to keep the original that was waited for, and to stop the one that was lost", async () => {
    const [{ pid }] = processesOf(originals.patient);
    const [standIn] = await replaced("patient");
    reconnect();
    await until("the others to stop", () => [standIn, originals.plain].flatMap(processesOf).length === 0);
    expect(await statusOf(originals.patient)).to.equal("running");
    expect(processesOf(originals.patient)[0].pid).to.equal(pid);
  });
});
