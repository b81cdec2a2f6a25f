import { expect } from "chai";
import * as fc from "fast-check";
import { evaluate, HclError, parseBody, parseJson, Problems, Scope, Source, toPlain } from "../index.js";
import { valueOf } from "../testing/index.js";

const parse = (content) => parseBody(new Source("test.hcl", content));
const outline = ({ attributes, blocks }) => [
  ...attributes.map(({ name, value }) => [name, toPlain(evaluate(value, Scope.root()))]),
  ...blocks.map(({ type, labels, body }) => [type, labels, outline(body)]),
];

describe("parsing", () => {
  const clean = '# café\njob "é" two {\n\tdata = <<-EOF\n\t\ta\n\n\t\t b\n\tEOF\n\tenv { A = 1 }\n}\n';
  const utf16 = (text) => Buffer.from(text, "utf16le");
  const savedAs = {
    "UTF-8": Buffer.from(clean),
    "UTF-8 with a BOM and CRLF": Buffer.from(`\uFEFF${clean.replaceAll("\n", "\r\n")}`),
    "text with CR alone": clean.replaceAll("\n", "\r"),
    "UTF-16LE": utf16(`\uFEFF${clean}`),
    "UTF-16BE": utf16(`\uFEFF${clean}`).swap16(),
    "UTF-16 with no BOM": utf16(clean),
    "text with no final newline": clean.trimEnd(),
  };
  for (const [name, content] of Object.entries(savedAs)) {
    it(`reads ${name}`, () => {
      expect(outline(parse(content))).to.eql([
        [
          "job",
          ["é", "two"],
          [
            ["data", "a\n\n b\n"],
            ["env", [], [["A", 1]]],
          ],
        ],
      ]);
    });
  }

  it("allows Latin-1 in a comment but not in a string", () => {
    expect(outline(parse(Buffer.from("a = 1 # café", "latin1")))).to.eql([["a", 1]]);
    expect(() => parse(Buffer.from('a = "café"', "latin1"))).to.throw("1:9: This text is not UTF-8.");
  });

  const mistakes = [
    ["job {\n  a = 1\n", '1:5: This "{" is never closed.'],
    ['a = "b\n', "1:5: This string is not closed on its line."],
    ["a = <<EOF\nb\n", "1:5: This heredoc is never closed."],
    ["/* a", "1:1: This comment is never closed."],
    ["a = 1\na = 2", '2:1: "a" is already set, on line 1.'],
    ["a = 30s", 'goes in quotes, such as "30s"'],
    ["a = “b”", "straight double quotes"],
    ["a\u00a0= 1", "the character U+00A0"],
    ['a = "${B:-c}"', "write $${"],
    ['a = "\\d"', "\\d is not an escape sequence."],
    ['a = "%{ if b }"', "not closed by %{ endif }"],
    ['a = "%{ endfor }"', "no directive to belong to"],
    ["a = [1\n2]", '2:1: Expected "," or "]"'],
    ["a = { b.c = 1 }", "This key is ambiguous."],
  ];
  for (const [text, message] of mistakes) {
    it(`refuses ${JSON.stringify(text)}`, () => {
      expect(() => parse(text)).to.throw(HclError, message);
    });
  }

  it("reads any JSON as JSON.parse does", () => {
    fc.assert(
      fc.property(fc.json({ maxDepth: 4 }), (json) => {
        expect(toPlain(evaluate(parseJson(new Source("test.json", json)), Scope.root()))).to.eql(
          JSON.parse(json),
        );
      }),
      { seed: 1 },
    );
  });

  it("answers any run of tokens with a value or a located error", () => {
    const tokens = [
      '"',
      "${",
      "%{",
      "~",
      "<<-E\n",
      "\nE\n",
      "\n",
      " ",
      "for x in ",
      "if ",
      "endif",
      "x",
      "1",
      "null",
      "format(",
      "try(",
      "...",
      "=>",
      ...Array.from("{}[]().*,:?=-/!\\"),
    ];
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...tokens), { maxLength: 12 }), (run) => {
        try {
          valueOf(run.join(""));
        } catch (error) {
          expect(error).to.be.instanceOf(HclError);
        }
      }),
      { seed: 1, numRuns: 5000 },
    );
  });
});

describe("error messages", () => {
  it("show the place, the line and a caret", () => {
    expect(() => valueOf('[\n\t"é", uper("a")]'))
      .to.throw(HclError)
      .that.includes({
        code: "invalid",
        message: [
          'test.hcl:2:7: There is no function "uper".',
          '  2 | \t"é", uper("a")]',
          "    | \t     ^^^^^^^^^",
          'Did you mean "upper"?',
        ].join("\n"),
      });
  });

  it("keep escape codes from the terminal, and cut a long line", () => {
    expect(() => parse(`a = "${"x".repeat(5000)}\u001b[2J" b`))
      .to.throw(HclError)
      .with.property("message")
      .that.has.lengthOf.below(400)
      .and.does.not.include("\u001b");
  });

  it("come all at once, from the top down", () => {
    const problems = new Problems();
    for (const { value } of parse("a = x\nb = y").attributes.toReversed())
      problems.attempt(() => evaluate(value, Scope.root()));
    expect(() => problems.throwIfAny()).to.throw(/1:5: .*2:5: /s);
  });
});

describe("limits", () => {
  it("refuse a large file", () => {
    expect(() => parse(Buffer.alloc(5 << 20, " "))).to.throw("larger than the limit of 4 MiB");
  });

  for (const opener of ["[", "(", "{a=", "-", '"${', "f(", "a[", "1?1:", "a[*]."]) {
    it(`refuse endless nesting of ${opener}`, () => {
      expect(() => valueOf(opener.repeat(10_000))).to.throw(HclError, "deeper than the limit");
    });
  }

  it("refuse endless nesting of blocks and directives", () => {
    expect(() => parse("a {\n".repeat(10_000))).to.throw("deeper than the limit");
    expect(() => valueOf(`"${"%{ if true }".repeat(10_000)}"`)).to.throw("deeper than the limit");
  });

  it("allow a long chain of operators", () => {
    expect(valueOf(`0${" + 1".repeat(20_000)}`)).to.equal(20_000);
  });

  it("refuse values that grow without bound, even inside try", () => {
    const doubled = Array.from({ length: 40 }).reduce<string>(
      (inner) => `[for x in ${inner} : [x, x]]`,
      "[1]",
    );
    expect(() => valueOf(`try(${doubled}, 0)`)).to.throw("larger than the limit");
    expect(() => valueOf('format("%999999999s", "a")')).to.throw("larger than the limit");
    expect(() => valueOf("setproduct(range(999), range(999), range(999))")).to.throw("larger than the limit");
    expect(() => valueOf("1e999999999")).to.throw("limit of 400 digits");
  });

  it("refuse work that grows without bound", () => {
    const loops = `"${"%{ for x in range(999) }".repeat(4)}${"%{ endfor }".repeat(4)}"`;
    expect(() => valueOf(loops)).to.throw("limit on work");
  });
});
