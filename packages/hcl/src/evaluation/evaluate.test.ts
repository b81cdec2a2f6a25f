import { expect } from "chai";
import {
  evaluateAs,
  asString,
  expandBlock,
  parseBody,
  parseExpression,
  referencesTo,
  Scope,
  Source,
} from "../index.js";
import { valueOf } from "../testing/index.js";

/** Each value is what Nomad 1.11.3 gives. */
const AS_NOMAD = [
  ["2 + 3 * 4 % 5 - -1", 5],
  ["10 - 2 - 3", 5],
  ["1 < 2 == true && !(2 <= 1) || false", true],
  ['"2" * "3"', 6],
  ['"${9007199254740993}."', "9007199254740993."],
  ["false ? 1 : true ? 2 : 3", 2],
  ['[for i, x in ["a", "b", "c"] : "${i}${x}" if x != "b"]', ["0a", "2c"]],
  ['jsonencode({for x in ["ab", "ac", "b"] : substr(x, 0, 1) => x...})', '{"a":["ab","ac"],"b":["b"]}'],
  ["[for k, v in {b = 1, a = 2} : k]", ["a", "b"]],
  ["max([1, 5, 2]...)", 5],
  ['try([][0], {}.a, "last")', "last"],
  ["can([][0])", false],
  ["convert([1], list(number)) == [1]", false],
  ['jsonencode(convert({a = [1], b = ["x", 2]}, map(any)))', '{"a":["1"],"b":["x","2"]}'],
  ['convert([1, "true"], tuple([string, bool]))', ["1", true]],
  ['"%{ for i, x in [7, 8] }%{ if i > 0 }, %{ else }>%{ endif }${x}%{ endfor }"', ">7, 8"],
  ['"tab\\t \\" \\\\ \\u00e9 \\U0001F411"', 'tab\t " \\ é 🐑'],
  ["[1, /* two */ 2, # three\n 3] // four", [1, 2, 3]],
  ['jsonencode({"__proto__" = 1, constructor = 2})', '{"__proto__":1,"constructor":2}'],
  ['"${attr.kernel.name}"', "${attr.kernel.name}"],
  ["attr.kernel.name", "${attr.kernel.name}"],
  ["foo", "${foo}"],
  ['"a ${ attr.kernel.name } b"', "a ${ attr.kernel.name } b"],
  ['"${env["a.b"]}"', '${env["a.b"]}'],
  ['"${env[ "a.b" ]}x"', '${env[ "a.b" ]}x'],
  ['"${foo.0}"', "${foo.0}"],
  ['"${foo[0].x}"', "${foo[0].x}"],
  ['"${upper(attr.x)}"', "${ATTR.X}"],
  ['"${attr.x == "a" ? 1 : 2}"', 2],
  ['"a${attr.x == "a" ? 1 : 2}"', "a2"],
  ['"${NOMAD_PORT_a-b}"', "${NOMAD_PORT_a-b}"],
  ['"${~ attr.x ~}  a"', "${attr.x}a"],
  ['"${(attr.x)}"', "${attr.x}"],
  ['try(foo.bar, "x")', "${foo.bar}"],
  ["can(foo.bar)", true],
  ["{(foo) = 1, bar = 2}", { "${foo}": 1, bar: 2 }],
  ['{"${foo}" = 1}', { "${foo}": 1 }],
  ['"$${a} $$${a} $$ %% %%{ $$$"', "${a} $${a} $$ %% %{ $$$"],
  ['"$$$${a}"', "$$${a}"],
  ["1/3", 0.3333333333333333],
  [
    '"${2/3}x"',
    "0.6666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666666667x",
  ],
  ['"${5%0}x"', "5x"],
  ['"${-5%3}x ${5.5%2}"', "-2x 1.5"],
  ["0.1+0.2==0.3", true],
  ['1 == "1"', false],
  ["[1] == [1]", true],
  ['concat([1],["a"])', [1, "a"]],
  ['true ? [1] : ["a","b"]', ["1"]],
  ['true ? {a=1} : {b="x"}', { a: "1" }],
  ['true ? {a=1} : {a="x"}', { a: "1" }],
  ["true ? 1 : [1][3]", 1],
  ['"true" ? 1 : 2', 1],
  ['"1" ? 1 : 2', 1],
  ['"${[1]}"', [1]],
  ['"%{ if true }${1}%{ endif }"', "1"],
  ["null[*]", []],
  ["1[*]", [1]],
  ["[{a=[1,2]},{a=[3]}].*.a[0]", [1, 2]],
  ["[{a=[1,2]},{a=[3]}][*].a[0]", [1, 3]],
  ["[{a=[1,2]},{a=[3]}].*.a.0", [1, 3]],
  ['[1,2]["1"]', 2],
  ["{a=1,a=2}", { a: 2 }],
  ['[for k,v in convert(["b","a"],set(string)) : k]', ["a", "b"]],
  ["convert([10,9,1],set(number))", [1, 9, 10]],
  ["convert([{a=2},{a=10}],set(any))", [{ a: 10 }, { a: 2 }]],
  ["convert({a=1,b=2},object({a=string}))", { a: "1" }],
  ['convert([1,"a"],list(any))', ["1", "a"]],
  ['"e\\u0301" == "\\u00e9"', true],
  ["<<-E\n  a\n \n    b\n\n     \n  E", "a\n \n  b\n\n     \n"],
  ["<<-E\n  a\n${1}\n  E", "  a\n1\n"],
  ["<<-E\n\ta\n  ${1}  x\n  E", "a\n 1  x\n"],
  ["<<E\na\n  E  ", "a\n"],
  ["<<E\nE", ""],
  ["<<E\n${1}\nE", "1\n"],
  ["<<E\na  \n  \n  ${~ 1 ~}  \n  \n b\nE", "a  \n  \n1  \n b\n"],
  ["<<-E\n    %{ for x in [1,2] ~}\n    a${x}\n    %{ endfor ~}\n    b\n  E", "    a1\n    a2\n    b\n"],
  ["<<-E\n    a\n    %{~ if true ~}\n    b\n    %{~ endif ~}\n    c\n  E", "    a\n    b\n    c\n"],
  ['"a \\n ${~ 1 ~} \\n b"', "a1b"],
  ["[<<E\na\nE\n,1]", ["a\n", 1]],
  ["<<E\na\\\n$${b} $$ ${1}E\nE", "a\\\n${b} $$ 1E\n"],
  ['"${1 +\n 2}"', 3],
  ["{a=1\nb:2,}", { a: 1, b: 2 }],
  ["{null=1,true=2,1=3}", { "1": 3, null: 1, true: 2 }],
  ["- - 1", 1],
  ["!!true", true],
  ["007", 7],
];

const MISTAKES = [
  ["1 + true", "1:9: Expected a number, but found true."],
  ["1 / 0", "1:5: Cannot divide by zero."],
  ["[1][3]", "1:9: Index 3 is out of range for a tuple of length 1."],
  ["{ port = 1 }.prot", 'Did you mean "port"?'],
  ['uper("a")', 'Did you mean "upper"?'],
  ["upper()", "upper takes 1 argument, but was given 0."],
  ["upper([])", "1:11: Expected a string, but found a tuple."],
  ['"a${null}"', "Expected a string, but found null."],
  ["true ? 1 : false", "Expected values of one type, but found the number 1 and false."],
  ['{ for x in ["a", "a"] : x => 1 }', 'Two elements have the key "a".'],
  ["[for x in attr.list : x]", 'Expected a list, set or map, but found the string "${attr.list}".'],
  ['convert([{ a = "x" }], list(object({ a = number })))', "At [0].a: Expected a number"],
  ["convert({}, object({ a = number }))", 'The attribute "a" is required.'],
  ["convert(1, strng)", 'Did you mean "string"?'],
];

describe("evaluation", () => {
  for (const [expression, value] of AS_NOMAD) {
    it(`gives ${JSON.stringify(expression)} the value that Nomad does`, () => {
      expect(valueOf(expression)).to.eql(value);
    });
  }

  for (const [expression, message] of MISTAKES) {
    it(`refuses ${expression}`, () => {
      expect(() => valueOf(expression)).to.throw(message);
    });
  }

  it("computes exactly", () => {
    expect(valueOf('"${1.1 * 1.1} ${1 - 0.9} ${1 / 3 * 3}"')).to.equal("1.21 0.1 1");
  });

  it("fills in optional attributes", () => {
    const type = "object({ a = optional(string), b = optional(string, 2) })";
    expect(valueOf(`convert({}, ${type})`)).to.eql({ a: null, b: "2" });
  });

  it("finds the references that no loop variable hides", () => {
    const text =
      '[local.a, "%{ if local["b"] }${f(local)}%{ endif }", [for local in local.c[*] : local.hidden]]';
    const found = referencesTo("local", parseExpression(new Source("test", text)));
    expect(found.map(({ key }) => key)).to.eql(["a", "b", undefined, "c"]);
  });
});

describe("dynamic blocks", () => {
  const expand = (text) => expandBlock(parseBody(new Source("test", text)).blocks[0], Scope.root());

  it("make one block for each element, in key order", () => {
    const made = expand(`dynamic "port" {
      for_each = { web = 80, admin = 9000 }
      iterator = it
      labels   = [it.key]
      content { to = it.value }
    }`);
    const summary = made.map(({ block, scope }) => [
      block.type,
      ...block.labels,
      evaluateAs(block.body.attributes[0].value, scope, asString),
    ]);
    expect(summary).to.eql([
      ["port", "admin", "9000"],
      ["port", "web", "80"],
    ]);
  });

  it("say what is missing", () => {
    expect(() => expand('dynamic "a" { for_each = [] }')).to.throw("exactly one block: content");
    expect(() => expand('dynamic "a" { foreach = [] }')).to.throw('Did you mean "for_each"?');
    expect(() => expand('dynamic "a" { content {} }')).to.throw("needs for_each");
  });
});
