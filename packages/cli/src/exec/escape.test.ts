import { text } from "node:stream/consumers";
import { expect } from "chai";
import { untilEscape } from "./escape.js";

describe("the escape character", () => {
  for (const [typed, passed, hangsUp] of [
    ["~.rest", "", true],
    ["ls\r~.", "ls\r", true],
    ["a~.", "a~.", false],
    ["~~.", "~.", false],
    ["~/bin\r", "~/bin\r", false],
    ["~\r~.", "~\r", true],
  ] as const)
    it(`${hangsUp ? "hangs up" : "does not hang up"} at ${JSON.stringify(typed)}, typed or pasted`, async () => {
      for (const chunks of [[typed], typed.split("")]) {
        let hasHungUp = false;
        const keys = untilEscape(
          chunks.map((chunk) => Buffer.from(chunk)),
          "~",
          () => (hasHungUp = true),
        );
        expect([await text(keys), hasHungUp]).to.eql([passed, hangsUp]);
      }
    });
});
