import { expect } from "chai";
import { compilePattern } from "./pattern.js";

describe("a user's pattern", () => {
  it("is refused before it is compiled, if that would take too much", () => {
    expect(() => compilePattern(String.raw`^[\pL\pN\pS\pP]{700}$`)).to.throw("would take more than 32 MiB");
    expect(() => compilePattern(`(${"a".repeat(900)}){1000}`)).to.throw("can have at most 5000 instructions");
    expect(() => compilePattern("a".repeat(100_000))).to.throw("would take more than 32 MiB");
  });

  it("can be a long list", () => {
    const hosts = Array.from({ length: 1000 }, (_, i) => `host-${i}\\.example`);
    expect(compilePattern(`^(${hosts.join("|")})$`).test("host-999.example")).to.equal(true);
  });

  it("is not quoted in an error", () => {
    expect(() => compilePattern("(secret")).to.throw(/^is malformed: missing closing \)$/);
  });
});
