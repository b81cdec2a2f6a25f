import { seconds } from "@drover/base";
import { Consul } from "@drover/consul";
import { withConnect } from "@drover/model";
import { expect } from "chai";
import { startClient } from "../client.js";
import { Rig, storedJob } from "../testing/rig.js";

describe("a proxy whose bootstrap keeps failing", () => {
  it("is tried for 60 s, and then fails in Consul's words", async () => {
    const rig = new Rig();
    const { clock, machine } = rig;
    const triesAtMs = [];
    const peer = { send: async () => ({ status: 200, headers: {}, text: "{}" }) };
    const address = { host: "127.0.0.1", port: 8500, usesTls: false };
    const consul = new Consul(clock, peer, {
      address,
      namespace: "",
      token: "",
      grpcAddress: "",
      timeout: seconds(5),
    });
    const runConsul = async () => {
      triesAtMs.push(clock.monotonicMs());
      return { hasSucceeded: false, stdout: "", stderr: "no such proxy\n" };
    };
    await rig.listen("s1");
    await startClient(rig.world(), { ...machine.host(), consul, mesh: { runConsul } }, { servers: ["s1"] });

    const Gateway = { Ingress: { Listeners: [{ Port: 8080, Services: [{ Name: "web" }] }] } };
    const Services = [{ Name: "in", Connect: { Gateway, SidecarTask: { Driver: rig.driver.name } } }];
    const job = storedJob("edge", {
      group: { Networks: [{ Mode: "host" }], Services, RestartPolicy: { Attempts: 0 } },
    });
    await rig.place("a", { ...job, TaskGroups: job.TaskGroups.map(withConnect) });
    await clock.advance(61_000);

    expect(triesAtMs.at(-1) - triesAtMs[0]).to.be.within(55_000, 60_000);
    expect(
      rig.state("a", "connect-ingress-in").Events.map(({ DisplayMessage }) => DisplayMessage),
    ).to.include(
      "envoy bootstrap: error creating bootstrap configuration for Connect proxy sidecar: no such proxy",
    );
  });
});
