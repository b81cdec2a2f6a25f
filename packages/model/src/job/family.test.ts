import { spellOut } from "../schema/index.js";
import { expect } from "chai";
import { writtenJob } from "../testing/index.js";
import { Job, parseJob } from "./job.js";

const problems = (job, task) =>
  parseJob(writtenJob("job", { job: { Type: "batch", ...job }, task })).problems.map(
    ({ message }) => message,
  );

describe("the blocks that make a job a parent", () => {
  it("are for batch and sysbatch jobs only, alone or together", () => {
    const both = { Periodic: { Specs: ["@daily"] }, ParameterizedJob: {} };
    for (const Type of ["batch", "sysbatch"]) expect(problems({ Type, ...both })).to.eql([]);
    for (const Type of ["service", "system"]) {
      expect(problems({ Type, ...both })).to.eql([
        'Periodic can only be used with "batch" or "sysbatch" scheduler.',
        'Parameterized job can only be used with "batch" or "sysbatch" scheduler.',
      ]);
    }
  });

  it("need one schedule, unless it is switched off, and meta keys of one kind", () => {
    expect(problems({ Periodic: {} })).to.eql(["Must specify a spec: set crons."]);
    expect(problems({ Periodic: { Spec: "@daily", Specs: ["@daily"] } })).to.eql([
      "Only cron or crons may be used.",
    ]);
    expect(problems({ Periodic: { Enabled: false } })).to.eql([]);
    expect(problems({ ParameterizedJob: { MetaRequired: ["a"], MetaOptional: ["a"] } })[0]).to.include(
      "disjoint",
    );
  });

  it("keep a payload within the task's local folder", () => {
    const isAccepted = (File) => problems({}, { DispatchPayload: { File } }).length === 0;
    expect(["in", "a/../b/in", "/etc/in", "../local/in"].filter((file) => !isAccepted(file))).to.eql([]);
    expect(
      ["../in", "a/../../secrets/in", "../../../in", ".", "a/", "a\0", "a".repeat(256)].filter(isAccepted),
    ).to.eql([]);
  });
});

describe("a job that is spelled out", () => {
  it("names a field of a later feature level only if it is set", () => {
    const keysOf = (ParameterizedJob) => Object.keys(spellOut(Job, { ParameterizedJob }).ParameterizedJob);
    expect(keysOf({})).to.not.include("MaxConcurrent");
    expect(keysOf({ MaxConcurrent: 2 })).to.include("MaxConcurrent");
  });
});
