import { HclError } from "@drover/hcl";
import { expect } from "chai";
import * as fc from "fast-check";
import { formatFile } from "./format.js";
import { jobFileOf, jobText } from "./testing/index.js";

const WHOLE = `variable "n" { default = 2 }\n${jobText({
  job: 'meta = { for k, v in { a = [1, -2] } : k => "${v[0] * var.n}" } # note',
  group: 'dynamic "service" {\nfor_each = ["a"]\ncontent { name = upper(service.value) }\n}',
  task: 'template {\ndestination = "a"\ndata = <<-EOF\n  %{ if true }x%{ endif }\n  EOF\n}',
})}`;
const LEGACY = jobText({ job: '"meta" { "a" = true, b = "${x["y"]}" }', task: "env = { A = <<E\n x\n E\n}" });

const harm = fc.tuple(
  fc.nat(),
  fc.nat(6),
  fc.constantFrom(
    "",
    '"',
    "{",
    "}",
    "[",
    "\n",
    "${",
    "\\",
    "=",
    "<<E\n",
    "/*",
    "-",
    ".",
    "é",
    "\0",
    " 1e999",
    "task ",
  ),
);
const damaged = (text) =>
  fc
    .array(harm, { minLength: 1, maxLength: 3 })
    .map((harms) =>
      harms.reduce(
        (so, [at, count, put]) => so.slice(0, at % so.length) + put + so.slice((at % so.length) + count),
        text,
      ),
    );
const laidOut = (text) => formatFile({ name: "web.hcl", bytes: Buffer.from(text) }).text;

function outcomeOf(work) {
  try {
    return work();
  } catch (error) {
    expect(error).to.be.instanceOf(HclError);
    return undefined;
  }
}

describe("a damaged job file", () => {
  for (const [language, text] of Object.entries({ HCL2: WHOLE, HCL1: LEGACY }))
    it(`in ${language} gives a job, or mistakes with their places`, () => {
      const isTaken = new Set();
      const reads = (one) => void isTaken.add(outcomeOf(() => jobFileOf(one).check()) !== undefined);
      fc.assert(fc.property(damaged(text), reads), { seed: 1, numRuns: 1500 });
      expect(isTaken).to.have.keys(true, false);
    });

  it("means the same once it is laid out, and is laid out only once", () => {
    const holds = (text) => {
      const neat = outcomeOf(() => laidOut(text));
      if (neat === undefined) return;
      expect(laidOut(neat)).to.equal(neat);
      expect(outcomeOf(() => jobFileOf(neat).job)).to.eql(outcomeOf(() => jobFileOf(text).job));
    };
    fc.assert(fc.property(damaged(WHOLE), holds), { seed: 1, numRuns: 1000 });
  });
});

describe("laying a file out", () => {
  it("indents, lines up values and comments, and leaves strings and line ends alone", () => {
    const messy = [
      'job "a"{',
      "x=f( -1,a [0] )#one",
      'longer="${ a }" #two',
      "",
      "list=[",
      "{a=!b},",
      "]",
      "h=<<E",
      " kept",
      "E",
      "}",
      "",
    ];
    const neat = [
      'job "a" {',
      "  x      = f(-1, a[0]) #one",
      '  longer = "${ a }"    #two',
      "",
      "  list = [",
      "    { a = !b },",
      "  ]",
      "  h = <<E",
      " kept",
      "E",
      "}",
      "",
    ];
    for (const end of ["\n", "\r\n"]) expect(laidOut(messy.join(end))).to.equal(neat.join(end));
  });
});
