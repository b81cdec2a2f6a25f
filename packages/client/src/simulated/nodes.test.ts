import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { simulateNodes } from "./nodes.js";
import { Rig, storedJob } from "../testing/rig.js";

describe("simulated nodes", () => {
  const nodes = { servers: ["s1"], cpuMhz: 4000, memoryMiB: 8192, racks: 20 };
  let rig, controller;
  beforeEach(() => ([rig, controller] = [new Rig(), new AbortController()]));

  it("register over few connections, a bounded number at a time, and hang up if passive", async () => {
    await rig.listen("s1");
    const { network, ...world } = rig.world();
    const connections = { opened: 0, closed: 0 };
    const connect = (address) => {
      connections.opened++;
      return { ...network.connect(address), close: () => connections.closed++ };
    };
    const simulation = { ...nodes, count: 600, passive: true };
    rig.network.cut("s1", "node");
    const done = simulateNodes({ ...world, network: { connect } }, simulation, controller.signal);
    await rig.settle();
    expect(rig.servers.received).to.have.length(128);
    rig.network.heal();
    await rig.clock.run(done);
    await rig.clock.advance(60_000);

    const registered = rig.servers.received.map(({ message }) => message.Hello.Fingerprint);
    expect(new Set(registered.map(({ ID }) => ID)).size).to.equal(600);
    expect(registered.filter(({ Meta }) => Meta.rack === "r19")).to.have.length(30);
    expect(registered[0].NodeResources).to.deep.include({
      Cpu: { CpuShares: 4000, TotalCpuCores: 4, ReservableCpuCores: [0, 1, 2, 3] },
      Disk: { DiskMB: 102_400 },
    });
    expect([connections, rig.servers.sessions.size, rig.clock.pendingTimers]).to.eql([
      { opened: 2, closed: 2 },
      0,
      0,
    ]);
  });

  it("report allocations running, healthy after min_healthy_time, and complete once stopped, if active", async () => {
    await rig.listen("s1");
    let announced = 0;
    const simulation = { ...nodes, count: 1, passive: false };
    const done = simulateNodes(rig.world(), simulation, controller.signal, () => announced++);
    await rig.place("a", storedJob("j"), { DeploymentID: "d" });
    await rig.place("b", storedJob("j"), { DeploymentID: "d" });
    expect([rig.report("a").ClientStatus, rig.report("a").Healthy]).to.eql(["running", undefined]);
    const times = ["a", "b"].flatMap((id) => rig.state(id).Events.map(({ Time }) => Time));
    expect(new Set(times).size).to.equal(6);
    rig.servers.stop("b");
    await rig.clock.advance(11_000);
    expect(rig.report("a")).to.include({ ClientStatus: "running", Healthy: true, DeploymentID: "d" });
    expect(rig.report("b").ClientStatus).to.equal("complete");
    rig.servers.stop("a");
    await rig.settle();
    expect([rig.report("a").ClientStatus, rig.state("a").State, announced]).to.eql(["complete", "dead", 1]);
    expect(rig.servers.received.some(({ message }) => "Heartbeat" in message)).to.equal(true);
    controller.abort();
    await rig.clock.run(done);
  });

  it("do not start an allocation again, nor its wait for health, when a new session lists it", async () => {
    await rig.listen("s1");
    const done = simulateNodes(rig.world(), { ...nodes, count: 1, passive: false }, controller.signal);
    await rig.place("a", storedJob("j"), { DeploymentID: "d" });
    const { StartedAt } = rig.state("a");
    await rig.clock.advance(7000);
    rig.network.crash("s1");
    await rig.listen("s1");
    await rig.clock.advance(4000);
    expect(rig.servers.received.filter(({ message }) => "Hello" in message)).to.have.length(2);
    expect([rig.report("a").Healthy, rig.state("a").StartedAt]).to.eql([true, StartedAt]);
    controller.abort();
    await rig.clock.run(done);
  });

  it("say so when no server is there", async () => {
    const done = simulateNodes(rig.world(), { ...nodes, count: 2, passive: true }, controller.signal);
    expect(await rejection(rig.clock.run(done))).to.include({
      message: "Cannot register with s1:4647.",
      hint: "Nothing is listening at s1:4647.",
    });
  });
});
