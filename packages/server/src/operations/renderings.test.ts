import { expect } from "chai";
import { Renderings } from "./renderings.js";

describe("renderings", () => {
  it("are used again until either row is replaced", () => {
    const [renderings, version, head] = [new Renderings(), {}, {}];
    const first = renderings.of(version, head, { Status: "pending" });
    expect(renderings.of(version, head, { Status: "pending" })).to.equal(first);
    expect(renderings.of({}, head, { Status: "dead" }).json).to.equal('{"Status":"dead"}');
    expect(renderings.of(version, {}, { Status: "running" }).json).to.equal('{"Status":"running"}');
  });

  it("are forgotten once they are large together", () => {
    const [renderings, row] = [new Renderings(), {}];
    const first = renderings.of(row, row, "first");
    for (let i = 0; i < 6; i++) renderings.of({}, row, "x".repeat(1 << 20));
    expect(renderings.of(row, row, "first")).to.not.equal(first);
  });
});
