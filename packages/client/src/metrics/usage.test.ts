import { json } from "node:stream/consumers";
import { runOnNode } from "@drover/api";
import { expect } from "chai";
import { connectedRig, storedJob } from "../testing/rig.js";

describe("what is in use on a node", () => {
  let rig;
  beforeEach(async () => (rig = await connectedRig()));

  const ask = (name, params = {}) =>
    rig.clock.run(json(runOnNode(rig.client.handlers, { name, params }, new AbortController().signal)));
  const scrape = () => rig.clock.run(rig.client.metrics.gauges());
  const named = (gauges, name) => gauges.filter((one) => one.name === `nomad.client.${name}`);

  it("is told for the machine", async () => {
    const usage = await ask("nodes.stats");
    expect(usage.CPU[0]).to.include({ CPU: "cpu0", User: 25, Idle: 75 });
    expect(usage)
      .to.include({ CPUTicksConsumed: 1000 })
      .and.nested.include({ "Memory.Used": 4 * 2 ** 30 });
  });

  it("is told for all its tasks together, if that is asked for", async () => {
    for (const id of ["a", "b"]) await rig.place(id, storedJob("j"));
    expect(await ask("nodes.stats")).not.to.have.property("TaskUsage");
    expect((await ask("nodes.stats", { tasks: "true" })).TaskUsage).to.nested.include({
      "MemoryStats.RSS": 2 << 20,
      "CpuStats.Percent": 100,
    });
  });

  it("is told for a task, with the names of just what its driver measures", async () => {
    await rig.place("a", storedJob("j"));
    const plain = (await ask("allocations.stats", { id: "a" })).Tasks.main.ResourceUsage;
    expect(plain.CpuStats).to.deep.include({
      Percent: 50,
      TotalTicks: 2000,
      Measured: ["System Mode", "User Mode", "Percent"],
    });
    expect(plain.MemoryStats).to.deep.include({ RSS: 1 << 20, Cache: 0, Measured: ["RSS", "Swap"] });

    const counted = { cacheBytes: 2, totalBytes: 3, peakBytes: 4, throttledPeriods: 5, throttledMs: 6 };
    rig.driver.runs[0].usage = async () => ({
      rssBytes: 1,
      swapBytes: 0,
      userMs: 0,
      systemMs: 0,
      ...counted,
    });
    const { MemoryStats, CpuStats } = (await ask("allocations.stats", { id: "a" })).ResourceUsage;
    expect(MemoryStats).to.deep.include({
      Cache: 2,
      Usage: 3,
      MaxUsage: 4,
      Measured: ["RSS", "Cache", "Swap", "Usage", "Max Usage"],
    });
    expect(CpuStats).to.include({ ThrottledPeriods: 5, ThrottledTime: 6e6 });
  });

  it("is not measured until somebody asks, and then once for each scrape, however many scrape at once", async () => {
    for (let i = 0; i < 200; i++) rig.servers.place(`a${i}`, storedJob("j"));
    await rig.settle();
    let readings = 0;
    for (const run of rig.driver.runs) {
      const usage = run.usage.bind(run);
      run.usage = () => (readings++, usage());
    }
    await rig.clock.advance(120_000);
    expect(readings).to.equal(0);
    await scrape();
    await rig.clock.advance(15_000);
    readings = 0;
    const [gauges] = await rig.clock.run(Promise.all([1, 2, 3].map(() => rig.client.metrics.gauges())));
    expect(readings).to.equal(200);
    expect(named(gauges, "allocs.cpu.total_percent").map(({ value }) => Math.round(value))).to.eql(
      Array(200).fill(50),
    );
    expect(named(gauges, "allocs.memory.rss")[0].labels).to.eql({
      job: "j",
      task_group: storedJob("j").TaskGroups[0].Name,
      alloc_id: "a0",
      task: "main",
      namespace: "default",
    });
  });

  it("leaves out a task that has ended, or whose driver fails or hangs", async () => {
    for (const id of ["ended", "fails", "hangs", "fine"]) await rig.place(id, storedJob("j"));
    rig.driver.runs[1].usage = () => Promise.reject(new Error("no"));
    rig.driver.runs[2].usage = () => new Promise(() => {});
    await scrape();
    rig.servers.stop("ended");
    await rig.settle();
    expect(named(await scrape(), "allocs.memory.rss").map(({ labels }) => labels.alloc_id)).to.eql(["fine"]);
  });

  it("is not published where that is turned off", async () => {
    await rig.place("a", storedJob("j"));
    for (const [host, tasks] of [
      [false, true],
      [true, false],
    ]) {
      rig.crash();
      await rig.start({ publishes: { host, tasks } });
      const gauges = await scrape();
      expect(["host.cpu.user", "allocs.cpu.user"].map((name) => named(gauges, name).length > 0)).to.eql([
        host,
        tasks,
      ]);
    }
  });
});
