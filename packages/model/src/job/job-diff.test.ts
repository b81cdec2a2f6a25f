import { expect } from "chai";
import { diffJobs, isSameSpec, Job, replacesTasks } from "../index.js";
import { sampleJob } from "../testing/index.js";

const base = sampleJob("web");
const changed = (parts) => sampleJob("web", parts);
const changes = ({ Fields }) =>
  Fields.filter(({ Type }) => Type !== "None").map(({ Type, Name, Old, New }) => [Type, Name, Old, New]);

describe("the diff of two jobs", () => {
  it("is empty when defaults are spelled out, or only the server's fields differ", () => {
    const same = { ...changed({ job: { Priority: 50 }, group: { Count: 1 } }), Version: 3, Status: "dead" };
    expect(diffJobs(base, same).Type).to.equal("None");
    expect(isSameSpec(Job, base, same)).to.equal(true);
    expect(isSameSpec(Job, base, changed({ group: { Count: 0 } }))).to.equal(false);
  });

  it("shows all of a new job as added", () => {
    const { Type, TaskGroups } = diffJobs(null, base, { app: { Place: 1, Stop: 0 } });
    expect([Type, TaskGroups[0].Type, TaskGroups[0].Updates]).to.eql(["Added", "Added", { create: 1 }]);
    expect(TaskGroups[0].Tasks[0].Annotations).to.eql(["forces create"]);
  });

  it("tells a count of zero from none, and says what it forces", () => {
    expect(diffJobs(base, changed({ group: { Count: 0, ShutdownDelay: 0 } })).TaskGroups[0].Fields).to.eql([
      { Type: "Edited", Name: "Count", Old: "1", New: "0", Annotations: ["forces destroy"] },
      { Type: "Added", Name: "ShutdownDelay", Old: "", New: "0", Annotations: [] },
    ]);
  });

  it("names each changed key of env and config", () => {
    const Env = JSON.parse('{"__proto__": "x", "toJSON": ""}');
    const [task] = diffJobs(base, changed({ task: { Env, Config: { command: "sleep", args: ["5"] } } }))
      .TaskGroups[0].Tasks;
    expect(changes(task)).to.eql([
      ["Added", "Env[__proto__]", "", "x"],
      ["Added", "Env[toJSON]", "", ""],
    ]);
    expect(task.Objects.map(changes)).to.eql([[["Edited", "args[0]", "600", "5"]]]);
    expect(task.Annotations).to.eql(["forces create/destroy update"]);
  });

  it("ignores the order of constraints", () => {
    const Constraints = [
      { LTarget: "${a}", RTarget: "1" },
      { LTarget: "${b}", RTarget: "2" },
    ];
    const [before, after] = [Constraints, Constraints.toReversed()].map((list) =>
      changed({ job: { Constraints: list } }),
    );
    expect(diffJobs(before, after).Type).to.equal("None");
  });
});

describe("a change to a job", () => {
  const replacing = {
    "the command": { task: { Config: { command: "true" } } },
    "an env key named __proto__": { task: { Env: JSON.parse('{"__proto__": "x"}') } },
    "the job's meta": { job: { Meta: { a: "1" } } },
    memory: { task: { Resources: { MemoryMB: 64 } } },
    "the task's name": { task: { Name: "other" } },
    "a port": { group: { Networks: [{ DynamicPorts: [{ Label: "http" }] }] } },
    "turning logs off": { task: { LogConfig: { Disabled: true } } },
  };
  const inPlace = {
    count: { group: { Count: 5 } },
    priority: { job: { Priority: 70 } },
    "the restart policy": { group: { RestartPolicy: { Attempts: 1 } } },
    "the number of log files": { task: { LogConfig: { MaxFiles: 2 } } },
    kill_timeout: { task: { KillTimeout: "9s" } },
    "the order of config keys": { task: { Config: { args: ["600"], command: "sleep" } } },
  };
  for (const [replaces, cases] of [
    [true, replacing],
    [false, inPlace],
  ]) {
    for (const [what, parts] of Object.entries(cases)) {
      it(`${replaces ? "replaces" : "keeps"} running tasks if it is ${what}`, () => {
        expect(replacesTasks(base, changed(parts), "app")).to.equal(replaces);
      });
    }
  }

  it("keeps a task whose own meta hides the change", () => {
    const [before, after] = ["1", "2"].map((a) =>
      changed({ job: { Meta: { a } }, task: { Meta: { a: "own" } } }),
    );
    expect(replacesTasks(before, after, "app")).to.equal(false);
  });
});
