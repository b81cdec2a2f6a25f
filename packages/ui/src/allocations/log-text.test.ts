import { expect } from "chai";
import { appended, MOST_CHARACTERS, plain } from "./log-text.js";

describe("a log on a page", () => {
  it("keeps whole lines of its end, or the end of one long line", () => {
    expect(appended(`${"a".repeat(MOST_CHARACTERS)}\nb\n`, "c\n")).to.equal("b\nc\n");
    expect(appended("", `${"a".repeat(2 * MOST_CHARACTERS)}\n`)).to.have.length(MOST_CHARACTERS);
  });

  it("loses a terminal's codes", () => {
    expect(plain("\x1b[1;31mred\x1b[0m \x1b]0;title\x07[ok]")).to.equal("red [ok]");
  });
});
