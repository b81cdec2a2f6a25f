import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { compareText } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { create, extract } from "tar";
import { tarWith } from "../testing/archives.js";
import { packTar, unpackTar } from "./tar.js";

const { signal } = new AbortController();
const LONG = `${"é".repeat(90)}/${"n".repeat(120)}`;

describe("folders as tar", () => {
  let root;
  const at = (...steps) => join(root, ...steps);
  const read = (path) => fs.readFileSync(at(path), "utf8");
  const list = (path) => fs.readdirSync(at(path), { recursive: true }).sort(compareText);
  const pack = (...folders) => buffer(packTar(at("from"), folders, signal));
  const unpack = (bytes, options) =>
    unpackTar(Readable.from([bytes]), at("to"), { limits: {}, keepsOwners: false, ...options }, signal);
  const refusal = async (...args) => (await rejection(unpack(...args))).message;
  const write = (path, content) => {
    fs.mkdirSync(at(path, ".."), { recursive: true });
    fs.writeFileSync(at(path), content);
  };

  beforeEach(() => {
    root = fs.mkdtempSync(join(tmpdir(), "drover-tar-"));
    for (const name of ["from", "to"]) fs.mkdirSync(at(name));
    write("outside/secret", "secret");
  });
  afterEach(() => {
    try {
      expect([list("outside"), read("outside/secret")]).to.eql([["secret"], "secret"]);
    } finally {
      fs.rmSync(root, { recursive: true });
    }
  });

  it("carries contents, modes, times, owners, links and odd names, in chunks of any size", async () => {
    const big = "0123456789".repeat(60_000);
    write("from/data/sub/big", big);
    write(`from/data/${LONG}\nx`, "");
    write("from/other/file", "not asked for");
    fs.linkSync(at("from/data/sub/big"), at("from/data/twin"));
    fs.symlinkSync(`/${LONG}`, at("from/data/link"));
    for (const path of ["from/data/sub/big", "from/data/sub"]) {
      if (process.getuid() === 0) fs.chownSync(at(path), 3_000_000, 34);
      fs.chmodSync(at(path), 0o750);
      fs.utimesSync(at(path), 1e9, 1e9);
    }
    const bytes = await pack("data", "missing");
    const chunks = Array.from({ length: bytes.length / 777 + 1 }, (_, i) =>
      bytes.subarray(i * 777, i * 777 + 777),
    );
    await unpackTar(Readable.from(chunks), at("to"), { limits: {}, keepsOwners: true }, signal);

    expect([fs.readdirSync(at("to")), list("to/data")]).to.eql([["data"], list("from/data")]);
    expect(read("to/data/twin")).to.equal(big);
    expect(fs.readlinkSync(at("to/data/link"))).to.equal(`/${LONG}`);
    for (const path of ["data/sub/big", "data/sub"]) {
      const { mode, uid, gid, nlink } = fs.statSync(at("from", path));
      expect(fs.statSync(at("to", path))).to.include({ mode, uid, gid, nlink, mtimeMs: 1e12 });
    }
  });

  it("agrees with another implementation, both ways", async () => {
    write(`from/data/${LONG}`, "long");
    await unpack(await create({ cwd: at("from") }, ["data"]).concat());
    expect(read(`to/data/${LONG}`)).to.equal("long");
    fs.writeFileSync(at("ours.tar"), await pack("data"));
    await extract({ file: at("ours.tar"), cwd: root, strict: true });
    expect(read(`data/${LONG}`)).to.equal("long");
  });

  it("packs nothing that a link leads to, and no socket", async () => {
    write("from/data/file", "");
    for (const path of ["from/data/link", "from/local"]) fs.symlinkSync(at("outside"), at(path));
    fs.symlinkSync(root, at("from/task"));
    const server = createServer().listen(at("from/data/socket"));
    await once(server, "listening");
    const bytes = await pack("data", "local", "task/outside").finally(() => server.close());
    expect(bytes.includes("secret")).to.equal(false);
    await unpack(bytes);
    expect([fs.readdirSync(at("to")), fs.readdirSync(at("to/data"))]).to.eql([["data"], ["file", "link"]]);
  });

  it("fails wherever the stream is cut, and leaves no part of a file", async () => {
    const bytes = tarWith({ a: "a".repeat(600), b: "b" });
    for (let length = 0; length < bytes.length; length += 256) {
      expect(await refusal(bytes.subarray(0, length))).to.include("cut short");
      expect(list("to")).to.eql(length < 1112 ? [] : length < 2049 ? ["a"] : ["a", "b"]);
    }
    expect(await refusal(Buffer.alloc(2048, "x"))).to.include("is damaged");
  });

  it("writes nothing outside its folder, whatever the archive names", async () => {
    const link = { type: "SymbolicLink", linkpath: at("outside") };
    expect(await refusal(tarWith({ "a/../../outside/x": "x" }))).to.include('has ".." in it');
    expect(await refusal(tarWith({ out: link, "out/x": "x" }))).to.include("leads through a link");
    expect(await refusal(tarWith({ out: { type: "Directory", mode: 0o777 } }))).to.include("through a link");
    write("to/mine", "not the archive's");
    for (const linkpath of ["out/secret", at("outside/secret"), "out", "mine"])
      expect(await refusal(tarWith({ hard: { type: "Link", linkpath } }))).to.include(
        "not a file of the archive",
      );
    await unpack(tarWith({ [at("outside/x")]: "x" }));
    expect(read(join("to", at("outside/x")))).to.equal("x");
  });

  it("replaces links that were planted in its way, and writes through none", async () => {
    for (const name of ["soft", ".drover-draft-1"]) fs.symlinkSync(at("outside/secret"), at("to", name));
    fs.linkSync(at("outside/secret"), at("to/hard"));
    await unpack(tarWith({ soft: "new", hard: "new" }));
    expect([read("to/soft"), read("to/hard")]).to.eql(["new", "new"]);
  });

  it("makes no device or setuid file, and leaves the mode of a folder that was there", async () => {
    fs.chmodSync(at("to"), 0o777);
    const devices = { null: { type: "CharacterDevice", devmaj: 1, devmin: 3 }, pipe: { type: "FIFO" } };
    await unpack(
      tarWith({ "./": { type: "Directory", mode: 0o700 }, su: { mode: 0o6755, uid: 7 }, ...devices }),
    );
    expect([list("to"), fs.statSync(at("to")).mode & 0o777]).to.eql([["su"], 0o777]);
    expect(fs.statSync(at("to/su"))).to.include({ mode: 0o100755, uid: process.getuid() });
  });

  it("stops at its limits, and not before", async () => {
    const bytes = tarWith({ a: "123", b: "456" });
    expect(await refusal(bytes, { limits: { bytes: 5 } })).to.include("limit of 5 bytes");
    expect(await refusal(bytes, { limits: { files: 1 } })).to.include("limit of 1 files");
    await unpack(bytes, { limits: { bytes: 6, files: 2 } });
    expect(list("to")).to.eql(["a", "b"]);
  });
});
