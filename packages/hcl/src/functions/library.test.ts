import { constants, generateKeyPairSync, publicEncrypt } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { filesIn } from "../index.js";
import { valueOf } from "../testing/index.js";
import { compareSync } from "bcryptjs";

/** Each value is what Nomad 1.11.3 gives. */
const AS_NOMAD: [string, unknown][] = [
  [
    "[abs(-2), ceil(1.2), ceil(-1.2), floor(-1.2), log(8, 2), min(1, 5), pow(2, 10), signum(-4)]",
    [2, 2, -1, -2, 3, 1, 1024, -1],
  ],
  [
    '[lower("ÀB"), strrev("abc"), trim("--a-b--", "-"), trim("--", "-"), trimprefix("v1", "v"), trimsuffix("a.b", ".b"), trimspace(" a\\n")]',
    ["àb", "cba", "a-b", "", "1", "a", "a"],
  ],
  ['indent(2, "a\\nb")', "a\n  b"],
  ['substr("héllo", -4, -1)', "éllo"],
  ['formatlist("%s:%d", ["a", "b"], 80)', ["a:80", "b:80"]],
  [
    '[keys({b = 1, a = 2}), values({b = 1, a = 2}), lookup({a = 1}, "b", 0), lookup(convert({a = "x"}, map(string)), "b", 0)]',
    [["a", "b"], [2, 1], 0, "0"],
  ],
  [
    "[chunklist(range(1, 6), 2), slice([1, 2, 3], 1, 3), element([1, 2], 5), coalescelist([], [1]), length([1, 2])]",
    [[[1, 2], [3, 4], [5]], [2, 3], 2, [1], 2],
  ],
  ['setintersection(["b", "a", "c"], ["c", "b"])', ["b", "c"]],
  ['[base64encode("héllo"), base64decode("aGk=")]', ["aMOpbGxv", "hi"]],
  [
    '[md5("a"), sha1("a"), substr(sha256("a"), 0, 16), substr(sha512("a"), 0, 16)]',
    [
      "0cc175b9c0f1b6a831c399e269772661",
      "86f7e437faa5a7fce15d1ddcb9eaeaea377667b8",
      "ca978112ca1bbdca",
      "1f40fc92da241694",
    ],
  ],
  ['uuidv5("dns", "example.com")', "cfbff0d1-9375-5685-968c-48ce8b15ae17"],
  ['[cidrnetmask("10.0.0.0/20"), cidrsubnet("10.0.0.0/16", 8, 3)]', ["255.255.240.0", "10.0.3.0/24"]],
  [
    'jsonencode({z = "<a&b>", a = jsondecode("{\\"n\\":[-1.5,null,\\"\\\\u00e9\\"]}")})',
    '{"a":{"n":[-1.5,null,"é"]},"z":"\\u003ca\\u0026b\\u003e"}',
  ],
  [
    'format("%5s|%-5s|%03d|%.2f|%t|%v|%%", "a", "b", 7, 3.14159, true, [1, 2])',
    "    a|b    |007|3.14|true|[1,2]|%",
  ],
  ['regex_replace("héllo😀x", "[^a-z]", "_")', "h_llo_x"],
  ['regex_replace("a😀", "", "_")', "_a_😀_"],
  ['strlen("é👨‍👩‍👧")', 2],
  ['index(["a","b"],1)', "b"],
  ['reverse("ab")', "ba"],
  ["element([1,2],-1)", 2],
  ['coalesce("","a")', ""],
  ['coalesce(1,"a")', "1"],
  ['compact(["a",null,""])', ["a"]],
  ['contains([1],"1")', false],
  ['distinct([1,"1",2])', ["1", "2"]],
  ["flatten([1,null,[2]])", [1, null, 2]],
  ["merge({a=1},null)", { a: 1 }],
  ["merge()", {}],
  ["range(3,0)", [3, 2, 1]],
  ["range(0,1,0.25)", [0, 0.25, 0.5, 0.75]],
  ["sort([10,9])", ["10", "9"]],
  ["chunklist([1,2],0)", [[1, 2]]],
  [
    'setproduct([2,1],["b","a"])',
    [
      [2, "b"],
      [2, "a"],
      [1, "b"],
      [1, "a"],
    ],
  ],
  ['setunion([1],["a"])', ["1", "a"]],
  ['zipmap(["a","a"],[1,2])', { a: 2 }],
  ['title("a-b c_d e\'f 1a é.é")', "A-B C_d E'F 1a É.É"],
  ['upper("ßa")', "ßA"],
  ['replace("abc","/b/","x")', "abc"],
  ['replace("abc","","x")', "xaxbxcx"],
  ['regex_replace("a12b","([0-9])(?P<n>[0-9])","$2$1 $${n} $1x $$ $")', "a21 2  $ $b"],
  ['regex_replace("baac","a*","x")', "xbxcx"],
  ['split("","abc")', ["a", "b", "c"]],
  ['split(",","")', [""]],
  ['substr("hello",1,100)', "ello"],
  ['substr("hello",-10,2)', "he"],
  ['substr("hello",1,0)', ""],
  ['join(",",["a"],["b"])', "a,b"],
  ['chomp("a\\r\\n\\n\\r")', "a"],
  ['format("%v %v %v %#v %v %v",1.5,"a",null,"a",1e30,12345678)', '1.5 a null "a" 1e+30 1.2345678e+07'],
  [
    'format("%e %g %G %E %f %10.3s|%+d % d %b %o %X %#x %05s %-5d|",1234.5,1234.5,1e-7,1,1,"abcdef",1,1,5,8,255,255,"a",3)',
    "1.234500e+03 1234.5 1E-07 1.000000E+00 1.000000        abc|+1  1 101 10 FF 0xff 0000a 3    |",
  ],
  ['format("%[2]s %[1]s %s","a","b")', "b a b"],
  [
    'format("%.0f %.0f %.1f %08.2f %.3g %g %.3d %q",0.5,2.5,0.25,-1.5,1234.5,123456789012345678901234,5,"<")',
    '0 2 0.2 -0001.50 1.23e+03 1.23456789012345678901234e+23 005 "\\u003c"',
  ],
  ['formatlist("%s",[])', []],
  ['formatlist("%s","a")', ["a"]],
  [
    "formatdate(\"YY M MMM MMMM D EEE EEEE h H HH AA aa m s ss Z ZZZ ZZZZ ZZZZZ 'a''b' ''\",\"2024-02-09T00:03:04.5+01:30\")",
    "24 2 Feb February 9 Fri Friday 0 12 12 AM am 3 4 04 +01:30 +0130 +0130 +01:30 a'b '",
  ],
  ['formatdate("Z ZZZ ZZZZZ","2024-02-09T00:03:04Z")', "Z UTC +00:00"],
  ['timeadd("2024-02-09T00:03:04.5+01:30","1.6s")', "2024-02-09T00:03:06+01:30"],
  ['basename("")', "."],
  ['basename("a/b/")', "b"],
  ['dirname("a/b/")', "a/b"],
  ['dirname("a/../b//c")', "b"],
  ['cidrhost("10.0.0.7/24",-1)', "10.0.0.255"],
  ['cidrhost("fd00::/64",17)', "fd00::11"],
  ['cidrsubnet("fd00::/56",8,2)', "fd00:0:0:2::/64"],
  ['cidrsubnets("10.0.0.0/16",8,4,8)', ["10.0.0.0/24", "10.0.16.0/20", "10.0.32.0/24"]],
  ['cidrnetmask("fd00::/16")', "ffff::"],
  ['parseint("-Zz",62)', -3817],
  ['urlencode("a~*!\'()é+")', "a~%2A%21%27%28%29%C3%A9%2B"],
  ['jsonencode("\\u2028\\u007f\\u0008\\u000c")', '"\\u2028\u007f\\b\\f"'],
  ['jsonencode(jsondecode("[12345678901234567890123,1.0,1e2]"))', "[12345678901234567890123,1,100]"],
  ['jsondecode("{\\"a\\":1,\\"a\\":2}")', { a: 2 }],
  [
    'csvdecode("a,b\\n\\"x\\"\\"y\\",2\\n\\n3,4\\n")',
    [
      { a: 'x"y', b: "2" },
      { a: "3", b: "4" },
    ],
  ],
  ['yamlencode("a")', '"a"\n'],
  ["yamlencode(1)", "1\n...\n"],
  ["yamlencode(null)", "null\n...\n"],
  [
    'yamlencode([[1,2],[],{a=[{b=1,c=[]}]},null,"a\\n","a\\n\\n"," a\\nb","a \\nb","é\\t\\"😀",""])',
    '- - 1\n  - 2\n- []\n- "a":\n  - "b": 1\n    "c": []\n- null\n- |\n  a\n- |+\n  a\n\n- |2-\n   a\n  b\n- "a \\nb"\n- "é\\t\\"\\U0001F600"\n- ""\n',
  ],
  [
    'yamlencode({a="aaaaaaaaaa bbbbbbbbbbb ccccccccccccc ddddddddddddd eeeeeeeeeeeee ffffffffffff ggggggggggg hhhhhhhhhhhh iiiiiiii",b={c="x\\ny"}})',
    '"a": "aaaaaaaaaa bbbbbbbbbbb ccccccccccccc ddddddddddddd eeeeeeeeeeeee ffffffffffff\n  ggggggggggg hhhhhhhhhhhh iiiiiiii"\n"b":\n  "c": |-\n    x\n    y\n',
  ],
  ['uuidv5("6ba7b810-9dad-11d1-80b4-00c04fd430c8","a")', "4f3f2898-69e3-5a0d-820a-c4e87987dbce"],
];

const MISTAKES = [
  ['format("%s", "a", "b")', "The format uses 1 of the 2 values given."],
  ['format("%d", 1.5)', "Expected a whole number"],
  ["range(2000)", "at most 1024"],
  ["slice([1], 0, 2)", "Cannot take elements 0 to 2"],
  ['regex_replace("a", "(", "")', "not a valid pattern"],
  ['base64decode("aGk")', "not valid Base64"],
  ['jsondecode("[1,]")', "At JSON:1:4: Expected a JSON value"],
  ['csvdecode("a,b\\n1")', "header has 2 fields"],
  ['timeadd("2023-02-30T00:00:00Z", "1h")', "Expected an RFC 3339 time"],
  ['cidrhost("10.0.0.0/30", 4)', "A /30 has no host number 4."],
  ['cidrsubnets("10.0.0.0/24", 1, 1, 1)', "no room left"],
  ['try(bcrypt("a", 31), "")', "at most as long as one of cost 14"],
  ['yamldecode("a: 1\\n---\\nb: 1")', "exactly one document"],
  ['yamldecode("a: &x [*x]")', 'no anchor "x"'],
  ['yamldecode("a: !mine x")', 'The tag "!mine" is not supported'],
  ['yamldecode("a: 1\\n b: 2")', "On line 1 of the YAML"],
  [`yamldecode("${"[".repeat(200)}")`, "nests deeper"],
  ['file("a")', "turned off here"],
];

describe("the function library", () => {
  for (const [expression, value] of AS_NOMAD) {
    it(`gives ${expression} the value that Nomad does`, () => {
      expect(valueOf(expression)).to.eql(value);
    });
  }

  for (const [expression, message] of MISTAKES) {
    it(`refuses ${expression}`, () => {
      expect(() => valueOf(expression)).to.throw(message);
    });
  }

  it("makes version 4 UUIDs from the randomness it is given", () => {
    const [first, second] = valueOf("[uuidv4(), uuidv4()]");
    expect(first)
      .to.match(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/)
      .and.not.equal(second);
    expect(valueOf("uuidv4()")).to.equal(first);
  });

  it("decrypts RSA", () => {
    const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
    const secret = publicEncrypt(
      { key: publicKey, padding: constants.RSA_PKCS1_PADDING },
      Buffer.from("hush"),
    );
    const pem = privateKey.export({ type: "pkcs1", format: "pem" });
    expect(valueOf(`rsadecrypt("${secret.toString("base64")}", ${JSON.stringify(pem)})`)).to.equal("hush");
  });

  it("gives YAML's plain words the types that Nomad does", () => {
    const words =
      "[0x10, 1_000, yes, n, ~, 1.50, 010, 1e3, .5, +1, '1', !!str 1, 2001-12-14, 2001-99-99, 1:30]";
    expect(valueOf(`yamldecode("${words}")`)).to.eql([
      16,
      "1_000",
      true,
      false,
      null,
      1.5,
      10,
      1000,
      0.5,
      1,
      "1",
      "1",
      "2001-12-14T00:00:00Z",
      "2001-99-99",
      "1:30",
    ]);
    expect(valueOf('yamldecode("a: &x {p: 1}\\nb: {<<: *x, 2: q}")')).to.eql({
      a: { p: 1 },
      b: { p: 1, 2: "q" },
    });
  });

  it("makes a bcrypt hash that matches its password", () => {
    const hash = valueOf('bcrypt("hush", 4)');
    expect(hash).to.match(/^\$2a\$04\$/);
    expect(compareSync("hush", hash)).to.equal(true);
  });

  it("counts joined characters in a long text", () => {
    expect(valueOf(`strlen("${"a👨‍👩‍👧".repeat(500)}")`)).to.equal(1000);
  });

  it("reads files from the folder it is given", () => {
    const folder = mkdtempSync(join(tmpdir(), "drover-hcl-"));
    try {
      mkdirSync(join(folder, "d/sub"), { recursive: true });
      for (const name of ["a.txt", "b.md", "sub/c.txt"]) writeFileSync(join(folder, "d", name), "hi\n");
      const here = (expression) => valueOf(expression, filesIn(folder));
      expect(here('[file("d/a.txt"), filebase64("d/a.txt"), fileexists("no")]')).to.eql([
        "hi\n",
        "aGkK",
        false,
      ]);
      expect(here('fileset("d", "*.{txt,md}")')).to.eql(["a.txt", "b.md"]);
      expect(here('fileset(".", "d/**/[ac].tx?")')).to.eql(["d/a.txt", "d/sub/c.txt"]);
      expect(here('pathexpand("~/a")')).to.equal(`${homedir()}/a`);
      expect(() => here('file("no")')).to.throw('There is no file "no".');
      expect(() => here('file("d")')).to.throw("not a regular file");
    } finally {
      rmSync(folder, { recursive: true });
    }
  });
});
