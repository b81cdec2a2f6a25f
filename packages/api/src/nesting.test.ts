import { expect } from "chai";
import * as fc from "fast-check";
import { parseRequest } from "./index.js";
import { nestsDeeperThan } from "./nesting.js";

const depthOf = (value) =>
  typeof value === "object" && value !== null ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;

describe("the depth of a body", () => {
  it("is that of its value, whatever its texts hold", () => {
    const stringUnit = fc.constantFrom(...'[]{}"\\é'.split(""));
    fc.assert(
      fc.property(fc.jsonValue({ stringUnit, depthSize: "large" }), (value) => {
        const [json, depth] = [Buffer.from(JSON.stringify(value)), depthOf(value)];
        expect([nestsDeeperThan(depth, json), depth === 0 || nestsDeeperThan(depth - 1, json)]).to.eql([
          false,
          true,
        ]);
      }),
      { seed: 1 },
    );
  });

  it("is refused past 64, before it is parsed", () => {
    const body = Buffer.from(`{"Job":${"[".repeat(1_000_000)}`);
    expect(() => parseRequest({ name: "jobs.register", params: {}, body })).to.throw(
      "can nest at most 64 deep",
    );
  });
});
