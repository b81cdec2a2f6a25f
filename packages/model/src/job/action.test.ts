import { expect } from "chai";
import { accepted } from "../schema/index.js";
import { writtenJob } from "../testing/index.js";
import { diffJobs } from "./job-diff.js";
import { parseJob } from "./job.js";

describe("an action", () => {
  const jobWith = (...Actions) => accepted("The job", parseJob(writtenJob("j", { task: { Actions } })));

  it("needs a command, and a short name of its own with no spaces", () => {
    const action = { Name: "flush_all-1", Command: "x" };
    expect(jobWith(action).TaskGroups[0].Tasks[0].Actions).to.eql([{ ...action, Args: [] }]);
    expect(() => jobWith({ Name: "a" })).to.throw("command is required");
    expect(() => jobWith(action, action)).to.throw("more than one action");
    for (const Name of ["a b", "a\0", "a".repeat(129)])
      expect(() => jobWith({ ...action, Name })).to.throw("An action's name");
  });

  it("shows in a diff under Nomad's name", () => {
    const diff = diffJobs(jobWith(), jobWith({ Name: "a", Command: "x" }));
    expect(diff.TaskGroups[0].Tasks[0].Objects[0]).to.include({ Name: "Action", Type: "Added" });
  });
});
