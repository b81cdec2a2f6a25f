import { posix } from "node:path";
import { inspect } from "node:util";
import { DroverError, explain, systemClock } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { Fault } from "./errors.js";
import { fixed, int, string, variadic } from "./execution/define.js";
import { execute } from "./execution/run.js";
import { parseTemplate, render, TemplateError } from "./index.js";
import { toBytes } from "./values/bytes.js";
import { Struct } from "./values/value.js";
import { sampleSurroundings, textOf } from "./testing/index.js";

const onePass = (source, changes, signal = new AbortController().signal) =>
  render(parseTemplate(source), sampleSurroundings(changes), signal);
const failureOf = async (source, changes) => explain(await rejection(textOf(source, changes)));
const described = (queries) => queries.map(({ description }) => description);

const SECRET = "hunter2(";
const withSecret = {
  lookUp: () => ({
    Namespace: "default",
    Path: "p",
    Items: { s: SECRET },
    CreateIndex: 1,
    ModifyIndex: 1,
    CreateTime: 0,
    ModifyTime: 0,
  }),
};

describe("a pass over a template", () => {
  it("goes on past data that has not come, and says what it waits for", async () => {
    const source = `a{{ range nomadService "web" }}x{{ end }}{{ with nomadVar "p@prod" }}x{{ end }}{{ nomadVarExists "q" }}`;
    const lookUp = (query) => (query.kind === "nomad.service" ? [] : query.path === "q" ? null : undefined);
    const { output, used, missing } = await onePass(source, { lookUp, region: "eu" });
    expect(Buffer.from(output).toString()).to.equal("afalse");
    expect(described(used)).to.eql([
      "nomad.service(web)",
      "nomad.var.block(p@prod.eu)",
      "nomad.var.get(q@default.eu)",
    ]);
    expect(described(missing)).to.eql(["nomad.var.block(p@prod.eu)"]);
  });

  it("asks once for what differs only in tags, statuses or whether it waits", async () => {
    const asked = [];
    const source = `{{ nomadService "a.web" }}{{ nomadService "b.web" }}{{ service "web" }}{{ service "v1.web|any" }}
      {{ nomadVarExists "p" }}{{ nomadVar "/p@default" }}{{ keyExists "k" }}{{ key "k" }}{{ ls "k" }}{{ safeTree "k" }}`;
    await onePass(source, { lookUp: ({ kind }) => void asked.push(kind) });
    expect(asked).to.eql(["nomad.service", "health.service", "nomad.var", "kv.get", "kv.list"]);
  });

  it("gives jobs in different namespaces different keys", async () => {
    const source = `{{ nomadService "a" }}{{ nomadServices }}{{ service "a" }}{{ services }}{{ nomadVar "a" }}{{ nomadVarList }}`;
    const passes = await Promise.all(["one", "two"].map((namespace) => onePass(source, { namespace })));
    expect(new Set(passes.flatMap(({ used }) => used.map(({ key }) => key))).size).to.equal(12);
  });

  it("leaves choosing, and leaving out failing instances, to whoever answers", async () => {
    const { used } = await onePass(`{{ nomadService 2 "é" "v1.web|passing" }}`);
    expect(used[0]).to.deep.include({ name: "web", passing: true, choose: { count: 2, key: "é" } });
    expect(await textOf(`{{ range nomadService "web|passing" }}{{ .Port }}{{ end }}`)).to.equal("8001");
  });

  it("takes an instance whose checks have yet to run for critical, as Consul does", async () => {
    const [instance] = sampleSurroundings().lookUp({ kind: "health.service", name: "web" });
    const lookUp = () => [{ ...instance, Health: "pending" }];
    expect(
      await textOf(`{{ service "web" }}{{ range service "web|any" }}{{ .Status }}{{ end }}`, { lookUp }),
    ).to.equal("[]critical");
  });

  it("gives an instance one check and one address, in each of Consul's fields for those", async () => {
    const [instance] = sampleSurroundings().lookUp({ kind: "health.service", name: "web" });
    const lookUp = () => [{ ...instance, Address: "::1", Health: "warning" }];
    const fields = `{{ .NodeAddress }} {{ .NodeTaggedAddresses }} {{ .ServiceTaggedAddresses }} {{ .NodeMeta }}`;
    const checks = `{{ range .Checks }}{{ .ServiceID }}={{ .Status }}{{ end }}`;
    expect(await textOf(`{{ range service "web|any" }}${fields} ${checks}{{ end }}`, { lookUp })).to.equal(
      "::1 map[lan:::1 lan_ipv6:::1 wan:::1 wan_ipv6:::1] map[lan_ipv6:{::1 8001} wan_ipv6:{::1 8001}] map[] web-8001=warning",
    );
  });

  it("answers .Tags.Contains, which old templates use", async () => {
    const source = `{{ range service "web|any" }}{{ .Tags.Contains "v1" }} {{ end }}{{ range nomadServices }}{{ .Tags.Contains "v2" }} {{ end }}`;
    expect(await textOf(source)).to.equal("true false false true ");
  });

  it("makes a query of each function of Consul and Vault", async () => {
    const { missing } =
      await onePass(`{{ caLeaf "a" }}{{ caRoots }}{{ datacenters true }}{{ node }}{{ nodes }}{{ partitions }}
      {{ peerings }}{{ exportedServices "p" }}{{ importedServices "p" }}{{ secret "/kv/a" }}{{ secrets "kv/" }}
      {{ secret "pki/a" "name=x=y" }}{{ pkiCert "pki/b" }}`);
    expect(described(missing).join(" ")).to.equal(
      "connect.caleaf(a) connect.caroots catalog.datacenters catalog.node catalog.nodes list.partitions list.peerings " +
        "list.exportedServices(p) list.importedServices(p) vault.read(kv/a) vault.list(kv) vault.write(pki/a) vault.pki(pki/b)",
    );
    expect(missing.at(-2).data).to.eql({ name: "x=y" });
    const lookUp = () => ({ data: { data: { password: "é" } } });
    expect(await textOf(`{{ with secret "kv/a" }}{{ .Data.data.password }}{{ end }}`, { lookUp })).to.equal(
      "é",
    );
  });

  it("fails at the call that the surroundings refuse, with their reason", async () => {
    const lookUp = () => {
      throw new DroverError("invalid", "There is no Consul.", { hint: "Use nomadVar." });
    };
    const error = await rejection(onePass(`a\n {{ 1 | print (key "k") }}`, { lookUp }));
    expect(error).to.be.instanceOf(TemplateError).and.include({ line: 2, column: 16 });
    expect(error.reason).to.equal("error calling key: There is no Consul.\nUse nomadVar.");
  });

  it("keeps bytes that are not text, in the template and in a file", async () => {
    const template = parseTemplate(Buffer.from(`\xfe{{ file " f " }}{{ file "f" | len }}`, "latin1"));
    const paths = [];
    const file = async (path) => (paths.push(path), Uint8Array.of(1, 0, 0xff).subarray(1));
    const { output } = await render(template, sampleSurroundings({ file }), new AbortController().signal);
    expect([...output]).to.eql([0xfe, 0, 0xff, 0x32]);
    expect(paths).to.eql(["f"]);
  });

  it("keeps a byte-order mark and Windows line ends as text, and reads JSON that has them", async () => {
    const file = () => Buffer.from('\uFEFF{\r\n"a": 1}\r\n');
    const source = `\uFEFFa\r\n{{- with file "f"\r\n| parseJSON }}\r\n{{ .a }}{{ end -}}\r\n`;
    expect(await textOf(source, { file })).to.equal("\uFEFFa\r\n1");
  });

  it("calls out for writeToFile, plugin and sockaddr", async () => {
    const calls = [];
    const note =
      (result) =>
      async (...args) => (calls.push(args), result);
    const outside = {
      denylist: [],
      writeToFile: note(),
      plugin: note(Buffer.from(" out\n")),
      sockaddr: note("10.0.0.1"),
    };
    const source = `{{ "é" | writeToFile "a" "me" "" "0640" "append,newline" }}{{ plugin "p" " x " "" }} {{ sockaddr "GetPrivateIP" }}`;
    expect(await textOf(source, outside)).to.equal("out 10.0.0.1");
    expect(calls).to.eql([
      [{ path: "a", user: "me", group: "", mode: 0o640, append: true, content: Buffer.from("é\n") }],
      ["p", ["x"]],
      ["{{ GetPrivateIP }}"],
    ]);
  });

  it("fails on a call of a denied function, which may be named by a pattern", async () => {
    const denylist = ["env", "sprig_*"];
    expect(await failureOf(`{{ env "A" }}`, { denylist })).to.equal(
      "line 1, column 4: error calling env: function is disabled",
    );
    expect(await failureOf(`{{ sprig_toJson 1 }}`, { denylist })).to.contain("function is disabled");
    expect(
      await textOf(`{{ envOrDefault "A" "b" }}{{ if false }}{{ env "A" }}{{ end }}`, { denylist }),
    ).to.equal("b");
  });

  it("takes the time and chance from its surroundings", async () => {
    const clock = { ...systemClock, now: () => 1_709_192_045e9 };
    const source = `{{ timestamp }} {{ timestamp "unix" }} {{ sprig_ago 1709192000 }} {{ sprig_durationRound (sprig_toDate "2006" "2020") }}`;
    expect(await textOf(source, { clock })).to.equal("2024-02-29T07:34:05Z 1709192045 45s 4y");
    const chance = `{{ sprig_randInt 0 1000000 }}{{ sprig_shuffle "abcdefgh" }}{{ sprig_encryptAES "k" "t" }}`;
    expect(await textOf(chance)).to.equal(await textOf(chance));
  });

  it("starts each pass with an empty scratch, and with maps that no other has changed", async () => {
    const source = `{{ scratch.Key "a" }}{{ scratch.Set "a" 1 }}{{ sprig_merge nil (sprig_dict "a" 1) }}`;
    expect(await textOf(source)).to.equal("falsemap[a:1]");
    expect(await textOf(`{{ sprig_keys nil }}`)).to.equal("[]");
  });

  it("gives the keys and values of a map in order", async () => {
    expect(
      await textOf(`{{ $d := sprig_dict "b" 1 "c" 3 "a" 2 }}{{ sprig_keys $d }}{{ sprig_values $d }}`),
    ).to.equal("[a b c][2 1 3]");
  });

  it("says where a variable's text is, when an item is taken for a string", async () => {
    expect(await failureOf(`{{ with nomadVar "p" }}{{ .s | toUpper }}{{ end }}`, withSecret)).to.equal(
      "line 1, column 32: error calling toUpper: argument 1 must be string, not dependency.NomadVarItem (its text is in .Value)",
    );
  });

  it("quotes no variable's value in an error", async () => {
    const file = (path) => Promise.reject(new Error(`cannot open ${JSON.stringify(path)}`));
    const uses = `parseInt $s;parseJSON $s;parseYAML (print "[" $s);regexMatch $s "";base64Decode $s;nomadService $s;service $s;
      mustEnv $s;file $s;sprig_fail (print "bad: " $s);sprig_semver $s;sprig_urlParse (print ":" $s);sprig_mustToDate "2006" $s;
      executeTemplate $s;index (sprig_list) $s;eq $s 1;add $s 1;$s.x;range $s }}{{ end;sprig_genCAWithKey "" 1 $s;loop $s`;
    for (const use of uses.split(";")) {
      const source = `{{ with nomadVar "p" }}{{ $s := .s.Value }}{{ ${use} }}{{ end }}`;
      expect(await failureOf(source, { ...withSecret, file }), use)
        .to.match(/^line \d/)
        .and.not.contain("hunter");
    }
    expect(
      await failureOf(`{{ with nomadVar "p" }}{{ sprig_fail (print "bad: " .s) }}{{ end }}`, withSecret),
    ).to.match(/bad: \[redacted\]$/);
  });

  it("quotes no part of one either, and keeps no error that does", async () => {
    const Items = { json: '{"password":"open\\"sesame//now"}', pin: "42" };
    const changes = {
      lookUp: () => ({ ...withSecret.lookUp(), Items }),
      file: (path) => Promise.reject(new Error(`cannot open ${JSON.stringify(posix.join("/task", path))}`)),
    };
    const failure = (use) =>
      rejection(
        textOf(
          `{{ with nomadVar "p" }}{{ $p := (parseJSON .json.Value).password }}{{ ${use} }}{{ end }}`,
          changes,
        ),
      );
    expect((await failure(`sprig_fail (print "weak: " (slice $p 5) " " .pin)`)).reason).to.equal(
      "error calling sprig_fail: weak: [redacted] [redacted]",
    );
    expect(inspect(await failure("file $p")))
      .to.contain("cannot open")
      .and.not.contain("sesame");
  });

  it("reaches nothing of JavaScript's", async () => {
    const holders = [
      `"a"`,
      "1",
      "(sprig_list)",
      "(add 1 1)",
      "scratch",
      "(index nomadServices 0)",
      `(sprig_semver "1")`,
    ];
    for (const holder of holders) {
      for (const name of "constructor __proto__ length toString items fields traits type target".split(" ")) {
        expect(explain(await rejection(onePass(`{{ (${holder}).${name} }}`)))).to.contain(
          `has no field "${name}"`,
        );
      }
    }
  });

  it("stops when it is aborted, in a computation or in a call out", async () => {
    for (const source of ["{{ range loop 1000000000 }}{{ end }}", `{{ file "f" }}`]) {
      const controller = new AbortController();
      const abort = () => controller.abort(new Error("stopped"));
      const clock = {
        ...systemClock,
        soon: (callback) => (source.includes("loop") && abort(), systemClock.soon(callback)),
      };
      const file = () => new Promise(() => void systemClock.soon(abort));
      expect(explain(await rejection(onePass(source, { clock, file }, controller.signal)))).to.equal(
        "stopped",
      );
    }
  });
});

describe("a template with functions of its own", () => {
  const functions = {
    pair: fixed([string, int], (Name, size) => {
      const methods = () => ({ Times: fixed([int], (factor) => BigInt(size * factor)) });
      return new Struct("pair", { Name }, { text: () => toBytes("«pair»"), methods });
    }),
    refuse: variadic([], string, () => {
      throw new Fault("not here");
    }),
  };
  const run = (source, dot) =>
    execute(parseTemplate(source, { functions: Object.keys(functions) }), functions, dot);

  it("runs at once, and so has fewer steps", () => {
    expect(
      run(`{{ with pair . 2 }}{{ . }} {{ .Name }} {{ 3 | .Times }}{{ end }}{{ range 6000 }}{{ end }}`, "a"),
    ).to.equal("«pair» a 6");
    expect(() => run("{{ range 30000 }}{{ end }}")).to.throw("at most 20000 steps");
  });

  it("fails with the place of the call", () => {
    expect(() => run("\n{{ refuse }}")).to.throw(
      TemplateError,
      "line 2, column 4: error calling refuse: not here",
    );
  });
});
