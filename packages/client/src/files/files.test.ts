import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  chmodSync,
  existsSync,
  mkdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { systemClock } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import * as fc from "fast-check";
import { scratchAllocation, textOf } from "../testing/scratch.js";
import { localDisk } from "./local-disk.js";
import { streamFile, streamLog } from "./streams.js";

describe("an allocation's folder", () => {
  const { signal } = new AbortController();
  const start = { origin: "start", offset: 0 };
  let root, folder;
  const at = (path) => join(root, "alloc/a1", path);
  const codeOf = async (promise) => (await rejection(promise)).code;
  const log = (reading, until = signal) =>
    streamLog(folder, { taskName: "t", stream: "stdout" }, reading, until);

  beforeEach(async () => ({ root, folder } = await scratchAllocation()));
  afterEach(() => rmSync(root, { recursive: true }));

  it("passes its data on to a successor, once, and follows no link that a task left", async () => {
    writeFileSync(at("alloc/data/kept"), "old");
    mkdirSync(join(root, "outside"));
    writeFileSync(join(root, "outside/secret"), "");
    rmSync(at("t/local"), { recursive: true });
    symlinkSync(join(root, "outside"), at("t/local"));
    const successor = localDisk(systemClock, join(root, "alloc")).folderOf("a2");
    await successor.create();
    await successor.inherit("a1", ["t", "new"]);
    mkdirSync(at("alloc/data/again"), { recursive: true });
    await successor.inherit("a1", ["t", "new"]);
    await successor.inherit("elsewhere", ["t"]);
    expect((await successor.list("alloc/data")).map(({ name }) => name)).to.eql(["kept"]);
    expect(await successor.list("t/local")).to.eql([]);
  });

  it("is laid out as Nomad's, and making it again keeps what is there", async () => {
    writeFileSync(at("t/local/kept"), "abc", { mode: 0o600 });
    await folder.create();
    await folder.createTask("t");
    const names = async (path) => (await folder.list(path)).map(({ name }) => name);
    expect(await names("/")).to.eql(["alloc", "t"]);
    expect(await names("alloc")).to.eql(["data", "logs", "tmp"]);
    expect(await names("t")).to.eql(["local", "secrets", "tmp"]);
    expect(await folder.stat("/t/local/kept")).to.include({ name: "kept", size: 3, mode: "-rw-------" });
    expect(await folder.stat("t/tmp")).to.include({ isFolder: true, mode: "dtrwxrwxrwx" });
  });

  it("lets no path or link lead outside, or to secrets", async () => {
    writeFileSync(join(root, "outside"), "x");
    writeFileSync(at("t/secrets/token"), "x");
    symlinkSync(join(root, "outside"), at("t/local/file"));
    symlinkSync(root, at("t/local/folder"));
    symlinkSync("../secrets", at("t/local/hidden"));
    const paths = ["../../outside", "/../a2", "t/local/file", "t/local/folder/outside"];
    for (const path of [...paths, "t/secrets/token", "t//./secrets/nope", "t/local/hidden/token"]) {
      expect(await codeOf(folder.read(path, 0, 9)), path).to.equal("forbidden");
      expect(await codeOf(folder.stat(path)), path).to.equal("forbidden");
    }
    for (const path of ["..", "t/local/folder", "t/secrets", "t/local/hidden"]) {
      expect(await codeOf(folder.list(path)), path).to.equal("forbidden");
    }
    expect(await codeOf(folder.createTask("../x"))).to.equal("invalid");
  });

  it("follows a link that stays inside, and refuses what is not a regular file", async () => {
    writeFileSync(at("alloc/data/..real"), "abcdef");
    symlinkSync("../../alloc/data/..real", at("t/local/link"));
    execFileSync("mkfifo", [at("t/local/fifo")]);
    expect(
      await textOf(streamFile(folder, "t/local/link", { ...start, offset: 1, limit: 3 }, signal)),
    ).to.equal("bcd");
    for (const path of ["t/local/fifo", "t", "a\0b"])
      expect(await codeOf(folder.read(path, 0, 9))).to.equal("invalid");
    expect(await codeOf(folder.list("t/local/fifo"))).to.equal("invalid");
    expect(await codeOf(folder.read("t/nope", 0, 9))).to.equal("not-found");
  });

  it("is removed with its read-only folders, but not what its links point to", async () => {
    mkdirSync(join(root, "kept/file"), { recursive: true });
    symlinkSync(join(root, "kept"), at("t/local/link"));
    chmodSync(at("t/local"), 0o555);
    await folder.remove();
    expect([existsSync(at("")), existsSync(join(root, "kept/file"))]).to.eql([false, true]);
  });

  it("follows a file through growth, truncation and deletion", async () => {
    writeFileSync(at("t/f"), "one");
    const frames = streamFile(folder, "t/f", { ...start, followUntil: signal }, signal);
    const next = async () => {
      const { data, offset, event } = (await frames.next()).value;
      return [event ?? Buffer.from(data).toString(), offset];
    };
    expect(await next()).to.eql(["one", 3]);
    appendFileSync(at("t/f"), "two");
    expect(await next()).to.eql(["two", 6]);
    writeFileSync(at("t/f"), "x");
    expect([await next(), await next()]).to.eql([
      ["file truncated", 0],
      ["x", 1],
    ]);
    rmSync(at("t/f"));
    expect(await next()).to.eql(["file deleted", 1]);
    expect((await frames.next()).done).to.equal(true);
  });

  it("reads rotated logs as one, from either end", async () => {
    ["abc", "", "defg", "hi"].forEach((text, i) => writeFileSync(at(`alloc/logs/t.stdout.${i + 8}`), text));
    writeFileSync(at("alloc/logs/t.stdout.1.stdout.0"), "another task's");
    await fc.assert(
      fc.asyncProperty(fc.nat(11), async (offset) => {
        expect(await textOf(log({ origin: "start", offset }))).to.equal("abcdefghi".slice(offset));
        expect(await textOf(log({ origin: "end", offset }))).to.equal(
          "abcdefghi".slice(Math.max(0, 9 - offset)),
        );
      }),
      { numRuns: 30 },
    );
  });

  it("follows logs into new files, and ends only after the last byte", async () => {
    const finished = new AbortController();
    const frames = log({ ...start, followUntil: finished.signal });
    const first = frames.next();
    writeFileSync(at("alloc/logs/t.stdout.0"), "a");
    expect((await first).value).to.include({ file: "alloc/logs/t.stdout.0", offset: 1 });
    appendFileSync(at("alloc/logs/t.stdout.0"), "b");
    writeFileSync(at("alloc/logs/t.stdout.1"), "c");
    finished.abort();
    expect(await textOf(frames)).to.equal("bc");
  });

  it("tells a follower of a log that was rotated away before it had read it", async () => {
    const finished = new AbortController();
    writeFileSync(at("alloc/logs/t.stdout.0"), "a");
    const frames = log({ ...start, followUntil: finished.signal });
    await frames.next();
    rmSync(at("alloc/logs/t.stdout.0"));
    writeFileSync(at("alloc/logs/t.stdout.2"), "c");
    finished.abort();
    expect((await frames.next()).value).to.include({ file: "alloc/logs/t.stdout.0", event: "file deleted" });
    expect(await textOf(frames)).to.equal("c");
  });

  it("stops following when the reader goes away", async () => {
    const reader = new AbortController();
    const text = textOf(log({ ...start, followUntil: signal }, reader.signal));
    reader.abort();
    expect(await rejection(text)).to.equal(reader.signal.reason);
  });
});
