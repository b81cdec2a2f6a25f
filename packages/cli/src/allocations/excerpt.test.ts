import { text } from "node:stream/consumers";
import { expect } from "chai";
import * as fc from "fast-check";
import { excerpt } from "./excerpt.js";

/** `later` is written between measuring the end and following it. */
function read(contents, flags, later = "") {
  const open = async function* ({ origin, offset, follow }) {
    const bytes = Buffer.from(follow ? contents + later : contents);
    const start = origin === "start" ? offset : Math.max(0, bytes.length - offset);
    yield* [bytes.subarray(start, start + 2), bytes.subarray(start + 2)];
  };
  return text(excerpt(open, flags));
}

describe("an excerpt", () => {
  it("is exactly the last lines, however long, followed or not", async () => {
    const line = fc.constantFrom("", "é", "a\r", "x".repeat(16_383), "y".repeat(70_000));
    const property = fc.asyncProperty(fc.array(line), fc.nat(12), fc.boolean(), async (parts, n, f) => {
      const contents = parts.join("\n");
      const lines = contents.split(/(?<=\n)/);
      return (await read(contents, { n, f })) === lines.slice(Math.max(0, lines.length - n)).join("");
    });
    await fc.assert(property, { seed: 1 });
  });

  it("is ten lines with -tail alone, and bytes with -c", async () => {
    expect(await read("a\n".repeat(30), { tail: true })).to.equal("a\n".repeat(10));
    expect(await read("abc\ndef\n", { c: 3 })).to.equal("ef\n");
  });

  it("starts at a whole line when the log grows meanwhile", async () => {
    expect(await read("one\ntwo\nthree\n", { n: 2, f: true }, "x\n")).to.equal("three\nx\n");
  });

  it("is counted in lines or bytes, not both", () => {
    expect(() => read("", { n: 1, c: 1 })).to.throw("-n or -c");
  });
});
