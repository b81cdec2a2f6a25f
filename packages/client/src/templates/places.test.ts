import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { systemClock } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { scratchAllocation } from "../testing/scratch.js";
import { contentOf, Places } from "./places.js";
import { systemOutside } from "./system.js";

describe("what a template reaches on a real machine", () => {
  const { signal } = new AbortController();
  const outside = systemOutside(systemClock, { PATH: process.env.PATH });
  let root, folder, own;

  beforeEach(async () => {
    ({ root, folder } = await scratchAllocation());
    await folder.createTask("other");
    own = folder.pathsOf("t");
    const files = { local: own.local, secrets: own.secrets, shared: own.shared, host: root };
    for (const [text, place] of Object.entries({ ...files, theirs: folder.pathsOf("other").secrets }))
      writeFileSync(join(place, "f"), text);
  });
  afterEach(() => rmSync(root, { recursive: true }));

  function placesOf({ fileIsolation = "none", readsHostFiles = false } = {}) {
    const context = {
      allocation: { folder },
      task: { Name: "t" },
      driver: { capabilities: { fileIsolation } },
    };
    return new Places(context, outside, readsHostFiles);
  }
  const read = async (path, how) => (await contentOf(placesOf(how).readable(path), 1 << 20))?.data.toString();
  const refusal = async (path, how) => (await rejection(read(path, how))).message;

  it("has the task's own folders and alloc/, by any name that the task knows them by", async () => {
    const paths = ["local/f", `${own.secrets}/f`, "../alloc/f", `${own.shared}/f`, "local/none"];
    expect(await Promise.all(paths.map((path) => read(path)))).to.eql([
      "local",
      "secrets",
      "shared",
      "shared",
      undefined,
    ]);
    for (const fileIsolation of ["chroot", "image"])
      for (const [path, text] of Object.entries({
        "/local/f": "local",
        "/secrets/f": "secrets",
        "/alloc/f": "shared",
      }))
        expect(await read(path, { fileIsolation })).to.equal(text);
  });

  it("has nothing else, by a path or by a link", async () => {
    for (const path of [join(root, "f"), "../../../f", "../other/secrets/f", "/local/../../f"])
      expect(await refusal(path, { fileIsolation: "image" })).to.include("is outside the task's folder");
    const links = {
      host: join(root, "f"),
      theirs: "../../other/secrets/f",
      folder: "../../other/secrets",
      mine: "f",
    };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(own.local, name));
    expect(await refusal("local/host")).to.include("escapes the alloc directory");
    for (const path of ["local/theirs", "local/folder/f"])
      expect(await refusal(path)).to.include("secret file prohibited");
    expect(await read("local/mine")).to.equal("local");
  });

  it("has the host's files too once the sandbox is off", async () => {
    const how = { readsHostFiles: true };
    expect([await read(join(root, "f"), how), await read(join(root, "none"), how)]).to.eql([
      "host",
      undefined,
    ]);
  });

  it("waits on no pipe, and reads no more than its limit", async () => {
    execFileSync("mkfifo", [join(own.local, "pipe"), join(root, "pipe")]);
    for (const path of ["local/pipe", join(root, "pipe")])
      expect(await refusal(path, { readsHostFiles: true })).to.include("not a regular file");
    writeFileSync(join(own.local, "big"), Buffer.alloc((1 << 20) + 1));
    expect(await refusal("local/big")).to.include("larger than 1 MiB");
  });

  it("writes and appends with writeToFile, inside the allocation and out", async () => {
    for (const path of [join(own.local, "new/side"), join(root, "new/side")]) {
      const write = { path, user: "", group: "", mode: 0o640, content: Buffer.from("a") };
      for (const append of [false, false, true])
        await placesOf().write({ ...write, append }, 1 << 20, signal);
      expect([readFileSync(path, "utf8"), statSync(path).mode & 0o777]).to.eql(["aa", 0o640]);
    }
  });

  it("gets a plugin's output, or else its complaint", async () => {
    expect((await outside.run(["echo", "a b"], signal)).toString()).to.equal("a b\n");
    expect((await rejection(outside.run(["sh", "-c", "echo no >&2; exit 1"], signal))).message).to.include(
      "no",
    );
    expect((await rejection(outside.run(["yes"], signal))).message).to.include("too large");
  });

  it("gets the machine's addresses", async () => {
    const loopback = '{{ GetAllInterfaces | include "network" "127.0.0.0/8" | limit 1 | attr "address" }}';
    expect(await outside.sockaddr(loopback)).to.equal("127.0.0.1");
  });
});
