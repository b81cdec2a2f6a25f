import { text } from "node:stream/consumers";
import { runOnNode } from "@drover/api";
import { silentLogger, sleep } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { Rig, storedJob } from "../testing/rig.js";
import { DEFAULT_LIMITS, nextCulling } from "./garbage.js";

describe("choosing a client's garbage", () => {
  const held = (id, finishedAt, rest = {}) => ({
    id,
    finishedAt,
    isNeeded: false,
    mayBeNeeded: false,
    ...rest,
  });
  const all = [
    held("runs"),
    held("new", 9),
    held("wanted", 1, { mayBeNeeded: true }),
    held("old", 5),
    held("needed", 0, { isNeeded: true }),
  ];
  const doomed = (maxAllocations, UsedPercent = 0, InodesUsedPercent = 0) =>
    nextCulling(all, { UsedPercent, InodesUsedPercent }, { ...DEFAULT_LIMITS, maxAllocations })?.doomed.map(
      ({ id }) => id,
    );

  it("takes nothing at the limits", () => expect(doomed(5, 80, 70)).to.equal(undefined));

  it("takes the oldest finished first, what a successor may want last, and never what runs or is needed", () => {
    expect([4, 3, 1].map((most) => doomed(most))).to.eql([["old"], ["old", "new"], ["old", "new", "wanted"]]);
  });

  it("takes one at a time for room or inodes", () =>
    expect([doomed(5, 80.1), doomed(5, 0, 71)]).to.eql([["old"], ["old"]]));
});

describe("a client's garbage collection", () => {
  let rig, warnings;
  const start = (garbage = {}) => rig.start({ garbage });
  beforeEach(async () => {
    rig = new Rig();
    warnings = [];
    rig.log = { ...silentLogger, child: () => rig.log, warn: (_, message) => warnings.push(message) };
    await rig.listen("s1");
  });

  const batch = storedJob("b", { job: { Type: "batch" } });
  const migrating = storedJob("m", { group: { EphemeralDisk: { Migrate: true } } });
  const folders = () => rig.machine.disk.allocationIds;
  const stream = (name, params = {}) =>
    runOnNode(rig.client.handlers, { name, params }, new AbortController().signal);
  const ask = (name, params) => rig.clock.run(text(stream(name, params)));
  async function finish(...ids) {
    for (const id of ids) {
      rig.driver.running.find(({ spec }) => spec.allocationId === id).exit(0);
      await rig.settle();
    }
  }
  async function runOnce(...ids) {
    for (const id of ids) await rig.place(id, batch);
    await finish(...ids);
  }

  it("keeps to gc_max_allocs at each interval, and says of the logs that they were collected", async () => {
    await start({ maxAllocations: 2 });
    for (const id of ["a", "b", "c"]) await rig.place(id, batch);
    await finish("b", "a", "c");
    expect(folders()).to.eql(["a", "b", "c"]);
    await rig.clock.advance(60_000);
    expect(folders()).to.eql(["a", "c"]);
    for (const name of ["files.logs", "files.list", "allocations.snapshot"]) {
      const { code, message } = await rejection(ask(name, { id: "b", task: "main", type: "stdout" }));
      expect([code, message]).to.eql([
        "not-found",
        'The logs and files of allocation "b" were garbage collected, because the node had more than 2 allocations (gc_max_allocs).',
      ]);
    }
  });

  it("frees no more of a full disk than it must, before a new allocation starts, and warns why", async () => {
    await start();
    await runOnce("a", "b", "c");
    rig.machine.disk.fullness = () => ({ bytes: 75 + 5 * folders().length, inodes: 0 });
    let atStart;
    rig.driver.script = () => ((atStart = folders()), {});
    await rig.place("new", batch);
    expect(atStart).to.eql(["c", "new"]);
    expect(warnings[0]).to.match(
      /logs and files, because the node's disk was 90% full, and gc_disk_usage_threshold is 80/,
    );
  });

  it("neither runs a collected allocation again nor loses its report, across a power cut with no server", async () => {
    await start();
    rig.servers.ignores = (message) => "Reports" in message;
    await runOnce("a");
    await ask("allocations.gc", { id: "a" });
    rig.machine.cutPower();
    rig.crash();
    rig.servers.ignores = () => false;
    await start();
    expect([rig.report("a").ClientStatus, rig.driver.runs.length, folders()]).to.eql(["complete", 1, []]);
    expect((await rejection(ask("files.list", { id: "a" }))).message).to.include("an operator asked");
  });

  it("finishes a deletion that failed, or that an earlier agent began", async () => {
    await start();
    await runOnce("fails", "cut");
    const [fails, cut] = folders().map((id) => rig.machine.disk.folderOf(id));
    fails.remove = () => Promise.reject(new Error("busy"));
    expect((await rejection(ask("allocations.gc", { id: "fails" }))).message).to.include("busy");
    delete fails.remove;
    await rig.clock.advance(60_000);
    expect(folders()).to.eql(["cut"]);

    cut.remove = () => new Promise(() => {});
    void text(stream("nodes.gc"));
    await rig.settle();
    rig.crash();
    delete cut.remove;
    await start();
    expect(folders()).to.eql([]);
  });

  it("collects all that has finished when asked, but not what runs nor a folder that it has no record of", async () => {
    await start();
    await rig.machine.disk.folderOf("stranger").create();
    await rig.place("runs", batch);
    await runOnce("a", "b");
    expect((await rejection(ask("allocations.gc", { id: "runs" }))).message).to.include(
      "it has not finished",
    );
    await ask("nodes.gc");
    await ask("allocations.gc", { id: "a" });
    expect(folders()).to.eql(["stranger", "runs"]);
  });

  it("frees a disk that is too full for its store to be written", async () => {
    await start();
    await runOnce("a");
    rig.machine.store.write = () => Promise.reject(new Error("no space left"));
    rig.machine.disk.fullness = () => ({ bytes: 100, inodes: 0 });
    await rig.clock.advance(60_000);
    expect(folders()).to.eql([]);
  });

  describe("of a disk that follows its task", () => {
    beforeEach(async () => {
      await start({ maxAllocations: 2 });
      await rig.place("old", migrating);
      rig.machine.disk.folderOf("old").append("alloc/data/db", "rows");
      rig.servers.stop("old");
      await rig.settle();
    });

    it("waits until a successor on the node has inherited it", async () => {
      rig.machine.disk.fullness = () => ({ bytes: 99, inodes: 0 });
      await rig.place("new", migrating, { PreviousAllocation: "old" });
      expect(await ask("files.cat", { id: "new", path: "alloc/data/db" })).to.equal("rows");
      await rig.clock.advance(60_000);
      expect(folders()).to.eql(["new"]);
    });

    it("waits while it is being sent to another node", async () => {
      const sending = stream("allocations.snapshot", { id: "old", after_exit: "true" })[
        Symbol.asyncIterator
      ]();
      await sending.next();
      expect((await rejection(ask("allocations.gc", { id: "old" }))).message).to.include("on their way");
      await ask("nodes.gc");
      expect(folders()).to.eql(["old"]);
      await sending.return();
      await ask("nodes.gc");
      expect(folders()).to.eql([]);
    });

    it("takes younger folders first, until its successor has come", async () => {
      await runOnce("a");
      await runOnce("b");
      expect(folders()).to.eql(["old", "b"]);
      await ask("allocations.snapshot", { id: "old", after_exit: "true" });
      await runOnce("c");
      expect(folders()).to.eql(["b", "c"]);
    });

    it("hands on nothing of one that is half deleted", async () => {
      const old = rig.machine.disk.folderOf("old");
      const remove = old.remove.bind(old);
      old.remove = () => sleep(rig.clock, 5000, new AbortController().signal).then(remove);
      void text(stream("nodes.gc"));
      await rig.settle();
      await rig.place("new", storedJob("m", { group: { EphemeralDisk: { Sticky: true } } }, 1), {
        PreviousAllocation: "old",
      });
      await rig.clock.advance(6000);
      expect(rig.report("new").ClientStatus).to.equal("running");
      expect((await rejection(ask("files.cat", { id: "new", path: "alloc/data/db" }))).code).to.equal(
        "not-found",
      );
    });
  });
});
