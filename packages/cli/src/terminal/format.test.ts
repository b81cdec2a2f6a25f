import { NEVER } from "@drover/base";
import { expect } from "chai";
import { byteSize, localTime, relativeTime } from "./format.js";

describe("formats", () => {
  const { TZ } = process.env;
  after(() => (TZ === undefined ? delete process.env.TZ : (process.env.TZ = TZ)));

  for (const [zone, expected] of [
    ["UTC", "2026-01-02T03:04:05Z"],
    ["Asia/Kolkata", "2026-01-02T08:34:05+05:30"],
    ["America/St_Johns", "2026-01-01T23:34:05-03:30"],
  ])
    it(`writes a time in ${zone}`, () => {
      process.env.TZ = zone;
      expect(localTime("2026-01-02T03:04:05.900Z")).to.equal(expected);
    });

  it("writes N/A for a time that has not come", () => {
    expect([NEVER, 0, undefined].map(localTime)).to.eql(["N/A", "N/A", "N/A"]);
  });

  it("writes an age in its two largest units", () => {
    const ages = [0, 59, 200, 3600, 90_061, -5].map((seconds) => relativeTime(1e18 - seconds * 1e9, 1e18));
    expect(ages).to.eql(["0s ago", "59s ago", "3m20s ago", "1h ago", "1d1h ago", "5s from now"]);
  });

  it("writes sizes in binary units", () => {
    expect([0, 1023, 4096, 300 << 20, 1.5 * 2 ** 30].map(byteSize)).to.eql([
      "0 B",
      "1023 B",
      "4.0 KiB",
      "300 MiB",
      "1.5 GiB",
    ]);
  });
});
