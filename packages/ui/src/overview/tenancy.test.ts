import { expect } from "chai";
import { Tenancy } from "./tenancy.js";

const main = { Cpu: { CpuShares: 100, ReservedCores: [] }, Memory: { MemoryMB: 64 } };
const news = (ID, ClientStatus, ModifyIndex) => ({
  ID,
  NodeID: "n",
  ClientStatus,
  ModifyIndex,
  AllocatedResources: { Tasks: { main } },
});

describe("the map's allocations", () => {
  it("are the newer of the list and of what was heard while it came", async () => {
    const tenancy = new Tenancy();
    tenancy.hear(news("missed", "running", 1));
    await tenancy.reload(async () => {
      for (const one of [news("ended", "complete", 9), news("new", "pending", 9), news("on", "pending", 2)])
        tenancy.hear(one);
      return [news("ended", "running", 5), news("on", "running", 5)];
    });
    expect(tenancy.on("n").map((one) => [one.ID, one.ClientStatus, one.memoryMiB])).to.eql([
      ["on", "running", 64],
      ["new", "pending", 64],
    ]);
  });
});
