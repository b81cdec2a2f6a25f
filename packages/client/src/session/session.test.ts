import { FEATURE_LEVEL } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { connectedRig, Rig, storedJob } from "../testing/rig.js";

describe("a client's session", () => {
  const sent = (rig, kind) => rig.servers.received.flatMap(({ message }) => message[kind] ?? []);
  const holders = (rig) => [...rig.servers.sessions].map(({ server }) => server);

  it("introduces the node, and heartbeats at half the lease", async () => {
    const rig = new Rig();
    await rig.listen("s1");
    await rig.start({ name: "box", meta: { rack: "r1" }, reserved: { cpuMhz: 500 } });
    const [{ Fingerprint, Seen }] = sent(rig, "Hello");
    expect(Fingerprint).to.deep.include({
      ID: rig.client.nodeId,
      Name: "box",
      Datacenter: "dc1",
      Meta: { rack: "r1" },
      FeatureLevel: FEATURE_LEVEL,
    });
    expect(Fingerprint.Attributes).to.include({ "kernel.name": "linux", "driver.raw_exec": "1" });
    expect([Fingerprint.ReservedResources.Cpu.CpuShares, Seen.Index]).to.eql([500, 0]);
    await rig.clock.advance(61_000);
    expect([sent(rig, "Heartbeat").length, sent(rig, "Hello").length]).to.eql([12, 1]);
    expect(rig.client.stats()).to.include({ heartbeat_ttl: "10s", known_servers: "s1:4647" });
  });

  it("says hello again when a driver's health changes", async () => {
    const rig = await connectedRig();
    rig.driver.fingerprint = () => Promise.reject(new Error("daemon is down"));
    await rig.clock.advance(100_000);
    expect(
      sent(rig, "Hello").map(({ Fingerprint }) => Fingerprint.Drivers.raw_exec.HealthDescription),
    ).to.eql(["Healthy", "daemon is down"]);
  });

  it("backs off while no server answers, and joins soon after one does", async () => {
    const rig = new Rig();
    await rig.listen("s1");
    rig.servers.ignores = () => {
      throw new Error("no leader");
    };
    await rig.start();
    await rig.clock.advance(60_000);
    expect(sent(rig, "Hello").length).to.be.within(30, 70);
    expect(rig.client.isConnected()).to.equal(false);
    rig.servers.ignores = () => false;
    await rig.clock.advance(2100);
    expect(rig.client.isConnected()).to.equal(true);
  });

  it("leaves a silent server, within its lease, for one that it learnt of", async () => {
    const rig = new Rig();
    rig.servers.addresses = ["s1:4647", "s2:4647"];
    await rig.listen("s1", "s2");
    await rig.start();
    expect(rig.client.servers()).to.eql(["s1:4647", "s2:4647"]);
    rig.servers.ignores = (_, server) => server === "s1";
    await rig.clock.advance(8000);
    expect(holders(rig)).to.eql(["s2"]);
    expect(sent(rig, "Hello")[1].Seen.Index).to.equal(rig.servers.index);
  });

  it("counts a lease from its heartbeat, however late the answer", async () => {
    const rig = await connectedRig();
    await rig.place("a", storedJob("j", { group: { Disconnect: { StopOnClientAfter: "5s" } } }));
    rig.servers.ignores = () => true;
    while (sent(rig, "Heartbeat").length === 0) await rig.clock.advance(100);
    await rig.clock.advance(2000);
    for (const { stream } of rig.servers.sessions)
      stream.send({ Alive: { TTL: rig.servers.ttl, Servers: [], IsGuarded: false } });
    await rig.clock.advance(12_500);
    expect(rig.driver.running).to.have.length(1);
    await rig.clock.advance(1000);
    expect(rig.driver.running).to.have.length(0);
  });

  it("keeps one batch of reports in flight, and sends the latest again after a reconnect", async () => {
    const rig = await connectedRig();
    rig.servers.ignores = (message) => "Reports" in message;
    for (const id of ["a", "b", "c"]) await rig.place(id, storedJob("j"));
    rig.servers.stop("a");
    await rig.clock.advance(59_000);
    expect(sent(rig, "Reports")).to.have.length(1);
    rig.servers.ignores = () => false;
    await rig.clock.advance(2000);
    const [, second] = sent(rig, "Reports");
    expect(second.Allocations.map(({ ID, ClientStatus }) => `${ID} ${ClientStatus}`)).to.eql([
      "a complete",
      "b running",
      "c running",
    ]);
  });

  it("splits many reports into bounded batches", async () => {
    const rig = new Rig();
    const job = storedJob("j");
    for (let i = 0; i < 300; i++) rig.servers.place(`a${i}`, job);
    await rig.listen("s1");
    await rig.start();
    expect(sent(rig, "Reports").map(({ Allocations }) => Allocations.length)).to.eql([256, 44]);
  });

  it("ignores assignments that are older than it has seen, and asks again", async () => {
    const rig = await connectedRig();
    rig.servers.index = 100;
    await rig.place("a", storedJob("j"));
    rig.servers.index = 50;
    rig.servers.forget("a");
    await rig.settle();
    rig.crash();
    await rig.start();
    await rig.clock.advance(11_000);
    expect(rig.driver.running.map(({ spec }) => spec.allocationId)).to.eql(["a"]);
    rig.servers.index = 200;
    await rig.place("b", storedJob("j"));
    await rig.clock.advance(3000);
    expect(rig.driver.running.map(({ spec }) => spec.allocationId)).to.eql(["b"]);
  });

  it("corrects servers that have gone back to an earlier status", async () => {
    const rig = await connectedRig();
    await rig.place("a", storedJob("j"));
    rig.network.crash("s1");
    rig.servers.place("a", storedJob("j"), { ClientStatus: "pending" });
    rig.servers.reports.clear();
    await rig.listen("s1");
    await rig.clock.advance(1000);
    expect(rig.report("a").ClientStatus).to.equal("running");
  });

  it("follows servers back to a restored backup, and tells them everything again", async () => {
    const rig = await connectedRig();
    rig.servers.index = 100;
    for (const id of ["a", "b"]) await rig.place(id, storedJob("j"));
    rig.network.crash("s1");
    rig.servers.forget("b");
    rig.servers.reports.clear();
    Object.assign(rig.servers, { epoch: 1, index: 50 });
    await rig.listen("s1");
    await rig.clock.advance(1000);
    expect(rig.driver.running.map(({ spec }) => spec.allocationId)).to.eql(["a"]);
    expect([rig.driver.runs.length, rig.report("a").ClientStatus]).to.eql([2, "running"]);
  });

  it("refuses to start with a malformed address of a server", async () => {
    expect((await rejection(new Rig().start({ servers: ["http://a"] }))).message).to.include(
      "not an address",
    );
  });
});
