import { execFileSync } from "node:child_process";
import { explain } from "@drover/base";
import { expect } from "chai";
import * as fc from "fast-check";
import { parseTemplate, TemplateError } from "./index.js";

function mistakeIn(source, options) {
  try {
    parseTemplate(source, options);
  } catch (error) {
    expect(error).to.be.instanceOf(TemplateError);
    return explain(error);
  }
  return undefined;
}

describe("parsing a template", () => {
  it("gives the line and the column, in characters, of a mistake", () => {
    expect(mistakeIn("one\r\né {{ $x }}")).to.equal('line 2, column 6: undefined variable "$x"');
    expect(mistakeIn("a\n{{ if 1 }}\n\n")).to.equal('line 2, column 4: this "if" has no "end"');
    expect(mistakeIn("{{ end }}")).to.equal('line 1, column 4: this "end" belongs to no block');
    expect(mistakeIn("a {{ print 1")).to.equal('line 1, column 3: this action is never closed with "}}"');
    expect(mistakeIn('{{ print "a }}\n')).to.equal("line 1, column 10: this quote is never closed");
  });

  it("says what was probably meant", () => {
    const hint = (source) => mistakeIn(source).split("\n")[1];
    expect(mistakeIn("{{ nomadvar 1 }}")).to.equal(
      'line 1, column 4: function "nomadvar" not defined\nDid you mean "nomadVar"?',
    );
    expect(hint("{{ default 1 }}")).to.equal('Did you mean "sprig_default"?');
    expect(hint("{{ rnage 1 }}")).to.equal('Did you mean "range"?');
    expect(hint("{{ $name := 1 }}{{ $nmae }}")).to.equal('Did you mean "$name"?');
    expect(hint("{{ .db-host }}")).to.equal('Write a key that has a dash as (index . "a-b").');
    expect(hint("{{ constructor }}")).to.equal(undefined);
  });

  it("refuses actions in UTF-16, which it would take for text", () => {
    const saved = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
    for (const bytes of [saved("a {{ 1 }}"), saved("a {{ 1 }}").swap16()])
      expect(mistakeIn(bytes)).to.equal("line 1, column 1: this template is in UTF-16\nSave it as UTF-8.");
    expect(mistakeIn(saved("a { b }"))).to.equal(undefined);
  });

  it("shows no control character, and only the start of a long name", () => {
    expect(mistakeIn("{{ \x1b }}")).to.equal('line 1, column 4: unexpected "\\u001b"');
    expect(mistakeIn(`{{ ${"x".repeat(1e5)} }}`)).to.have.length.below(100);
  });

  it("knows only the functions that it is given, and the language's own", () => {
    expect([...parseTemplate("{{ mine | len }}", { functions: ["mine"] }).functions]).to.eql(["mine", "len"]);
    expect(mistakeIn("{{ env 1 }}", { functions: ["mine"] })).to.contain('function "env" not defined');
  });

  it("takes an empty delimiter for the usual one", () => {
    expect(mistakeIn("[[ nope }}", { delimiters: { left: "[[", right: "" } })).to.contain('function "nope"');
  });

  it("refuses what is nested too deep or is too long, but not a long chain of else if", () => {
    expect(mistakeIn(`{{ ${"(".repeat(100)}1${")".repeat(100)} }}`)).to.equal(undefined);
    expect(mistakeIn(`{{ ${"(".repeat(50_000)} }}`)).to.contain("nested at most 100 deep");
    expect(mistakeIn("{{ if 1 }}".repeat(101))).to.contain("nested at most 100 deep");
    expect(mistakeIn(`{{ if 0 }}${"{{ else if 0 }}".repeat(10_000)}{{ end }}`)).to.equal(undefined);
    expect(mistakeIn("{{1}}".repeat(100_001))).to.contain("at most 100000 tokens");
    expect(mistakeIn("", { delimiters: { left: "[".repeat(65) } })).to.contain("at most 64 characters");
    expect(mistakeIn(Buffer.alloc(2 ** 24 + 1))).to.contain("at most 16 MiB");
  });

  it("fails in no other way, whatever it is given", () => {
    const pieces = `{{ }} {{- -}} /* */ ( ) | . $ $a .b := = , " ' \` \\ 1 -1. 0x e i é if else end range with define block template break nil len`;
    const piece = fc.constantFrom(...pieces.split(" "), " ", " ", "\n", "{{ ", " }}");
    fc.assert(
      fc.property(
        fc.array(piece, { maxLength: 20, size: "max" }),
        (parts) => void mistakeIn(`{{${parts.join("")}}}`),
      ),
      { seed: 1, numRuns: 3000 },
    );
  });

  it("loads nothing that runs a template", () => {
    const hooks = `export function load(url, context, next) { process.getBuiltinModule("fs").writeSync(1, url + "\\n"); return next(url, context); }`;
    const script = `(await import("node:module")).register("data:text/javascript,${encodeURIComponent(hooks)}");
      (await import("${new URL("./index.js", import.meta.url).href}")).parseTemplate("{{ sprig_bcrypt (parseYAML .) }}");`;
    const loaded = execFileSync(process.execPath, ["--input-type=module", "-e", script])
      .toString()
      .split("\n");
    const beyond = loaded.flatMap((url) => /template\/lib\/(?!syntax\/)(.*)/.exec(url)?.[1] ?? []);
    expect(beyond).to.have.members(["errors.js", "limits.js", "values/bytes.js", "values/numerals.js"]);
  });
});
