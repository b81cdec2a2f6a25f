import { expect } from "chai";
import { withoutSecrets } from "./concealment.js";

describe("a plugin's error", () => {
  const request = {
    Secrets: { key: 'p@ss"w(rd', pin: "42" },
    Capabilities: [{ MountFlags: ["ro,password=hunter2"] }],
  };

  for (const [said, shown] of [
    ['bad key p@ss"w(rd', "bad key [REDACTED]"],
    ['{"key":"p@ss\\"w(rd"} at //me:p%40ss%22w(rd@host', '{"key":"[REDACTED]"} at //me:[REDACTED]@host'],
    ["mount -o ro,password=hunter2: hunter2 is wrong", "mount -o [REDACTED]: [REDACTED] is wrong"],
    ["error 1425 from pin 42", "error 1425 from pin [REDACTED]"],
  ])
    it(`is shown as ${shown}`, () => {
      expect(withoutSecrets(said, request)).to.equal(shown);
    });

  it("hides a secret of any length, and one that is not valid Unicode", () => {
    const Secrets = { long: "k".repeat(100_000), broken: "half\uD800" };
    expect(withoutSecrets(`${Secrets.long} and ${Secrets.broken}.`, { Secrets })).to.equal(
      "[REDACTED] and [REDACTED].",
    );
  });
});
