import { expect } from "chai";
import * as fc from "fast-check";
import {
  formatDuration,
  fromTimestamp,
  nanos,
  NEVER,
  parseDuration,
  toTimestamp,
  unixNanos,
} from "./time.js";

describe("durations", () => {
  const readable = {
    "0": 0,
    "-0": 0,
    "7ns": 7,
    "2us": 2e3,
    "2µs": 2e3,
    "2μs": 2e3,
    "250ms": 250e6,
    "1.5s": 1.5e9,
    ".5s": 0.5e9,
    "5.s": 5e9,
    "+3m": 180e9,
    "-3m": -180e9,
    "1h30m": 5400e9,
    "30m1h": 5400e9,
    "2562047h": 2562047 * 3600e9,
  };
  it("are read in Go's notation", () => {
    for (const [text, value] of Object.entries(readable)) expect(parseDuration(text), text).to.eql(value);
  });

  it("need a known unit on every number, and must fit 64 bits", () => {
    const unreadable = [
      "",
      "-",
      "5",
      "s",
      ".s",
      "1d",
      "1S",
      "1 s",
      " 1s",
      "1s ",
      "1h30",
      "--1s",
      "1h-3m",
      "1e3s",
    ];
    for (const text of [...unreadable, "1.2.3s", "2562048h", `${"9".repeat(400)}s`])
      expect(parseDuration(text), text).to.equal(undefined);
  });

  it("are written as Go writes them", () => {
    const values = [0, 999, 1500, 250e6, 1e9, 10e9, 61.5e9, 3600e9, 90_000e9, -90e9];
    expect(values.map((value) => formatDuration(nanos(value))).join(" ")).to.equal(
      "0s 999ns 1.5µs 250ms 1s 10s 1m1.5s 1h0m0s 25h0m0s -1m30s",
    );
  });

  it("are read back as they were written", () => {
    const roundTrips = (value) => parseDuration(formatDuration(value)) === value;
    fc.assert(fc.property(fc.integer({ min: -1e15, max: 1e15 }), roundTrips), { seed: 1 });
    for (const value of [60e9 + 1, 3600e9 + 1, 3600e9 + 999])
      expect(roundTrips(value), `${value}`).to.equal(true);
  });
});

describe("timestamps", () => {
  it("keep an instant to the millisecond", () => {
    const instant = unixNanos(Date.UTC(2030, 0, 2, 3, 4, 5, 678) * 1e6);
    expect(toTimestamp(instant)).to.equal("2030-01-02T03:04:05.678Z");
    expect(fromTimestamp(toTimestamp(instant))).to.equal(instant);
  });

  it("spell zero as the year 1", () => {
    expect(toTimestamp(unixNanos(0))).to.equal("0001-01-01T00:00:00Z");
    expect(fromTimestamp(NEVER)).to.equal(0);
  });
});
