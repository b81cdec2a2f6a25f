import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hours } from "@drover/base";
import { SimulatedClock } from "@drover/base/testing";
import { expect } from "chai";
import { AuditFile } from "./audit-file.js";

describe("the audit log's file", () => {
  let folder, clock, errors;
  beforeEach(() => {
    folder = mkdtempSync(join(tmpdir(), "drover-audit-"));
    [clock, errors] = [new SimulatedClock(), []];
  });
  afterEach(() => rmSync(folder, { recursive: true, force: true }));

  function open(settings) {
    const log = { error: (fields) => errors.push(fields) };
    const usual = {
      Path: join(folder, "a.log"),
      Mode: "0600",
      RotateBytes: 0,
      RotateDuration: null,
      RotateMaxFiles: 0,
    };
    return new AuditFile({ clock, log }, { ...usual, ...settings });
  }
  const numbersIn = (name) =>
    readFileSync(join(folder, name), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).n);

  it("is for its owner alone, and goes on where it was after a restart", () => {
    for (const n of [1, 2]) {
      const file = open();
      file.write({ n });
      file.close();
    }
    expect([numbersIn("a.log"), statSync(join(folder, "a.log")).mode & 0o777]).to.eql([[1, 2], 0o600]);
  });

  it("keeps the latest records within its bounds, and touches no other file", () => {
    writeFileSync(join(folder, "a.log.keep"), "");
    const file = open({ RotateBytes: 100, RotateMaxFiles: 2 });
    for (let n = 10; n < 34; n++) file.write({ n });
    file.close();
    expect(readdirSync(folder).sort()).to.eql(["a.log", "a.log.10", "a.log.11", "a.log.keep"]);
    expect(["a.log.10", "a.log.11", "a.log"].flatMap(numbersIn)).to.eql([28, 29, 30, 31, 32, 33]);
  });

  it("starts anew by age", async () => {
    const file = open({ RotateDuration: hours(1) });
    file.write({ n: 1 });
    await clock.advance(3_600_000);
    file.write({ n: 2 });
    file.close();
    expect(["a.log.1", "a.log"].map(numbersIn)).to.eql([[1], [2]]);
  });

  it("gives the agent's log a record that it cannot take, and takes the next", () => {
    const file = open({ RotateBytes: 1 });
    file.write({ n: 1 });
    rmSync(folder, { recursive: true });
    file.write({ n: 2 });
    file.write({ n: 3 });
    file.close();
    expect([errors.map(({ record }) => record.n), numbersIn("a.log")]).to.eql([[2], [3]]);
  });

  it("stops an agent that cannot open it", () => {
    writeFileSync(join(folder, "file"), "");
    expect(() => open({ Path: join(folder, "file", "a.log") })).to.throw("Cannot open the audit log");
  });
});
