import { expect } from "chai";
import { Constraint, parser, parseVersionRange } from "../index.js";

describe("a constraint", () => {
  const parse = parser(Constraint);
  for (const [Operand, RTarget, message] of [
    ["=", "", 'Operator "=" needs a value.'],
    ["is_set", "x", 'Operator "is_set" takes no value.'],
    ["regexp", "(", '"(" is not a regular expression that can be used: it is malformed: missing closing ).'],
    [
      "regexp",
      "(abcdef){1000}",
      '"(abcdef){1000}" is not a regular expression that can be used: it can have at most 5000 instructions.',
    ],
    ["semver", "~> 1.2", '"~> 1.2" is not a version constraint, such as ">= 1.2, < 2.0".'],
  ]) {
    it(`is refused with ${Operand} "${RTarget}"`, () => {
      expect(parse({ LTarget: "${a}", Operand, RTarget }).problems.map((problem) => problem.message)).to.eql([
        message,
      ]);
    });
  }

  for (const [dialect, range, version, holds] of [
    ["version", ">= 1.2, < 2", "1.10.0", true],
    ["version", ">= 1.2, < 2", "2.0.0", false],
    ["version", "~> 1.2.3", "1.2.9", true],
    ["version", "~> 1.2.3", "1.3.0", false],
    ["version", ">= 1.0", "1.3.0-beta1", false],
    ["semver", ">= 1.0.0", "1.3.0-beta1", true],
    ["semver", "> 1.0.0-rc.2", "1.0.0-rc.10", true],
    ["version", ">= 0", "unknown", false],
  ]) {
    it(`${holds ? "admits" : "rules out"} ${version} with ${dialect} "${range}"`, () => {
      expect(parseVersionRange(range, dialect)(version)).to.equal(holds);
    });
  }
});
