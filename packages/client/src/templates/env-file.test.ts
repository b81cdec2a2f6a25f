import { expect } from "chai";
import { parseEnvFile } from "./env-file.js";

const parse = (content) => Array.from(parseEnvFile(Buffer.from(content)), (pair) => pair.join("="));

describe("an env template's text", () => {
  // Each is what Nomad 1.11.3 gave its task.
  for (const [text, ...variables] of [
    ["A=1\r\nB=2\r\n", "A=1", "B=2"],
    ["\n\n  \t\nA=1\n\n", "A=1"],
    ["export A=1\nexportB=2\nexport=3", "A=1", "exportB=2", "export=3"],
    ["# c\n  # d\nA=1 # e\nB=1#e\nC= #e", "A=1", "B=1", "C="],
    ['A="1 # e" # f\nB="a"#b', "A=1 # e", "B=a"],
    [String.raw`A='a\nb'`, String.raw`A=a\nb`],
    [String.raw`A=a\nb\ c\ `, String.raw`A=a\nb\ c` + "\\"],
    [String.raw`A="a\nb\t\"\\\r\/\b\f"`, 'A=a\nb\t"\\\r/\b\f'],
    [String.raw`A="\u00e9\ud83d\ude00"`, "A=é😀"],
    [String.raw`A=a\"b"`, String.raw`A=a\b`],
    ["A=a b  c  \nB=\t1\t\nC=a\u00a0", "A=a b  c", "B=1", "C=a"],
    [`A=a"b c"'d e'f`, "A=ab cd ef"],
    [`A= "a"  "b" \nB="a "  \nC=' a '`, "A=a  b", "B=a ", "C= a "],
    ['A={"k": "v w"}', "A={k: v w}"],
    ['A=\nB=""', "A=", "B="],
    ["a.b=1\na/b=2\n_a=3\n__proto__=4", "a.b=1", "a/b=2", "_a=3", "__proto__=4"],
    ["A=a=b\nB=$A ${HOME}\nC=é", "A=a=b", "B=$A ${HOME}", "C=é"],
    ["A=1\nA=2", "A=2"],
  ])
    it(`${JSON.stringify(text)} is read as Nomad reads it`, () => expect(parse(text)).to.eql(variables));

  it("may also have a byte order mark, bare carriage returns, tabs, and spaces around its names, which Nomad refuses", () => {
    expect(parse('\ufeffexport\t A = a\tb\rB="\t"')).to.eql(["A=a\tb", "B=\t"]);
    expect(parse(Buffer.from("\ufeffA=é\r\n", "utf16le"))).to.eql(["A=é"]);
  });

  for (const [text, problem] of [
    ["s3cret", "missing ="],
    ...["=s3cret", "1s3cret=1", "s3cret-a=1", "s3cret a=1", "és3cret=1"].map((one) => [one, "a name has"]),
    ['A="s3cret\nb"', 'unmatched "'],
    ["A=s3cret's", "unmatched '"],
    ...["x", "$", "'", "u12", "ud83d", "u0000"].map((one) => [
      `A="s3cret\\${one}"`,
      "invalid escape sequence",
    ]),
    ["A=s3cret\x01", "a control character"],
  ])
    it(`${JSON.stringify(text)} is refused by its line, which is not shown`, () => {
      expect(() => parse(`OK=1\n${text}`))
        .to.throw(`error on line 2: ${problem}`)
        .with.property("message")
        .that.does.not.include("s3cret");
    });

  it("is read up to 2 MiB, however it is quoted", () => {
    expect(parse(`A="${"\\n".repeat(1e6)}"`)[0]).to.have.length(1e6 + 2);
    expect(() => parse(`A=${"x".repeat(2 << 20)}`)).to.throw("larger than 2 MiB");
  });
});
