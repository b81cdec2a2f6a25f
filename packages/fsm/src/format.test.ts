// level-N.json holds a log and the snapshot that it led to, as written at feature level N. Clusters have such data on
// disk, so only the latest level's file can change, and only until it is released. To change it, add to
// testing/sample-history.ts and run `npm run sample-history`.
import { readFileSync } from "node:fs";
import { FEATURE_LEVEL, unpack } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { commands } from "./commands/commands.js";
import { decodeEntry } from "./entry.js";
import { ReplicatedState } from "./state.js";
import { ONLY_ROW } from "./tables/tables.js";
import { LoneState } from "./testing/lone-state.js";

function storedAt(level) {
  const stored = JSON.parse(readFileSync(new URL(`./level-${level}.json`, import.meta.url), "utf8"));
  const decoded = (list) => list.map((text) => Buffer.from(text, "base64"));
  return { log: decoded(stored.log), snapshot: decoded(stored.snapshot) };
}

async function* inTurn(slices) {
  yield* slices;
}

/** Every slice, decoded, with its rows in a fixed order. */
function contents(slices) {
  const inOrder = (rows) => rows?.map((row) => JSON.stringify(row)).sort((a, b) => (a < b ? -1 : 1));
  return [...slices].map(unpack).map((slice) => ({ ...slice, rows: inOrder(slice.rows) }));
}

for (let level = 1; level <= FEATURE_LEVEL; level++)
  describe(`data stored at feature level ${level}`, () => {
    const { log, snapshot } = storedAt(level);

    it("replays to the same state, which is written in that level's format", () => {
      const state = new ReplicatedState();
      for (const [i, entry] of log.entries()) state.apply(i + 1, entry);
      expect(state.level).to.equal(level);
      expect(contents(state.snapshot())).to.eql(contents(snapshot));
    });

    it("restores whole", async () => {
      const state = new ReplicatedState();
      await state.restore(log.length, inTurn(snapshot));
      expect(contents(state.snapshot())).to.eql(contents(snapshot));
    });

    it("is refused by a build of the level before, which stays as it was", async () => {
      const state = new ReplicatedState(level - 1);
      const { message } = await rejection(state.restore(log.length, inTurn(snapshot)));
      expect([message.includes(`needs feature level ${level}`), state.index]).to.eql([true, 0]);
    });
  });

describe("the latest feature level's sample", () => {
  it("holds every command", () => {
    const types = storedAt(FEATURE_LEVEL).log.map((entry) => decodeEntry(0, entry).type);
    expect([...new Set(types)]).to.have.members(Object.keys(commands));
  });
});

describe("the migration to level 2", () => {
  /** Tokens, and no trace of a bootstrap. */
  async function openRegion() {
    const slices = storedAt(1).snapshot.filter((bytes) => unpack(bytes).table !== "aclBootstrap");
    const state = new LoneState();
    await state.restore(0, inTurn(slices));
    expect(state.tables.aclBootstrap.get(ONLY_ROW)).to.equal(undefined);
    return state;
  }

  it("closes a region that has tokens to a bootstrap, and no other", async () => {
    const [open, fresh] = [await openRegion(), new LoneState()];
    for (const state of [open, fresh]) state.raise(2);
    expect([open, fresh].map(({ tables }) => tables.aclBootstrap.size)).to.eql([1, 0]);
  });

  it("is also made to an older backup as it is restored", async () => {
    const state = new LoneState();
    state.raise(2);
    state.stage((await openRegion()).backup());
    state.run("restore.swap", null);
    expect([state.level, state.tables.aclBootstrap.size]).to.eql([2, 1]);
  });
});
