import { expect } from "chai";
import { wordsOf } from "./words.js";

describe("a command for the terminal", () => {
  it("is split as a shell would, and nothing is expanded", () => {
    expect(wordsOf(String.raw` sh -c 'echo $A  b' "c \"d\"" e\ f'' ''`)).to.eql([
      "sh",
      "-c",
      "echo $A  b",
      'c "d"',
      "e f",
      "",
    ]);
  });
});
