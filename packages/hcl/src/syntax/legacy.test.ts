import { expect } from "chai";
import { evaluate, parseLegacyBody, Scope, Source, toPlain } from "../index.js";

const outline = ({ attributes, blocks }) => [
  ...attributes.map(({ name, value }) => [name, toPlain(evaluate(value, Scope.root()))]),
  ...blocks.map(({ type, body }) => [type, outline(body)]),
];
const read = (text) => outline(parseLegacyBody(new Source("test.hcl", text)));

describe("HCL1", () => {
  for (const spelling of [
    'a "b" { c = 1 }',
    "a b { c = 1 }",
    "a { b { c = 1 } }",
    'a = { "b" = { c = 1, } }',
    '"a"\n{\n  b = [{ c = 1 }]\n}',
    '{"a": {"b": {"c": 1}}}',
    '// By hand.\n{"a": [{"b": [{"c": 1,},]}]}',
  ]) {
    it(`reads ${JSON.stringify(spelling)} as a block in a block`, () => {
      expect(read(spelling)).to.eql([["a", [["b", [["c", 1]]]]]]);
    });
  }

  it("keeps repeats, dotted keys and ${...} as they are", () => {
    expect(read('a.b = "${x}" a.b = 2')).to.eql([
      ["a.b", "${x}"],
      ["a.b", 2],
    ]);
  });

  it("takes the closing marker's indentation off a heredoc", () => {
    expect(read("a = <<-EOF\n    one\n  two\n  EOF\n")).to.eql([["a", "  one\ntwo\n"]]);
  });

  it("keeps that indentation in a heredoc with no dash, and takes nothing off if a line lacks it", () => {
    expect(read("a = <<EOF\n  one\n  EOF\nb = <<-EOF\n  one\n\n  EOF")).to.eql([
      ["a", "  one\n  "],
      ["b", "  one\n\n"],
    ]);
  });

  it("has Go's escapes, but none inside ${...}, where quotes end nothing", () => {
    expect(read(String.raw`a = "\x41\101\a $` + String.raw`{b["\n"]} $"`)).to.eql([
      ["a", 'AA\x07 ${b["\\n"]} $'],
    ]);
  });

  for (const [text, message] of Object.entries({
    "a = 30s": "1:5: This is not a number.",
    "a = 10.0.0.1": "1:5: This is not a number.",
    "a = 010": "1:5: A leading zero is ambiguous",
    "a = yes": 'Text goes in double quotes: "like this".',
    "a\nb = 1": 'Expected "=" or "{"',
    "a {\n": '1:3: This "{" is never closed.',
    '{"a": [,]}': "1:8: Expected a JSON value",
  })) {
    it(`refuses ${JSON.stringify(text)}`, () => {
      expect(() => read(text)).to.throw(message);
    });
  }
});
