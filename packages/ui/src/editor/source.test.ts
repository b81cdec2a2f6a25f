import { expect } from "chai";
import { mistakesIn } from "./source.js";

describe("the editor", () => {
  it("finds each mistake's place and words", () => {
    const said =
      'input.hcl:3:5: No "cuont".\n  3 | input.hcl:9:9: x\n    | ^^\nDid you mean "count"?\n\ninput.hcl:12:1: Unclosed.\n  12 | {\n     | ^';
    expect(mistakesIn(said)).to.eql([
      { line: 3, column: 5, message: 'No "cuont". Did you mean "count"?' },
      { line: 12, column: 1, message: "Unclosed." },
    ]);
  });
});
