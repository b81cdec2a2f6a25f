import { hours, minutes, pack, seconds, unpack } from "@drover/base";
import { expect } from "chai";
import { accepted, combinedMeta, parseJob } from "../index.js";
import { writtenJob } from "../testing/index.js";

const jobWith = (parts) => accepted("The job", parseJob(writtenJob("web", parts)));
const groupWith = (parts) => jobWith(parts).TaskGroups[0];
const taskWith = (parts) => groupWith(parts).Tasks[0];

describe("a job with canaries", () => {
  const warningsFor = (other) => {
    const groups = [{ Update: { Canary: 1, AutoPromote: true } }, { Name: "db", Update: other }];
    const TaskGroups = groups.flatMap((group) => writtenJob("web", { group }).TaskGroups);
    const { problems, warnings } = parseJob({ ID: "web", TaskGroups });
    expect(problems).to.eql([]);
    return JSON.stringify(warnings);
  };

  it("earns a warning if only some of the groups that have them promote themselves", () => {
    expect(warningsFor({ Canary: 1 })).to.include("auto_promote must be true for all groups");
    expect(warningsFor({ HealthCheck: "manual" })).to.equal("[]");
  });
});

describe("a job's defaults", () => {
  it("keep a service running, and roll it out", () => {
    const { RestartPolicy, ReschedulePolicy, Update, Migrate } = groupWith({});
    expect(RestartPolicy).to.include({ Attempts: 2, Interval: minutes(30) });
    expect(ReschedulePolicy).to.include({
      Attempts: 0,
      Unlimited: true,
      DelayFunction: "exponential",
      MaxDelay: hours(1),
    });
    expect(Update).to.include({ MaxParallel: 1, MinHealthyTime: seconds(10) });
    expect(Migrate).to.include({ MaxParallel: 1 });
  });

  it("let a batch job give up, with no deployment", () => {
    const { RestartPolicy, ReschedulePolicy, Update, Migrate, Tasks } = groupWith({ job: { Type: "batch" } });
    expect(RestartPolicy)
      .to.include({ Attempts: 3, Interval: hours(24) })
      .and.eql(Tasks[0].RestartPolicy);
    expect(ReschedulePolicy).to.include({ Attempts: 1, Unlimited: false, DelayFunction: "constant" });
    expect([Update, Migrate]).to.eql([null, null]);
  });

  it("fill the gaps of a partial block by the job's type", () => {
    expect(
      groupWith({ job: { Type: "batch" }, group: { RestartPolicy: { Delay: "1s" } } }).RestartPolicy,
    ).to.include({ Delay: seconds(1), Attempts: 3 });
  });

  it("change nothing in a job that is read back and submitted again", () => {
    for (const job of [{ Type: "batch" }, { Update: { MaxParallel: 0 } }]) {
      const stored = jobWith({ job, group: { Count: 0 } });
      expect(
        parseJob({ ...JSON.parse(JSON.stringify(stored)), Version: 4, Status: "running" }).record,
      ).to.eql(stored);
    }
  });
});

describe("inheritance in a job", () => {
  it("goes from job to group, field by field", () => {
    const job = { Update: { MaxParallel: 3, MinHealthyTime: "2s" }, Reschedule: { Delay: "10s" } };
    const { Update, ReschedulePolicy } = groupWith({ job, group: { Update: { MinHealthyTime: "1s" } } });
    expect(Update).to.include({ MaxParallel: 3, MinHealthyTime: seconds(1), HealthyDeadline: minutes(5) });
    expect(ReschedulePolicy).to.include({ Delay: seconds(10), Unlimited: true });
  });

  it("goes from group to task, where zero overrides", () => {
    const group = { RestartPolicy: { Attempts: 5, Delay: "1s" } };
    const { RestartPolicy, Tasks } = groupWith({ group, task: { RestartPolicy: { Attempts: 0 } } });
    expect(Tasks[0].RestartPolicy).to.include({ Attempts: 0, Delay: seconds(1), Interval: minutes(30) });
    expect(RestartPolicy.Attempts).to.equal(5);
  });

  it("gives a task the nearest value of each meta key", () => {
    const job = jobWith({
      job: { Meta: { a: "job", b: "job", c: "job" } },
      group: { Meta: { b: "group", c: "group" } },
      task: { Meta: { c: "" } },
    });
    expect(combinedMeta(job, job.TaskGroups[0], job.TaskGroups[0].Tasks[0])).to.eql({
      a: "job",
      b: "group",
      c: "",
    });
  });

  it("carries a refusal with it", () => {
    expect(() => jobWith({ job: { Update: { AutoPromote: true } } })).to.throw(
      'group "app" > update: auto_promote requires a canary count',
    );
    expect(() => jobWith({ job: { Type: "batch", Update: { MaxParallel: 2 } } })).to.throw(
      "does not allow update block",
    );
  });
});

describe("zero in a job", () => {
  it("is a value for count, max_parallel and shutdown_delay", () => {
    const zero = groupWith({ group: { Count: 0, Update: { MaxParallel: 0 }, ShutdownDelay: 0 } });
    const unset = groupWith({ group: { Count: null } });
    expect([zero.Count, zero.Update.MaxParallel, zero.ShutdownDelay]).to.eql([0, 0, 0]);
    expect([unset.Count, unset.Update.MaxParallel, unset.ShutdownDelay]).to.eql([1, 1, null]);
  });

  it("is unset for kill_timeout and datacenters", () => {
    expect(taskWith({ task: { KillTimeout: 0 } }).KillTimeout).to.equal(seconds(5));
    expect(jobWith({ job: { Datacenters: [] } }).Datacenters).to.eql(["*"]);
  });

  it("is refused for cpu", () => {
    expect(() => jobWith({ task: { Resources: { CPU: 0 } } })).to.throw("cpu must be at least 1, not 0.");
  });

  it("is no block at all when every field of update is zero, as Nomad prints a batch job", () => {
    const Update = {
      Stagger: 0,
      MaxParallel: 0,
      HealthCheck: "",
      MinHealthyTime: 0,
      HealthyDeadline: 0,
      ProgressDeadline: 0,
      Canary: 0,
      AutoRevert: false,
      AutoPromote: false,
    };
    expect(groupWith({ job: { Type: "batch", Update } }).Update).to.equal(null);
  });
});

describe("users' keys in meta and env", () => {
  it("survive parsing, merging and packing, whatever they are named", () => {
    const text = '{"__proto__":"a","toJSON":"b","constructor":"c"}';
    const stored = unpack(
      pack(jobWith({ job: { Meta: JSON.parse(text) }, task: { Env: JSON.parse(text) } })),
    );
    const [group] = stored.TaskGroups;
    const maps = [stored.Meta, group.Tasks[0].Env, combinedMeta(stored, group, group.Tasks[0])];
    expect(maps.map((map) => JSON.stringify(map))).to.eql([text, text, text]);
  });
});

describe("a job past the limits", () => {
  const problemsOf = (job) => parseJob(job).problems.map(({ message }) => message);

  it("is read no further than its first twenty mistakes", () => {
    const keys = Object.fromEntries(Array.from({ length: 1000 }, (_, i) => [`key${i}`, 1]));
    expect(problemsOf(keys)).to.have.length(20);
    expect(problemsOf({ Datacenters: Array.from({ length: 1000 }, () => ({})) })).to.have.length(20);
  });

  it("is refused once for having too many blocks", () => {
    const Constraints = Array.from({ length: 20_000 }, () => ({}));
    expect(problemsOf({ ID: "a", Constraints })).to.eql(["There can be at most 10000 blocks in all."]);
  });

  it("is refused for a task's name that no file could have", () => {
    expect(() => jobWith({ task: { Name: "é".repeat(101) } })).to.throw("at most 200 bytes");
  });
});
