import { expect } from "chai";
import { lacking, parseFlags, repeated, text, toggle, whole } from "./flags.js";

const flags = {
  detach: toggle("Detach."),
  diff: toggle("Diff.", true),
  task: text("name", "Task."),
  var: repeated("pair", "Variable."),
  n: whole("Lines.", undefined),
  ...lacking("ui"),
};
const parse = (...words) => parseFlags(flags, words);

describe("flags", () => {
  it("gives each its initial value", () => {
    expect(parse().values).to.deep.include({
      detach: false,
      diff: true,
      task: undefined,
      var: [],
      n: undefined,
    });
  });

  it("takes one dash or two, and a value after = or a space", () => {
    for (const words of [["-task=web"], ["--task=web"], ["-task", "web"], ["--task", "web"]])
      expect(parse(...words).values.task).to.equal("web");
  });

  it("turns a switch off only with =", () => {
    expect(parse("-diff=false").values.diff).to.equal(false);
    expect(parse("-detach", "false")).to.deep.nested.include({ "values.detach": true, args: ["false"] });
  });

  it("collects a repeated flag, keeping =, dashes and line ends in its values", () => {
    expect(parse("-var", "a=b=c", "-var=d=\n", "-var", "-x").values.var).to.eql(["a=b=c", "d=\n", "-x"]);
    expect(parse().values.var).to.eql([]);
  });

  it("takes flags after arguments, a lone dash as an argument, and nothing as a flag after --", () => {
    const { values, args } = parse("-", "-detach", "b", "--", "-n", "--");
    expect([values.detach, args]).to.eql([true, ["-", "b", "-n", "--"]]);
  });

  for (const [word, message] of [
    ["-detatch", "There is no flag -detatch. Did you mean -detach?"],
    ["-constructor", "There is no flag -constructor."],
    ["-task", "-task needs a value."],
    ["-diff=no", '-diff must be true or false; got "no".'],
    ["-n=-1", '-n must be a whole number, 0 or more; got "-1".'],
    ["-ui", "This version of drover does not support the flag -ui."],
  ])
    it(`refuses ${word}`, () => expect(() => parse(word)).to.throw(message));
});
