import { explain, systemClock } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { sampleSurroundings, textOf } from "./testing/index.js";

const MIB = `(sprig_repeat 1048576 "a")`;
/** Takes 9.8 million of them, in no time. */
const MOST_STEPS = `{{ $s := ${MIB} }}{{ range 600 }}{{ eq $s "" }}{{ end }}`;
/** Makes 126 MiB of values, in little time. */
const MOST_MEMORY = `{{ range 126 }}{{ $_ := ${MIB} }}{{ end }}`;
const CYCLE = `{{ $d := sprig_dict }}{{ $_ := sprig_set $d "d" $d }}`;
/** 2^40 leaves in 40 lists. */
const SHARED = `{{ $l := sprig_list ${MIB} }}{{ range 40 }}{{ $l = sprig_list $l $l }}{{ end }}`;

const RUNAWAYS = {
  "templates can call each other at most 1000 deep": [
    `{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`,
    `{{ define "a" }}${"{{ if 1 }}".repeat(50)}{{ ${"(print ".repeat(45)}(executeTemplate "a")${")".repeat(45)} }}${"{{ end }}".repeat(50)}{{ end }}{{ template "a" }}`,
  ],
  "a template can take at most 10000000 steps": [
    `${MOST_STEPS}{{ range loop 1000000000000 }}{{ end }}`,
    `${MOST_STEPS}{{ range 1000000 }}{{ range 1000000 }}{{ end }}{{ end }}`,
    `${MOST_STEPS}{{ regexReplaceAll "a*b|a" "" (sprig_repeat 5000 "a") }}`,
    `{{ sprig_contains (print ${MIB} "b") (print ${MIB} ${MIB}) }}`,
  ],
  "a template can write at most 16 MiB": [`{{ $s := ${MIB} }}{{ range 17 }}{{ $s }}{{ end }}`],
  "a template can make at most 128 MiB of values in all": [
    `{{ range 200 }}{{ scratch.Set (print .) ${MIB} }}{{ end }}`,
    `{{ $l := sprig_until 100000 }}{{ range 200 }}{{ $l = sprig_reverse $l }}{{ end }}`,
    `${MOST_MEMORY}{{ define "a" }}${"{{ $a := 1 }}".repeat(100)}{{ template "a" }}{{ end }}{{ template "a" }}`,
    `${MOST_MEMORY}{{ $l := 0 }}{{ range 500 }}{{ $l = sprig_list $l ${"1i ".repeat(100)}}}{{ end }}`,
    `${MOST_MEMORY}{{ regexMatch "^\\\\pL{900}$" "" }}`,
  ],
  "a string can be at most 4 MiB long": [
    `{{ $s := "a" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}`,
    `{{ sprig_repeat 9000000000000 "a" }}`,
    `{{ indent 1000000000 "a" }}`,
    `{{ sprig_randAlpha 1000000000 }}`,
    `{{ sprig_indent 1000000 (sprig_repeat 9999 "\\n") }}`,
    `{{ replaceAll "a" ${MIB} ${MIB} }}`,
    `{{ regexReplaceAll "" ${MIB} "abcdef" }}`,
    `{{ sprig_until 9999 | sprig_join ${MIB} }}`,
    `{{ printf "%1000000v" (sprig_until 9999) }}`,
    ...["print", "toJSON", "toYAML", "toTOML", "spew_sdump", "sprig_toJson"].map(
      (name) => `${SHARED}{{ ${name} $l }}`,
    ),
  ],
  "a list or map can have at most 100000 elements": [
    `{{ $l := sprig_list 1 }}{{ range 99 }}{{ $l = sprig_concat $l $l }}{{ end }}`,
    `{{ sprig_until 1000000000000 }}`,
    `{{ sprig_seq 1000000000000 }}`,
    `{{ split "" ${MIB} }}`,
    `{{ print "[" (sprig_repeat 100001 "1,") "1]" | sprig_fromJson }}`,
  ],
  "a value can be nested at most 100 deep, and cannot contain itself": [
    ...[
      "$d",
      "toJSON $d",
      "toYAML $d",
      "toTOML $d",
      "spew_sdump $d",
      "sprig_deepCopy $d",
      "mergeMap $d $d",
    ].map((use) => `${CYCLE}{{ ${use} }}`),
    `${CYCLE}{{ $e := sprig_dict }}{{ sprig_deepEqual $d (sprig_set $e "d" $e) }}`,
    `{{ sprig_repeat 99999 "[" | parseJSON }}`,
    `{{ sprig_repeat 99999 "[" | parseYAML }}`,
    `{{ sprig_dict (sprig_repeat 999 "a/") 1 | explodeMap }}`,
  ],
  "a width or precision can be at most 1000000": [
    `{{ printf "%99999999999d" 1 }}`,
    `{{ printf "%.*f" 999999999 1.0 }}`,
  ],
  "a map's key can be at most 16000 bytes long": [`{{ sprig_dict ${MIB} 1 }}`],
  "a pattern can have at most 5000 instructions": [
    `{{ regexMatch (sprig_repeat 6 "a{1000}") "" }}`,
    `{{ regexMatch "(abcdef)(?s){1000}" "" }}`,
    `{{ sprig_regexMatch (sprig_repeat 20 "(?i)[B-\\\\x{1E942}]") "" }}`,
  ],
  "a text's bytes times its pattern's instructions can be at most 2097152": [
    `{{ regexMatch "(a?){200}b" ${MIB} }}`,
  ],
  "YAML can be at most 128 KiB long": [`{{ parseYAML ${MIB} }}`],
  "its text can be at most 8 KiB long": [`{{ sprig_clean ${MIB} }}`],
  "a template can make at most 10000 queries": [`{{ range 10001 }}{{ nomadVarExists (print .) }}{{ end }}`],
};

/** How often a template lets other work in. */
async function pausesOf(source) {
  let pauses = 0;
  await textOf(source, {
    clock: { ...systemClock, soon: (callback) => (pauses++, systemClock.soon(callback)) },
  });
  return pauses;
}

describe("a runaway template", () => {
  for (const [limit, sources] of Object.entries(RUNAWAYS)) {
    it(`fails because ${limit}`, async () => {
      for (const source of sources)
        expect(explain(await rejection(textOf(source))), source.slice(0, 200)).to.contain(limit);
    });
  }

  it("is not one whose pattern would take a backtracking matcher for ever, or matches very often", async () => {
    expect(await textOf(`{{ regexMatch "^(a+)+$" (print (sprig_repeat 5000 "a") "b") }}`)).to.equal("false");
    expect(await textOf(`{{ sprig_repeat 30000 "abcde " | regexReplaceAll " +" "" | len }}`)).to.equal(
      "150000",
    );
  });

  it("is not one that lists thousands of instances, or recurses hundreds deep", async () => {
    const instance = {
      ServiceName: "web",
      NodeID: "n",
      Datacenter: "d",
      JobID: "j",
      AllocID: "a",
      Tags: ["t"],
      Address: "h",
    };
    const instances = Array.from({ length: 10_000 }, (_, Port) => ({ ...instance, ID: `${Port}`, Port }));
    const listing = `{{ range nomadService "web" }}{{ printf "%s:%d/%d" .Address .Port (nomadService "web" | len) }}\n{{ end }}`;
    expect((await textOf(listing, { lookUp: () => instances })).split("\n")[9999]).to.equal("h:9999/10000");
    const distinct = `{{ $l := sprig_list }}{{ range 5000 }}{{ $a := print "10.0.0." . }}{{ if not (sprig_has $a $l) }}{{ $l = sprig_append $l $a }}{{ end }}{{ end }}{{ len $l }}`;
    expect(await textOf(distinct)).to.equal("5000");
    const countdown = `{{ define "a" }}{{ if . }}{{ template "a" subtract 1 . }}{{ else }}done{{ end }}{{ end }}{{ template "a" 999 }}`;
    expect(await textOf(countdown)).to.equal("done");
  });

  it("is one that copies a great many tags again and again", async () => {
    const [instance] = sampleSurroundings().lookUp({ kind: "health.service", name: "web" });
    const lookUp = () => [{ ...instance, Tags: Array(1000).fill("t") }];
    const source = `${MOST_MEMORY}{{ range 100 }}{{ service (print "web~" .) | len }}{{ end }}`;
    expect(explain(await rejection(textOf(source, { lookUp })))).to.contain("128 MiB of values");
  });

  it("pauses in the middle of one long call, as well as between calls", async () => {
    const text = `(sprig_repeat 50000 "é\\n")`;
    const uses = [
      "toTitle",
      "urlquery",
      "toJSON",
      "toYAML",
      "sprig_snakecase",
      `split "\\n"`,
      `printf "%q"`,
      "sprig_b32enc",
    ];
    for (const use of uses) expect(await pausesOf(`{{ ${use} ${text} | len }}`), use).to.be.at.least(9);
    expect(await pausesOf("{{ sprig_until 20000 | sprig_sortAlpha | len }}")).to.be.at.least(20);
    expect(await pausesOf("{{ range 100000 }}{{ end }}")).to.be.at.least(19);
  });
});
