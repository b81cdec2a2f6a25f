import { expect } from "chai";
import { pinnedLines, presentLines } from "../scripts/wire.js";

describe("the wire format", () => {
  const [pinned, present] = [new Set(pinnedLines()), new Set(presentLines())];

  it("keeps every method, field, operation and parameter that it has ever had, with its number and type", () => {
    expect([...pinned].filter((line) => !present.has(line))).to.eql([]);
  });

  it("has all of them pinned: run `npm run pin-wire` if not", () => {
    expect([...present].filter((line) => !pinned.has(line))).to.eql([]);
  });
});
