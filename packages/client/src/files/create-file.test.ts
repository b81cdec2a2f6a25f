import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { scratchAllocation } from "../testing/scratch.js";
import { createFileBelow, replaceFileBelow } from "./create-file.js";

const CONTENT = Buffer.from("payload");

describe("a file that the agent writes for a task", () => {
  let root;
  const at = (...steps) => join(root, ...steps);
  beforeEach(async () => ({ root } = await scratchAllocation()));
  afterEach(() => rmSync(root, { recursive: true }));

  it("gets the folders that lead to it, can be run by any user, and is not written over", () => {
    createFileBelow(at(), ["a", "b", "in"], CONTENT);
    expect([readFileSync(at("a/b/in")), statSync(at("a/b/in")).mode & 0o777]).to.eql([CONTENT, 0o755]);
    writeFileSync(at("a/b/in"), "edited");
    createFileBelow(at(), ["a", "b", "in"], CONTENT);
    expect([readFileSync(at("a/b/in"), "utf8"), readdirSync(at("a/b"))]).to.eql(["edited", ["in"]]);
  });

  it("can take the place of a link, and be for its owner alone", () => {
    writeFileSync(at("outside"), "kept");
    symlinkSync(at("outside"), at("token"));
    replaceFileBelow(at(), ["token"], CONTENT, { mode: 0o644 });
    expect([readFileSync(at("outside"), "utf8"), statSync(at("token")).mode & 0o777]).to.eql(["kept", 0o644]);
    replaceFileBelow(at(), ["token"], Buffer.from("next"), {
      mode: 0o600,
      owner: { uid: process.getuid(), gid: process.getgid() },
    });
    expect([readFileSync(at("token"), "utf8"), statSync(at("token")).mode & 0o777]).to.eql(["next", 0o600]);
  });

  it("gets folders that only the agent can write to, if the agent keeps it current", () => {
    replaceFileBelow(at(), ["a", "b", "conf"], CONTENT, { mode: 0o600 });
    expect(["a", "a/b"].map((path) => statSync(at(path)).mode & 0o777)).to.eql([0o755, 0o755]);
  });

  it("is left alone if it has that content and mode already, and is never set-user-ID", () => {
    const put = (content, mode) => {
      replaceFileBelow(at(), ["conf"], Buffer.from(content), { mode, owner: { uid: -1, gid: -1 } });
      return statSync(at("conf"));
    };
    const first = put("a", 0o4755);
    expect([first.mode & 0o7777, put("a", 0o755).ino]).to.eql([0o755, first.ino]);
    expect(put("a", 0o640).mode & 0o7777).to.equal(0o640);
    put("b", 0o640);
    expect(readFileSync(at("conf"), "utf8")).to.equal("b");
  });

  it("never goes through a link", () => {
    for (const name of ["local", "outside"]) mkdirSync(at(name));
    symlinkSync(at("outside"), at("local/folder"));
    for (const name of ["file", ".drover-draft"]) symlinkSync(at("outside", name), at("local", name));
    expect(() => createFileBelow(at(), ["local", "folder", "in"], CONTENT)).to.throw("leads through a link");
    for (const name of ["file", "other"]) createFileBelow(at(), ["local", name], CONTENT);
    expect(readdirSync(at("outside"))).to.eql([]);
  });
});
