import { expect } from "chai";
import { jobFileOf, jobText } from "../testing/index.js";

const file = (name, text) => ({ name, bytes: Buffer.from(text) });
const read = (head, expression, variables) =>
  jobFileOf(`${head}\n${jobText({ job: `meta { value = jsonencode(${expression}) }` })}`, { variables });
const valueOf = (...args) => JSON.parse(read(...args).job.Meta.value);

describe("a job's variables", () => {
  const five = `variables {\n${["a", "b", "c", "d", "e"].map((name) => `${name} = "default"`).join("\n")}\n}`;
  const sources = {
    env: { NOMAD_VAR_b: "env", NOMAD_VAR_c: "env", NOMAD_VAR_other: "unused", a: "unprefixed" },
    files: [file("1.hcl", 'c = "hcl"\nd = "hcl"'), file("2.json", '{"d": "json", "e": "json"}')],
    flags: { e: "flag" },
  };
  const settled = { a: "default", b: "env", c: "hcl", d: "json", e: "flag" };

  it("take the default, the environment, each file, then flags", () => {
    expect(valueOf(five, "var", sources)).to.eql(settled);
  });

  it("get the same values again from the submission alone", () => {
    const { VariableFlags, Variables } = read(five, "var", sources).submission;
    expect(valueOf(five, "var", { flags: VariableFlags, files: [file("stored", Variables)] })).to.eql(
      settled,
    );
  });

  it("read a flag by the variable's type", () => {
    const head = 'variable "s" {}\nvariable "n" { default = 1 }\nvariable "l" { type = list(string) }';
    expect(valueOf(head, "var", { flags: { s: '["${x}"]', n: "2", l: "[3]" } })).to.eql({
      s: '["${x}"]',
      n: 2,
      l: ["3"],
    });
  });

  it("come from a file whose lines end in CR, after a comment", () => {
    expect(valueOf(five, "var.a", { files: [file("v.hcl", '# Ours.\ra = "set"\r')] })).to.equal("set");
  });

  const count =
    'variable "count" {\n type = number\n validation {\n condition = var.count > 0\n error_message = "Too few."\n}\n}';
  for (const [variables, message] of [
    [{}, 'web.hcl:1:1: Variable "count" has no value.'],
    [{ flags: { count: "many" } }, "-var count:1:1: Expected a number"],
    [{ env: { NOMAD_VAR_count: "0" } }, 'NOMAD_VAR_count:1:1: Variable "count" is invalid: Too few.'],
    [{ files: [file("v.hcl", "count = 1\ncuont = 2")] }, 'v.hcl:2:1: The job declares no variable "cuont".'],
    [{ files: [file("v.hcl", 'variable "count" {}')] }, "v.hcl:1:1: A variable file holds no blocks"],
  ] as const) {
    it(`are refused with: ${message}`, () => {
      expect(() => read(count, "1", variables)).to.throw(message);
    });
  }

  it("may be set without being declared when not strict, with a warning", () => {
    expect(read("", "1", { flags: { x: "1" }, strict: false }).check().warnings).to.eql([
      '-var x:1:1: The job declares no variable "x".',
    ]);
  });

  it("are not left for run time when misspelt", () => {
    expect(() => read(count, '"${var.cuont}"', { flags: { count: "1" } })).to.throw('Did you mean "count"?');
  });
});

describe("a job's locals", () => {
  it("may use variables and each other, in any order", () => {
    expect(
      valueOf("locals { a = local.b + 1 }\nlocals { b = var.n * 2 }\nvariables { n = 3 }", "local.a"),
    ).to.equal(7);
  });

  it("may form a chain longer than the stack is deep", () => {
    const chain = Array.from({ length: 20_000 }, (_, i) => `l${i} = local.l${i + 1} + 1`).join("\n");
    expect(valueOf(`locals {\n${chain}\nl20000 = 0\n}`, "local.l0")).to.equal(20_000);
  });

  it("may not form a circle, or be defined twice", () => {
    expect(() => read("locals {\na = local.b\nb = local.a\n}", "1")).to.throw("use each other in a circle");
    expect(() => read("locals { a = 1 }\nlocals { a = 2 }", "1")).to.throw(
      '2:10: Local "a" is already defined.',
    );
  });
});
