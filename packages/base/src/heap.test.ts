import { expect } from "chai";
import * as fc from "fast-check";
import { Heap } from "./heap.js";

const ascending = (a, b) => a - b;

describe("a heap", () => {
  it("always gives its least item, or undefined when empty", () => {
    const steps = fc.array(fc.option(fc.nat(30), { freq: 3 }), { size: "large" });
    const matchesSortedList = (pushesAndPops) => {
      const heap = new Heap(ascending);
      const sorted = [];
      for (const item of pushesAndPops) {
        if (item === null) expect(heap.pop()).to.equal(sorted.shift());
        else {
          heap.push(item);
          sorted.push(item);
          sorted.sort(ascending);
        }
        expect([heap.size, heap.peek()]).to.eql([sorted.length, sorted[0]]);
      }
    };
    fc.assert(fc.property(steps, matchesSortedList), { seed: 1 });
  });
});
