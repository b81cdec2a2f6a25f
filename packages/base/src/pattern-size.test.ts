import { expect } from "chai";
import * as fc from "fast-check";
import { RE2JS } from "re2js";
import { estimatedSize } from "./pattern-size.js";

const LONG = "abcdefghij".repeat(3);
const PIECES = String.raw`( ( ) ) (?: (?s) (?i: (?P<n> \Q \E \Q\E [ ] [^ [:alpha:] \ a | * ? - { } {20} {20} {2,20} {020} \d \x{41}`;

function actualSize(pattern) {
  try {
    return RE2JS.compile(pattern).programSize();
  } catch {
    return 0;
  }
}

function expectCovered(pattern) {
  expect(actualSize(pattern), pattern).to.be.at.most(3 * estimatedSize(pattern) + 5);
}

describe("the estimate of a pattern's size", () => {
  it("is not misled by marks that are quoted, or that stand between a group and its repeat", () => {
    const tails = String.raw`\Q(\E){20} )(?s){20} )\Q\E{20} )*(?s){20} )\Q[\E(${LONG}){20} [(]){20} [!-[:alpha:]){20}] \(){20}`;
    for (const pattern of tails.split(" ").map((tail) => `(${LONG}${tail}`)) {
      expect(actualSize(pattern), pattern).to.be.above(600);
      expectCovered(pattern);
    }
  });

  it("is never far below what the library makes", () => {
    const noise = fc
      .array(fc.constantFrom(...PIECES.split(" ")), { maxLength: 3 })
      .map((all) => all.join(""));
    fc.assert(
      fc.property(noise, noise, noise, (a, b, c) => expectCovered(`${a}(${LONG}${b})${c}{20}`)),
      { numRuns: 500, seed: 1 },
    );
  });
});
