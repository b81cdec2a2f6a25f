import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect } from "chai";
import * as fc from "fast-check";
import { logIndexes } from "../../../files/layout.js";
import { scratchAllocation } from "../../../testing/scratch.js";
import { Bookmark } from "./bookmark.js";
import { Doubter } from "./doubt.js";
import { LogCopy } from "./log-copy.js";
import { instantOf, messages } from "./messages.js";

const stampAt = (second: number) => new Date(1.7e12 + second * 1000).toISOString().replace("Z", "000001Z");

function rethrow(error) {
  throw error;
}

/** An agent that dies before it can note that a batch is done. */
class Doomed extends Bookmark {
  override write(place) {
    if (place.stdout?.pending || place.stderr?.pending) super.write(place);
  }
}

describe("a container's log", () => {
  let root, owner;
  before(async () => {
    const scratch = await scratchAllocation();
    root = scratch.root;
    const logs = { maxFiles: 1000, maxFileBytes: 40 };
    owner = { allocationId: "a1", taskName: "t", paths: scratch.folder.pathsOf("t"), logs };
  });
  after(() => rmSync(root, { recursive: true }));

  const filesOf = (stream) =>
    logIndexes(readdirSync(owner.paths.logs), "t", stream).map((i) =>
      join(owner.paths.logs, `t.${stream}.${i}`),
    );
  const textOf = (stream) =>
    filesOf(stream)
      .map((path) => readFileSync(path, "utf8"))
      .join("");

  /** Takes back all but `keptBytes`, as if the rest had yet to be written. */
  function cutTo(stream, keptBytes) {
    for (const path of filesOf(stream)) {
      const { size } = statSync(path);
      if (keptBytes < 0) rmSync(path);
      else if (keptBytes < size) truncateSync(path, keptBytes);
      keptBytes -= size;
    }
  }

  it("is copied exactly once, wherever its readers die", () => {
    const line = fc.record({
      stream: fc.constantFrom("stdout", "stderr"),
      gap: fc.constantFrom(0, 0, 1, 100),
    });
    const life = fc.record({
      batches: fc.array(fc.integer({ min: 1, max: 6 }), { maxLength: 4 }),
      written: fc.nat(40),
    });
    const property = fc.property(
      fc.array(line, { maxLength: 25, size: "max" }),
      fc.array(life),
      (lines, lives) => {
        rmSync(owner.paths.logs, { recursive: true });
        mkdirSync(owner.paths.logs);
        new Bookmark(root, "run").remove();
        let second = 0;
        const log = lines.map(({ stream, gap }, i) => ({
          stream,
          stamp: stampAt((second += gap)),
          content: Buffer.from(`line ${i}\n`),
        }));
        const sentTo = (copy) => {
          const shortest = log.findLastIndex((message) => copy.hasPassed(message));
          return shortest >= 0
            ? log.slice(shortest)
            : log.filter(({ stamp }) => Date.parse(stamp) / 1000 >= copy.since);
        };

        for (const { batches, written } of lives) {
          let bookmark = new Bookmark(root, "run");
          const current = { read: () => bookmark.read(), write: (place) => bookmark.write(place) };
          const copy = new LogCopy(owner, current as Bookmark, rethrow);
          const sent = sentTo(copy);
          for (const size of batches) copy.add(sent.splice(0, size));
          const [out, err] = [textOf("stdout").length, textOf("stderr").length];
          bookmark = new Doomed(root, "run");
          copy.add(sent.splice(0, 5));
          const left = Math.max(0, written - (textOf("stdout").length - out));
          cutTo("stdout", out + written);
          cutTo("stderr", err + left);
        }
        const last = new LogCopy(owner, new Bookmark(root, "run"), rethrow);
        last.add(sentTo(last));
        for (const stream of ["stdout", "stderr"])
          expect(textOf(stream)).to.equal(
            log
              .filter((one) => one.stream === stream)
              .map(({ content }) => content)
              .join(""),
          );
      },
    );
    const sharedStamps = [0, 0, 0, 0, 0, 0, 0, 100, 0, 0, 100, 0, 0].map((gap, i) => ({
      stream: [8, 10, 11].includes(i) ? "stderr" : "stdout",
      gap,
    }));
    const deaths = [
      { batches: [4, 2, 1], written: 21 },
      { batches: [], written: 0 },
    ];
    fc.assert(property, { numRuns: 100, examples: [[sharedStamps, deaths]] });
  });

  it("is read again from the start of a long line, however much of the other stream has come since", () => {
    const roomy = { ...owner, logs: { maxFiles: 1, maxFileBytes: 1 << 20 } };
    const said = (stream, second, text) => ({ stream, stamp: stampAt(second), content: Buffer.from(text) });
    const log = [
      said("stdout", 1, "a\n"),
      said("stderr", 2, ".".repeat(16_384)),
      said("stdout", 500, "b\n"),
      said("stdout", 600, "c\n"),
    ];
    new LogCopy(roomy, new Bookmark(root, "long"), rethrow).add(log);
    const next = new LogCopy(roomy, new Bookmark(root, "long"), rethrow);
    expect(log.map((message) => next.hasPassed(message))).to.eql([true, false, false, false]);
    expect(next.since).to.be.below(Date.parse(stampAt(2)) / 1000);
  });

  it("is read from a terminal's stream however it is cut, with no stamp left inside a long line", async () => {
    const sent = Buffer.from(`${stampAt(1)} a b\r\n${stampAt(2)} long ${stampAt(2)} line\n${stampAt(3)} end`);
    const read: string[] = [];
    for await (const batch of messages(Readable.from([...sent].map((byte) => Buffer.of(byte))), true))
      read.push(...batch.map(({ content }) => content.toString()));
    expect(read).to.eql(["a b\r\n", "long ", "line\n", "end"]);
  });

  it("is doubted when it comes late or out of order, unless Docker had it already", () => {
    const doubts = (nowSecond, ...seconds) => {
      let now = 10;
      const isDoubtful = new Doubter({ now: () => Date.parse(stampAt(now)) * 1e6 }, Infinity).begin();
      now = nowSecond;
      return seconds.map((second) => isDoubtful({ stream: "stdout", stamp: stampAt(second), content: "" }));
    };
    expect(doubts(20, 2, 2, 1, 20)).to.eql([false, false, false, false]);
    expect(doubts(20, 2, 19)).to.eql([false, true]);
    expect(doubts(20, 20, 20)).to.eql([false, true]);
    expect(doubts(20, 20, 5)).to.eql([false, true]);
  });

  it("is doubted after a gap in a flood, where a file may be missing though nothing is late", () => {
    const isDoubtedAfterGap = ([bytes, fileBytes]) => {
      let now = 10;
      const doubter = new Doubter({ now: () => Date.parse(stampAt(now)) * 1e6 }, fileBytes);
      const arrives = (isDoubtful, size) =>
        isDoubtful({ stream: "stdout", stamp: stampAt(now), content: "x".repeat(size) });
      arrives(doubter.begin(), bytes);
      const isDoubtful = doubter.begin();
      now = 10.05;
      return arrives(isDoubtful, 1);
    };
    const logs = [
      [100_000, 500_000],
      [1000, 500_000],
      [100_000, 10 << 20],
    ];
    expect(logs.map(isDoubtedAfterGap)).to.eql([true, false, false]);
  });

  it("is stamped to the nanosecond, in any zone", () => {
    expect(instantOf("2023-11-14T23:13:20.000000001+01:00")).to.equal(1_700_000_000_000_000_001n);
  });
});
