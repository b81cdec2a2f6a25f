import { Job, parseJob, spellOut } from "@drover/model";
import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { jobFileOf, jobText } from "./testing/index.js";

const job = writtenJob("web", { group: { Count: 2 }, task: { Env: { A: "${var.a}" } } });
const read = (json, input) => jobFileOf(JSON.stringify(json, null, 1), { name: "web.json", ...input });

describe("a job in JSON", () => {
  const clean = JSON.stringify({ Job: job }, null, 1);
  for (const [how, bytes] of Object.entries({
    wrapped: Buffer.from(clean),
    bare: Buffer.from(JSON.stringify(job)),
    "with keys in lower case and numbers in quotes": Buffer.from(
      clean.replace('"Job"', '"job"').replace('"Count": 2', '"count": "2"'),
    ),
    "in UTF-16 with CRLF": Buffer.from(`\uFEFF${clean.replaceAll("\n", "\r\n")}`, "utf16le"),
    "with a comment and a trailing comma": Buffer.from(`// Ours.\n${clean.slice(0, -1)},}`),
  })) {
    it(`is read ${how}`, () => {
      const file = jobFileOf("", { bytes });
      expect([file.job, file.submission.Format, file.check().warnings]).to.eql([job, "json", []]);
    });
  }

  it("is the same job as the HCL that it was printed from", () => {
    const written = jobFileOf(jobText({ job: "update { max_parallel = 0 }", group: "count = 0" })).job;
    expect(parseJob(read({ Job: spellOut(Job, written) }).job).record)
      .to.eql(parseJob(written).record)
      .and.include({ ID: "web" });
  });

  it("is printed with the values that Nomad gives to fields that HCL cannot set", () => {
    const written = jobFileOf(jobText({ job: 'periodic { crons = ["@daily"] }' })).job;
    const { Dispatched, Periodic } = spellOut(Job, written);
    expect([Dispatched, Periodic.SpecType]).to.eql([false, "cron"]);
  });

  it("has its mistakes shown at their lines", () => {
    expect(() => read({ Job: { ID: "web", Priorty: 1 } })).to.throw(
      'web.json:4:3: There is no field "Priorty". Did you mean "Priority"?',
    );
    expect(() => read({ Multiregion: { Regions: [{ Name: "east" }] }, ...job }).check()).to.throw(
      "web.json:2:2: multiregion is not supported",
    );
    expect(() => read([job], { json: true })).to.throw("web.json:1:1: job must be an object.");
    expect(() => jobFileOf(jobText(), { json: true })).to.throw("web.hcl:1:1: Expected a JSON value");
  });

  it("warns of what is not read", () => {
    expect(
      read({ EnforceIndex: true, Job: job }, { variables: { flags: { a: "1" } } }).check().warnings,
    ).to.eql([
      "A job in JSON has no variables, so -var and -var-file have no effect.",
      'web.json:2:2: Only "Job" is read from this file.',
    ]);
  });
});
