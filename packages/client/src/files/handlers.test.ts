import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { connectedRig, storedJob } from "../testing/rig.js";

describe("files and logs, asked for over the session", () => {
  let rig, run, chunks;
  beforeEach(async () => {
    rig = await connectedRig();
    await rig.place("a", storedJob("j", { job: { Type: "batch" } }));
    [run] = rig.driver.runs;
    chunks = [];
  });

  const path = "alloc/logs/main.stdout.0";
  const logs = { task: "main", type: "stdout" };
  const ask = (operation, params, read = (chunk) => chunks.push(Buffer.from(chunk).toString())) =>
    rig.servers.call(operation, { id: "a", ...params }, read);
  const fetch = async (...request) => (await rig.clock.run(ask(...request)), chunks.splice(0).join(""));

  it("lists, describes and reads files", async () => {
    run.print("0123456789");
    expect(JSON.parse(await fetch("files.list")).map(({ Name, IsDir }) => [Name, IsDir])).to.eql([
      ["alloc", true],
      ["main", true],
    ]);
    expect(JSON.parse(await fetch("files.stat", { path }))).to.include({
      Size: 10,
      ContentType: "text/plain; charset=utf-8",
    });
    expect(await fetch("files.cat", { path })).to.equal("0123456789");
    expect(await fetch("files.readAt", { path, offset: "2", limit: "3" })).to.equal("234");
    const tail = { path, origin: "end", offset: "2", follow: "false" };
    expect(JSON.parse(await fetch("files.stream", tail))).to.eql({
      Data: btoa("89"),
      File: path,
      Offset: 10,
    });
  });

  it("answers a follower at once, shows life while quiet, and ends with the task", async () => {
    const following = ask("files.logs", { ...logs, follow: "true" });
    await rig.clock.advance(11_000);
    expect(chunks.splice(0)).to.eql(["{}\n", "{}\n"]);
    run.print("last words");
    run.exit(0);
    await rig.clock.run(following);
    expect(chunks.map((chunk) => atob(JSON.parse(chunk).Data))).to.eql(["last words"]);
  });

  it("reads no further ahead than the caller takes", async () => {
    run.print("x".repeat(100 * 65_536));
    const folder = rig.machine.disk.folderOf("a");
    const read = folder.read.bind(folder);
    let reads = 0;
    folder.read = (...args) => (reads++ === 0 && rig.network.cut("node", "s1"), read(...args));
    const answer = ask("files.logs", { ...logs, plain: "true" });
    await rig.clock.advance(1000);
    expect(reads).to.be.within(1, 20);
    rig.network.heal();
    await rig.clock.run(answer);
    expect(chunks.join("")).to.have.length(100 * 65_536);
  });

  it("lets go when the caller does", async () => {
    const timers = rig.clock.pendingTimers;
    await rig.clock.run(ask("files.logs", { ...logs, follow: "true" }, () => false));
    await rig.settle();
    expect(rig.clock.pendingTimers).to.equal(timers);
  });

  it("fails before the first chunk, with a code that says why", async () => {
    await rig.place("waiting", storedJob("k"), { PreviousAllocation: "a" });
    for (const [operation, params, code, words] of [
      ["files.cat", { id: "b", path }, "not-found", "Unknown allocation"],
      ["files.stream", { path: "nope" }, "not-found", "no such file"],
      ["files.logs", { ...logs, task: "nope", follow: "true" }, "invalid", "unknown task name"],
      ["files.logs", { ...logs, id: "waiting" }, "not-found", "not started yet"],
      ["files.logs", { ...logs, type: "both" }, "invalid", '"type"'],
      ["files.teleport", {}, "invalid", "does not know the operation"],
    ]) {
      const error = await rejection(fetch(operation, params));
      expect(error.message).to.include(words);
      expect([error.code, chunks]).to.eql([code, []]);
    }
  });
});
