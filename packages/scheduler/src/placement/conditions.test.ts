import { sampleFingerprint } from "@drover/model/testing";
import { expect } from "chai";
import { compileCondition } from "./conditions.js";

const node = sampleFingerprint("n1", {
  NodeClass: "large",
  Attributes: { "kernel.version": "5.10.0", "cpu.numcores": "16" },
  Meta: { zones: "a, b,c", class: "large" },
});

const cases = [
  ["${node.unique.id} = n1", true],
  ["${node.datacenter} != dc1", false],
  ["${node.class} = ${meta.class}", true],
  ["${meta.absent} = ${meta.missing}", false],
  ["${meta.absent} != x", true],
  ["${meta.constructor} is_set", false],
  ["${meta.absent} is_not_set", true],
  ["${attr.cpu.numcores} > 8", true],
  ["${node.class} < m", true],
  ["${meta.absent} < m", false],
  ["${node.class} regexp ^la", true],
  ["${attr.kernel.version} version >=5.9,<6", true],
  ["${attr.kernel.version} semver <5.9.0", false],
  ["${meta.zones} set_contains c,b", true],
  ["${meta.zones} set_contains_all a,d", false],
  ["${meta.zones} set_contains_any a,d", true],
  ["${nonsense} is_set", false],
];

describe("a condition on a node", () => {
  for (const [text, expected] of cases) {
    it(`${text} is ${expected}`, () => {
      const [LTarget, Operand, RTarget = ""] = text.split(" ");
      expect(compileCondition({ LTarget, Operand, RTarget })(node)).to.equal(expected);
    });
  }
});
