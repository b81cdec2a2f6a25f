import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { filesIn } from "./index.js";
import { jobFileOf, jobText } from "./testing/index.js";

const jobWith = (parts, input) => jobFileOf(jobText(parts), input).job;
const groupWith = (parts, input) => jobWith(parts, input).TaskGroups[0];
const taskWith = (parts, input) => groupWith(parts, input).Tasks[0];
const check = (parts) => jobFileOf(jobText(parts)).check();

describe("a job in HCL", () => {
  it("becomes the record as written, with no defaults", () => {
    const text = jobText({
      job: 'type = "batch"',
      group: 'count = "0"',
      task: 'kill_timeout = "1m30s"\nuser = null',
    });
    const { job, submission } = jobFileOf(text);
    const task = { Name: "main", KillTimeout: 90e9, Driver: "raw_exec", Config: { command: "true" } };
    expect(job).to.eql({
      ID: "web",
      Name: "web",
      Type: "batch",
      TaskGroups: [{ Name: "app", Count: 0, Tasks: [task] }],
    });
    expect(submission).to.include({ Source: text, Format: "hcl2" });
  });

  it("takes its name from its label even when id is set, and gives a bare task a group", () => {
    expect(jobFileOf('job "a" {\n id = "b"\n task "t" {}\n}').job).to.eql({
      ID: "b",
      Name: "a",
      TaskGroups: [{ Name: "t", Tasks: [{ Name: "t" }] }],
    });
  });

  it("sorts ports into static and dynamic", () => {
    expect(groupWith({ group: 'network {\n port "a" {}\n port "b" { static = 80 }\n}' }).Networks).to.eql([
      { DynamicPorts: [{ Label: "a" }], ReservedPorts: [{ Label: "b", Value: 80 }] },
    ]);
  });

  it("spells out the shorthands of constraints", () => {
    const job =
      'constraint {\n attribute = "${attr.a}"\n regexp = "x+"\n}\nconstraint { distinct_hosts = true }\nconstraint { value = 1 }';
    expect(jobWith({ job }).Constraints).to.eql([
      { LTarget: "${attr.a}", Operand: "regexp", RTarget: "x+" },
      { Operand: "distinct_hosts", RTarget: "true" },
      { Operand: "=", RTarget: "1" },
    ]);
  });

  it("leaves run-time names in strings and heredocs", () => {
    const task =
      'env {\n A = "${upper("a")}:${NOMAD_PORT_http}"\n B = <<-EOF\n  ${meta.rack}\n   $${HOME}\n  EOF\n}';
    expect(taskWith({ task }).Env).to.eql({ A: "A:${NOMAD_PORT_http}", B: "${meta.rack}\n ${HOME}\n" });
  });

  it("keeps any key of env and meta, as a block or as a map", () => {
    const { Env, Meta } = taskWith({
      task: 'env {\n __proto__ = 1\n toJSON = true\n}\nmeta = { "__proto__" = "a", "b.c" = "" }',
    });
    expect(JSON.stringify([Env, Meta])).to.equal(
      '[{"__proto__":"1","toJSON":"true"},{"__proto__":"a","b.c":""}]',
    );
  });

  it("gives a driver its blocks and maps as lists of maps, at any depth", () => {
    const { job } = jobFileOf(
      'job "a" {\n task "t" {\n config {\n m = { k = 1 }\n b "x" { m = { k = 2 } }\n}\n}\n}',
    );
    expect(job.TaskGroups[0].Tasks[0].Config).to.eql({ m: [{ k: 1 }], b: [{ x: [{ m: [{ k: 2 }] }] }] });
  });

  it("expands dynamic blocks in place", () => {
    const ports =
      'dynamic "port" {\n for_each = { b = 81, c = 82 }\n labels = [port.key]\n content { to = port.value }\n}';
    expect(
      groupWith({ group: `network {\n port "a" {}\n${ports}\n port "d" {}\n}` }).Networks[0].DynamicPorts,
    ).to.eql([{ Label: "a" }, { Label: "b", To: 81 }, { Label: "c", To: 82 }, { Label: "d" }]);
  });

  it("reads other files only when it is given a folder", () => {
    const folder = mkdtempSync(join(tmpdir(), "drover-jobspec-"));
    try {
      writeFileSync(join(folder, "user.txt"), "www");
      expect(taskWith({ task: 'user = file("user.txt")' }, { files: filesIn(folder) }).User).to.equal("www");
      expect(() => taskWith({ task: `user = file("${folder}/user.txt")` })).to.throw(
        "filesystem are turned off here",
      );
    } finally {
      rmSync(folder, { recursive: true });
    }
  });
});

describe("mistakes in an HCL job", () => {
  it("come all at once, each with its line and a suggestion", () => {
    expect(() => check({ group: "cuont = 2", task: "kill_timeout = true" })).to.throw(
      [
        'web.hcl:4:5: There is no "cuont" in group.',
        "  4 |     cuont = 2",
        "    |     ^^^^^",
        'Did you mean "count"?',
        "",
        'web.hcl:6:22: Expected a duration such as "30s" or "1h30m"',
      ].join("\n"),
    );
  });

  for (const [parts, message] of [
    [{ task: "resources = { cpu = 1 + 1 }" }, "6:7: resources is a block: write resources { ... }."],
    [{ group: "count {}" }, "4:5: count is an attribute"],
    [{ task: "logs {}\nlogs {}" }, "7:1: There can be only one logs here."],
    [{ group: "task {}" }, "4:5: task takes one name"],
    [{ task: "resources { memory = 1 }" }, "6:19: memory must be at least 10, not 1."],
    [{ job: 'type = "servcie"' }, '2:3: type must be one of "service"'],
    [{ group: 'task "main" { driver = "other" }' }, '5:5: There is more than one task named "main".'],
    [
      { group: 'task "t" {\ndriver = "raw_exec"\nconfig {\ncomand = "x"\n}\n}' },
      '7:1: In config: There is no field "comand". Did you mean "command"?',
    ],
    [{ task: "schedule {}" }, "6:7: schedule is not supported by this version of drover."],
    [{ task: 'scaling "cpu" {}' }, "6:7: scaling is not supported"],
    [{ task: "resources {\nnuma {}\n}" }, "7:1: numa is not supported"],
    [
      { group: 'task "t" {\ndriver = "x"\nconfig {\nb {\ndynamic "a" { for_each = [] }\n}\n}\n}' },
      "6:1: dynamic is not expanded in a block of free form",
    ],
    [
      { group: 'scaling {\nmax = 2\npolicy {\ndynamic "check" { for_each = [] }\n}\n}' },
      "6:1: dynamic is not expanded in a block of free form",
    ],
    [{ job: "multiregion {}" }, "2:3: multiregion is not supported"],
    [
      { job: "update { auto_promote = true }" },
      "2:12: auto_promote requires a canary count greater than zero",
    ],
    [{ group: 'network { mode = "brige" }' }, '4:15: mode must be "host", "bridge", "none" or "cni/NAME"'],
    [{ group: 'volume "a" { type = "host" }' }, "4:5: source is required."],
    [{ group: 'volume "a" {}\nvolume "a" {}' }, '5:1: There is more than one volume named "a".'],
  ] as const) {
    it(`point at ${JSON.stringify(Object.values(parts)[0])}`, () => {
      expect(() => check(parts)).to.throw(`web.hcl:${message}`);
    });
  }

  it("are listed together, be they of names or of ranges", () => {
    const parts = { job: "priority = 500", group: "cuont = 2", task: 'kill_timeout = "soon"' };
    expect(() => check(parts)).to.throw(
      /:2:3: priority must be[^]*:4:5: There is no "cuont"[^]*:6:22: Expected a duration/,
    );
  });

  it("include a file with no job, two jobs, or a stray block", () => {
    expect(() => jobFileOf("")).to.throw("web.hcl:1:1: This file has no job.");
    expect(() => jobFileOf('job "a" {}\njob "b" {}')).to.throw("2:1: A file can hold only one job.");
    expect(() => jobFileOf('local {}\njob "a" {}')).to.throw('Did you mean "locals"?');
  });

  it("are only warnings where a setting has no effect", () => {
    expect(check({ group: "network { mbits = 10 }" }).warnings).to.eql([
      "web.hcl:4:15: mbits has no effect in drover.",
    ]);
  });
});
