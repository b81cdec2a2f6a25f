import { seconds, sleep } from "@drover/base";
import { rejection, SimulatedClock } from "@drover/base/testing";
import { Consul } from "@drover/consul";
import { sampleJob } from "@drover/model/testing";
import { expect } from "chai";
import { needsVetting, vet } from "./vetting.js";

const Connect = { Gateway: { Terminating: { Services: [{ Name: "db" }] } } };
const gateway = sampleJob("edge", {
  group: { Networks: [{ Mode: "bridge" }], Services: [{ Name: "out", Connect }] },
});

describe("a job with a gateway", () => {
  it("is rejected once Consul has been silent for 30 s", async () => {
    const clock = new SimulatedClock();
    const silent = { send: (_, signal) => sleep(clock, 3_600_000, signal) };
    const consul = new Consul(clock, silent, { namespace: "", timeout: seconds(5) });
    const { signal } = new AbortController();
    const context = { clock, signal, consul, options: {}, isPatient: true, isDecided: () => false };
    expect([gateway, sampleJob("plain")].map((job) => needsVetting(context, job))).to.eql([true, false]);

    let outcome;
    void rejection(vet(context, gateway, {})).then((error) => (outcome = error));
    await clock.advance(29_999);
    expect(outcome).to.equal(undefined);
    await clock.advance(2);
    expect(outcome.message).to.equal(
      "failed to write a gateway's config entry to Consul: no answer within 30s",
    );
  });
});
