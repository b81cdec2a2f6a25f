import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { openLevelStore } from "./level-store.js";

describe("a store in LevelDB", () => {
  let folder;
  beforeEach(() => (folder = mkdtempSync(join(tmpdir(), "drover-store-"))));
  afterEach(() => rmSync(folder, { recursive: true }));

  it("buffers no more than it was allowed, however often a record is overwritten", async () => {
    const bufferBytes = 128 << 10;
    const store = await openLevelStore(folder, bufferBytes);
    for (let i = 0; i < 250; i++)
      await store.write([{ type: "put", key: "task", value: new Uint8Array(4096).fill(i) }], { sync: false });
    expect((await store.get("task"))[0]).to.equal(249);
    await store.close();
    // A log file has just what its buffer has in memory.
    const logs = readdirSync(folder).filter((name) => name.endsWith(".log"));
    const sizes = logs.map((name) => statSync(join(folder, name)).size);
    expect(Math.max(...sizes)).to.be.within(1, bufferBytes * 1.1);
  });
});
