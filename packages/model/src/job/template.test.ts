import { seconds } from "@drover/base";
import { expect } from "chai";
import { accepted } from "../schema/index.js";
import { writtenJob } from "../testing/index.js";
import { diffJobs } from "./job-diff.js";
import { parseJob } from "./job.js";

const PLAIN = { DestPath: "local/a", EmbeddedTmpl: "x" };
const parse = (Templates, { task = {}, ...parts } = {}) =>
  parseJob(writtenJob("j", { ...parts, task: { Templates, ...task } }));
const jobWith = (...Templates) => accepted("The job", parse(Templates));
const stored = (template) => jobWith({ ...PLAIN, ...template }).TaskGroups[0].Tasks[0].Templates[0];
const said = (findings) => findings.map(({ description }) => description).join("\n");

describe("a template block", () => {
  it("has Nomad's defaults", () => {
    expect(stored({})).to.eql({
      ...PLAIN,
      SourcePath: "",
      ChangeMode: "restart",
      ChangeSignal: "",
      ChangeScript: null,
      Rolling: null,
      Once: false,
      Splay: seconds(5),
      Perms: "0644",
      Uid: null,
      Gid: null,
      LeftDelim: "{{",
      RightDelim: "}}",
      Envvars: false,
      VaultGrace: 0,
      Wait: null,
      ErrMissingKey: false,
    });
    expect(stored({ ChangeMode: "signal" }).ChangeSignal).to.equal("SIGHUP");
    expect(stored({ ChangeMode: "signal", ChangeSignal: "sigusr1" }).ChangeSignal).to.equal("SIGUSR1");
    expect(stored({ ChangeMode: "script", ChangeScript: { Command: "x" } }).ChangeScript).to.eql({
      Command: "x",
      Args: [],
      Timeout: seconds(5),
      FailOnError: false,
    });
  });

  for (const [template, problem, parts] of [
    [{ EmbeddedTmpl: "" }, "set source or data"],
    [{ SourcePath: "local/b" }, "both source and data"],
    [{ DestPath: "" }, "destination is required"],
    [{ DestPath: "../../a" }, "destination escapes"],
    [{ Perms: "9" }, "perms must be in octal"],
    [{ Perms: "17777" }, "perms must be in octal"],
    [{ ChangeMode: "signal", ChangeSignal: "HUP" }, '"HUP" is not a signal'],
    [{ ChangeMode: "signal", Envvars: true }, "cannot use signals with env var templates"],
    [{ ChangeMode: "script" }, "needs a change_script"],
    [{ ChangeMode: "script", ChangeScript: {} }, "command is required"],
    [{ Wait: { Min: "5s", Max: "1s" } }, "wait min 5s is greater than max 1s"],
    [{ ChangeMode: "signal" }, "cannot reach a task of the ecs driver", { task: { Driver: "ecs" } }],
    [{ Rolling: true, ChangeMode: "noop" }, "rolling needs a change_mode"],
    [{ Rolling: true, Once: true }, "no changes to roll"],
    [{ Rolling: true }, "rolling needs a service or system job", { job: { Type: "batch" } }],
    [{ Rolling: true }, "max_parallel above 0", { group: { Update: { MaxParallel: 0 } } }],
  ])
    it(`is refused with ${JSON.stringify({ ...template, ...parts })}`, () => {
      expect(said(parse([{ ...PLAIN, ...template }], parts).problems)).to.include(problem);
    });

  it("has a destination of its own", () => {
    expect(() => jobWith(PLAIN, { ...PLAIN, DestPath: "/local//a" })).to.throw("the same destination");
  });

  it("earns a warning for what has no effect", () => {
    const idle = { VaultGrace: "5s", ChangeSignal: "SIGHUP", ChangeScript: { Command: "x" } };
    const warnings = said(parse([{ ...PLAIN, ...idle }]).warnings);
    for (const name of ["vault_grace", "change_signal", "change_script"])
      expect(warnings).to.include(`${name} has no effect`);
    expect(parse([PLAIN]).warnings).to.eql([]);
  });

  it("shows in a diff by its destination, and replaces the task", () => {
    const other = { ...PLAIN, DestPath: "local/b" };
    const [task] = diffJobs(jobWith(PLAIN, other), jobWith(PLAIN, { ...other, EmbeddedTmpl: "y" }))
      .TaskGroups[0].Tasks;
    expect(task.Annotations).to.eql(["forces create/destroy update"]);
    expect(task.Objects.map(({ Name, Type }) => [Name, Type])).to.eql([["Template", "Edited"]]);
  });
});
