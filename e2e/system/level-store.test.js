import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { keysUnder, openLevelStore } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";

describe("a store on a disk that fills up", () => {
  const disk = mkdtempSync(join(tmpdir(), "drover-full-"));
  before(() => execFileSync("mount", ["-t", "tmpfs", "-o", "size=1m", "tmpfs", disk]));
  after(() => {
    execFileSync("umount", ["--lazy", disk]);
    rmSync(disk, { recursive: true });
  });

  it("keeps what it is given once there is room again", async () => {
    const [folder, ballast] = [join(disk, "store"), join(disk, "ballast")];
    let store = await openLevelStore(folder);
    const put = (key, bytes) =>
      store.write([{ type: "put", key, value: Buffer.alloc(bytes, 1) }], { sync: false });
    await put("before", 100);
    expect(() => writeFileSync(ballast, Buffer.alloc(1 << 20))).to.throw("ENOSPC");
    for (const key of ["torn", "refused"])
      expect((await rejection(put(key, 10_000))).message).to.include("No space left");
    rmSync(ballast);
    const later = Array.from({ length: 10 }, (_, i) => `later ${i}`);
    for (const key of later) await put(key, 10_000);
    await store.close();

    store = await openLevelStore(folder);
    const keys = [];
    for await (const [key] of store.entries(keysUnder(""))) keys.push(key);
    await store.close();
    expect(keys).to.eql(["before", ...later]);
  });
});
