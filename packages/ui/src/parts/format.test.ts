import { expect } from "chai";
import { byteSize, isWebAddress, mebibytes, relative } from "./format.js";

describe("how pages write figures", () => {
  it("gives bytes and MiB in the same binary units", () => {
    expect([0, 1023, 1024, 1536, 2 ** 20 - 1, 300 * 2 ** 20].map(byteSize)).to.eql([
      "0 B",
      "1023 B",
      "1 KiB",
      "1.5 KiB",
      "1 MiB",
      "300 MiB",
    ]);
    expect([64, 1024, 2560].map(mebibytes)).to.eql(["64 MiB", "1 GiB", "2.5 GiB"]);
  });

  it("gives times past and to come, and allows for clocks that differ", () => {
    const said = [-90_000_000, -61_000, 2000, 7_200_000].map((atMs) => relative(atMs, 0));
    expect(said).to.eql(["1 d ago", "1 min ago", "just now", "in 2 h"]);
  });

  it("links only to the web", () => {
    expect(["https://a", "HTTP://a", "javascript:a//https://", " data:,"].map(isWebAddress)).to.eql([
      true,
      true,
      false,
      false,
    ]);
  });
});
