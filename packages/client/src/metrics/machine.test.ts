import { totalmem } from "node:os";
import { expect } from "chai";
import { coreStats, diskStats, memoryStats, systemMeter } from "./machine.js";

describe("a machine's figures", () => {
  it("do not count caches as memory in use", () => {
    const kilobytes = { MemTotal: 100, MemFree: 10, MemAvailable: 50, Buffers: 5, SwapCached: 7, Cached: 30 };
    const meminfo = Object.entries(kilobytes).map(([key, count]) => `${key}:   ${count} kB\n`);
    expect(memoryStats(meminfo.join(""))).to.eql({
      Total: 102_400,
      Free: 10_240,
      Available: 51_200,
      Used: 56_320,
    });
  });

  it("give each core's shares of the time that has passed, and none where none has", () => {
    const before = { user: 100, nice: 0, sys: 100, idle: 100, irq: 0 };
    const after = { user: 400, nice: 100, sys: 200, idle: 600, irq: 0 };
    expect(coreStats([before, before], [before, after, after], 3000)).to.eql([
      { CPU: "cpu1", User: 30, System: 10, Idle: 50, TotalPercent: 50, TotalTicks: 1500 },
    ]);
  });

  it("count a disk as df does, even one with no inodes", () => {
    const stats = { bsize: 10, blocks: 100, bfree: 40, bavail: 20, files: 0, ffree: 0 };
    expect(diskStats("/dev/a", "/", stats)).to.include({
      Size: 1000,
      Used: 600,
      Available: 200,
      UsedPercent: 75,
      InodesUsedPercent: 0,
    });
  });

  it("are read from this machine", async () => {
    expect((await systemMeter.levels()).Memory.Total).to.equal(totalmem());
    expect(systemMeter.coreTimes()[0].idle).to.be.above(0);
  });
});
