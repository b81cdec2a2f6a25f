import { expect } from "chai";
import { destinationOf } from "./destination.js";
import { taskPaths } from "./layout.js";

describe("a destination", () => {
  const place = (written, isolation) =>
    destinationOf(written, taskPaths("/data/a1", "t"), isolation).steps.join("/");

  it("is from the task's folder, or starts with a path as the task sees it", () => {
    for (const [written, isolation, expected] of [
      ["", "none", "t"],
      ["local/x/", "none", "t/local/x"],
      ["../alloc/x", "image", "alloc/x"],
      ["/data/a1/alloc/x", "none", "alloc/x"],
      ["/data/a1/t/secrets", "none", "t/secrets"],
      ["/data/a12/x", "none", "t/data/a12/x"],
      ["/etc/x", "none", "t/etc/x"],
      ["/alloc", "image", "alloc"],
      ["/allocated", "image", "t/allocated"],
      ["/secrets/x", "image", "t/secrets/x"],
      ["/local/x", "chroot", "t/local/x"],
      ["alloc/x", "chroot", "alloc/x"],
    ])
      expect(place(written, isolation), written).to.equal(expected);
  });

  it("cannot be outside the allocation, or in another task's folder", () => {
    for (const written of [
      "..",
      "../../x",
      "../other/secrets",
      "/data/a1/../a2/t",
      "/data/a1",
      "/../x",
      "a\0",
    ])
      expect(() => place(written, "none"), written).to.throw("is outside");
    expect(() => place("/alloc/../../x", "image")).to.throw("is outside");
  });
});
