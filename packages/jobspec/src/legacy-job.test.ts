import { expect } from "chai";
import { jobFileOf, jobText } from "./testing/index.js";

const taskOf = (file) => file.job.TaskGroups[0].Tasks[0];

describe("a job file in HCL1", () => {
  it("is known by a quoted key, and reads true as 1", () => {
    const file = jobFileOf(jobText({ task: 'env { "DEBUG" = true }' }));
    expect(taskOf(file).Env).to.eql({ DEBUG: "1" });
    expect(file.submission.Format).to.equal("hcl1");
    expect(file.check().warnings).to.have.length(1);
    expect(file.check().warnings[0]).to.match(/^web.hcl:6:13: The file was read as HCL1/);
  });

  it("adds up lists and maps that are repeated, and takes the last of any other attribute", () => {
    const job =
      'datacenters = ["a"] datacenters = "b" priority = 1 priority = "2" meta { x = 1 } meta = { y = 2 }';
    expect(jobFileOf(jobText({ job })).job).to.deep.include({
      Datacenters: ["a", "b"],
      Priority: 2,
      Meta: { x: "1", y: "2" },
    });
  });

  it("is known by its braces, which matters only where the two languages differ", () => {
    const job = 'update { stagger = "1s"\n}';
    const task = 'template {\ndestination = "a"\ndata = <<EOF\n  text\n  EOF\n}';
    expect(taskOf(jobFileOf(jobText({ job, task }))).Templates[0].EmbeddedTmpl).to.equal("  text\n  ");
    expect(taskOf(jobFileOf(jobText({ task }))).Templates[0].EmbeddedTmpl).to.equal("  text\n");
    expect(jobFileOf(jobText({ job })).check().warnings).to.eql([]);
  });

  it("is not known by a brace alone where HCL2's escapes are used, nor hidden by a heredoc's text", () => {
    const escaped = jobFileOf(jobText({ task: 'env {\nA = "$${HOME}" }' }));
    expect(taskOf(escaped).Env).to.eql({ A: "${HOME}" });
    const task = 'env { "a.b" = 1 }\ntemplate {\ndestination = "a"\ndata = <<EOF\nvariable "x" {}\nEOF\n}';
    expect(jobFileOf(jobText({ task })).warnings[0]).to.include('true becomes "1"');
  });

  it("can have a task with no group, labels in a driver's config, and a shell's ${...}", () => {
    const file = jobFileOf(
      'job "a" { task "t" { driver = "x" config { args = ["${A:-"b"}"] p "q" { r = 1 } } } }',
    );
    expect(file.job.TaskGroups[0].Name).to.equal("t");
    expect(taskOf(file).Config).to.eql({ args: ['${A:-"b"}'], p: [{ q: [{ r: 1 }] }] });
  });

  it("has its own mistakes named", () => {
    expect(() => jobFileOf(jobText({ group: '"cuont" = 1' }))).to.throw('Did you mean "count"?');
    const twice = 'meta { "a" = 1 }\nresources {}\nresources {}';
    expect(() => jobFileOf(jobText({ task: twice }))).to.throw("only one resources");
  });

  for (const text of ["${var.typo}", '${uper("a")}', "${local.x}", "%{ if true }"])
    it(`is not what a file with ${text} is taken for`, () => {
      expect(() => jobFileOf(jobText({ job: `name = "${text}"` }))).to.throw(/^web.hcl:2:/);
    });

  it("can be asked for", () => {
    const file = jobFileOf(jobText({ task: "env { A = false }" }), { hcl1: true });
    expect(taskOf(file).Env).to.eql({ A: "0" });
  });
});
