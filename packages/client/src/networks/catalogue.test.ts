import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { findNetworks } from "./catalogue.js";

describe("a machine's CNI networks", () => {
  let folder, problems;
  beforeEach(() => {
    folder = mkdtempSync(join(tmpdir(), "drover-cni-"));
    writeFileSync(join(folder, "macvlan"), "");
    problems = [];
  });
  afterEach(() => rmSync(folder, { recursive: true }));

  const network = (name, more = {}) =>
    JSON.stringify({ cniVersion: "1.0.0", name, type: "macvlan", ...more });
  function modesIn(configFolder) {
    const bridge = { name: "nomad", subnets: [], hasHairpin: false };
    const log: any = { info() {}, warn: ({ problem }) => problems.push(problem) };
    return [
      ...findNetworks({ pluginFolders: [folder], configFolder, bridge, bindsWildcard: true }, log).keys(),
    ];
  }

  it("are read however an editor saved them", () => {
    writeFileSync(join(folder, "a.conf"), `\uFEFF${network("a")}\r\n`);
    writeFileSync(join(folder, "b.json"), `\uFEFF${network("b")}`, "utf16le");
    writeFileSync(join(folder, "c.conflist"), network("c", { plugins: [{ type: "macvlan" }] }));
    expect([modesIn(folder), problems]).to.eql([["none", "cni/a", "cni/b", "cni/c"], []]);
  });

  it("leave out what cannot work, and say why", () => {
    const files = [network("a"), network("a"), network("b", { type: "ptp" }), network("")];
    for (const [i, text] of files.entries()) writeFileSync(join(folder, `${i}.conf`), text);
    expect(modesIn(folder)).to.eql(["none", "cni/a"]);
    expect(problems).to.eql([
      'an earlier file has the name "a"',
      "cni_path has no plugin ptp",
      'it needs a "name"',
    ]);
  });

  it("do not keep the agent from starting when their folder is missing, or is a file", () => {
    expect([modesIn(join(folder, "nowhere")), problems]).to.eql([["none"], []]);
    expect(modesIn(join(folder, "macvlan"))).to.eql(["none"]);
    expect(problems.join()).to.include("not a directory");
  });
});
