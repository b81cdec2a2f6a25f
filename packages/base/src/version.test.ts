import { readFileSync } from "node:fs";
import { expect } from "chai";
import { VERSION } from "./version.js";

describe("the version", () => {
  it("is that of package.json", () => {
    const manifest = JSON.parse(readFileSync(new URL("../../../package.json", import.meta.url), "utf8"));
    expect(VERSION).to.equal(manifest.version);
  });
});
