import { parseJob } from "@drover/model";
import { expect } from "chai";
import { jobFileOf, jobText } from "./testing/index.js";

const OUTER = 'vault {\npolicies = ["outer"]\nenv = false\n}';
const blockOf = (parts) => parseJob(jobFileOf(jobText(parts)).job).record.TaskGroups[0].Tasks[0].Vault;

describe("a task's vault block", () => {
  it("is the nearest one, whole", () => {
    const inner = 'vault { role = "inner" }';
    expect(blockOf({})).to.equal(null);
    for (const parts of [{ job: OUTER }, { group: OUTER }])
      expect(blockOf(parts)).to.deep.include({
        Policies: ["outer"],
        Env: false,
        ChangeMode: "restart",
        ChangeSignal: "SIGHUP",
      });
    for (const parts of [
      { job: OUTER, group: inner },
      { group: OUTER, task: inner },
    ])
      expect(blockOf(parts)).to.deep.include({ Policies: [], Env: true, Role: "inner" });
  });

  it("is refused where it was written", () => {
    expect(() => jobFileOf(jobText({ job: 'vault { policies = ["Root "] }' })).check()).to.throw(
      'web.hcl:2:11: Can not specify "root" policy',
    );
    expect(() => jobFileOf(jobText({ group: 'vault { cluster = "far" }' })).check()).to.throw(
      "web.hcl:4:13: cluster other than",
    );
  });

  it("is not dropped in silence from a job or a group in JSON", () => {
    const { problems } = parseJob({ ...jobFileOf(jobText()).job, Vault: { Policies: ["a"] } });
    expect(problems.map(({ message }) => message).join()).to.include("In JSON, set it in each task.");
  });
});

describe("a task's secret blocks", () => {
  it("are the nearest of each name", () => {
    const secret = (name, path) => `secret "${name}" {\nprovider = "nomad"\npath = "${path}"\n}\n`;
    const parts = {
      job: secret("a", "job") + secret("b", "job") + secret("c", "job"),
      group: secret("a", "group") + secret("b", "group"),
      task: secret("a", "task"),
    };
    const { Secrets } = parseJob(jobFileOf(jobText(parts)).job).record.TaskGroups[0].Tasks[0];
    expect(Secrets.map(({ Name, Path }) => `${Name} ${Path}`)).to.eql(["a task", "b group", "c job"]);
  });
});
