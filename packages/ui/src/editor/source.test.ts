import { expect } from "chai";
import { mistakesIn, withFlags } from "./source.js";

describe("the editor", () => {
  it("finds each mistake's place and words", () => {
    const said =
      'input.hcl:3:5: No "cuont".\n  3 | input.hcl:9:9: x\n    | ^^\nDid you mean "count"?\n\ninput.hcl:12:1: Unclosed.\n  12 | {\n     | ^';
    expect(mistakesIn(said)).to.eql([
      { line: 3, column: 5, message: 'No "cuont". Did you mean "count"?' },
      { line: 12, column: 1, message: "Unclosed." },
    ]);
  });

  it("writes the flags that a job was run with as variables, over those of its file", () => {
    expect(withFlags('tag = "old"\nsize = 1', { tag: 'a"${b}', ports: "[1, 2]" })).to.equal(
      'size = 1\ntag = "a\\"$${b}"\nports = [1, 2]',
    );
  });
});
