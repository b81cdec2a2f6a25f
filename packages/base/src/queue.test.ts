import { expect } from "chai";
import * as fc from "fast-check";
import { Queue } from "./queue.js";

describe("a queue", () => {
  it("gives items in the order they came, or undefined when empty", () => {
    const matchesArray = (isPush) => {
      const queue = new Queue();
      const array = [];
      isPush.forEach((push, item) => {
        if (push) for (const list of [queue, array]) list.push(item);
        else expect(queue.shift()).to.equal(array.shift());
        expect([queue.size, queue.peek()]).to.eql([array.length, array[0]]);
      });
    };
    fc.assert(fc.property(fc.array(fc.boolean(), { size: "large" }), matchesArray), { seed: 1 });
  });
});
