import { expect } from "chai";
import { closest, compareText, quote } from "./text.js";

describe("suggestions", () => {
  const words = ["count", "config", "constraint", "task", "tags"];

  it("mend a dropped, added, wrong or swapped letter, and the wrong case", () => {
    for (const slip of ["cont", "countt", "coumt", "cuont", "COUNT"])
      expect(closest(slip, words), slip).to.equal("count");
  });

  it("prefer the nearest, and then the first", () => {
    expect(closest("constrant", ["constants", "constraint"])).to.equal("constraint");
    expect(closest("tass", words)).to.equal("task");
  });

  it("are not looked for among very long words", () => {
    expect(closest("a".repeat(100), [`${"a".repeat(99)}b`])).to.equal(undefined);
  });

  it("are withheld when nothing is close for a word of that length", () => {
    for (const word of ["network", "conxyz", "tk", "", "c".repeat(100_000)])
      expect(closest(word, words)).to.equal(undefined);
  });
});

describe("text", () => {
  it("is ordered the same in every locale", () => {
    expect(["é", "b", "a", "B", "10", "9"].sort(compareText)).to.eql(["10", "9", "B", "a", "b", "é"]);
  });

  it("is quoted with no control character left for a terminal to obey", () => {
    expect(quote('é"\n\x1b[2J')).to.equal(String.raw`"é\"\n\u001b[2J"`);
    expect(quote("\x7f\x9b2J")).to.equal(String.raw`"\u007f\u009b2J"`);
  });
});
