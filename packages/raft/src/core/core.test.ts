// Rules whose breach needs so rare an order of events that only a script of messages is sure to show it.
import { seededRandom } from "@drover/base";
import { expect } from "chai";
import { DEFAULT_TUNING } from "../tuning.js";
import { Core } from "./core.js";
import { COMMAND } from "./entry.js";
import { Log } from "./log.js";

const entry = (index, term) => ({ index, term, kind: COMMAND, data: Buffer.alloc(0) });

/** Server "a" of three voters, with one synced entry for each of `terms`. */
function serverWith(terms, vote = { term: terms.at(-1), votedFor: undefined }, nowMs = () => 0) {
  const log = new Log(
    { index: 0, term: 0 },
    ["a", "b", "c"].map((id) => ({ id, raftAddress: id, voter: true })),
  );
  for (const term of terms) log.recover(entry(log.lastIndex + 1, term));
  return new Core({ id: "a", log, vote, tuning: DEFAULT_TUNING, random: seededRandom(1), nowMs });
}

/** Syncs all that the core asks for, and gives the bodies of what it sends. */
function work(core) {
  const { write, messages } = core.takeWork();
  if (write) core.written();
  return [...messages.map(({ body }) => body), ...(write ? work(core) : [])];
}

function elect(core) {
  for (const pre of [true, false]) {
    work(core);
    core.receive("b", { term: core.term, body: { type: "voteReply", pre, granted: true, inDoubt: false } });
  }
  work(core);
  return core;
}

function votes(core, from, term, [lastIndex, lastTerm]) {
  core.receive(from, { term, body: { type: "voteRequest", pre: false, lastIndex, lastTerm } });
  return work(core).find(({ type }) => type === "voteReply").granted;
}

function accept(core, from, index, round = 0) {
  core.receive(from, { term: core.term, body: { type: "accepted", index, round } });
  work(core);
}

describe("Raft's core", () => {
  it("sends no vote until it is synced", () => {
    const core = serverWith([1]);
    core.receive("b", { term: 2, body: { type: "voteRequest", pre: false, lastIndex: 1, lastTerm: 1 } });
    expect(core.takeWork()).to.deep.include({ write: { vote: { term: 2, votedFor: "b" } }, messages: [] });
    expect(core.takeWork().messages).to.eql([]);
    core.written();
    expect(work(core)).to.eql([{ type: "voteReply", pre: false, granted: true, inDoubt: false }]);
  });

  it("votes for one server in a term, across a restart too", () => {
    const core = serverWith([1], { term: 2, votedFor: "b" });
    expect([votes(core, "c", 2, [1, 1]), votes(core, "b", 2, [1, 1])]).to.eql([false, true]);
    expect([votes(core, "c", 3, [1, 1]), votes(core, "b", 3, [1, 1])]).to.eql([true, false]);
  });

  it("votes only for a log that ends in a later term, or in the same term and no earlier", () => {
    const ends = [
      [9, 1],
      [2, 2],
      [3, 2],
      [1, 3],
    ];
    expect(ends.map((end) => votes(serverWith([1, 2, 2]), "b", 4, end))).to.eql([false, false, true, true]);
  });

  it("commits an older term's entry only by way of one of its own", () => {
    const core = elect(serverWith([1, 1]));
    accept(core, "b", 2);
    expect(core.log.commitIndex).to.equal(0);
    accept(core, "b", 3);
    expect(core.log.commitIndex).to.equal(3);
  });

  it("sends no entries that it began to load in an earlier term of its own", () => {
    let nowMs = 0;
    const core = serverWith([1, 1], undefined, () => nowMs);
    /** Leads, hears that "b" has nothing, and gives the errand that loads entries for it. */
    const lead = () => {
      const body = { type: "rejected", attempt: 1, hintIndex: 0, hintTerm: 0, round: 0 };
      core.receive("b", { term: elect(core).term, body });
      return core.takeWork().errands.find(({ type, peer }) => type === "load" && peer === "b");
    };
    const load = (errand, terms) => {
      core.replicaFor(errand)?.loaded(terms.map((term, i) => entry(i + 1, term)));
      return work(core).flatMap(({ entries = [] }) => entries.map(({ term }) => term));
    };
    const stale = lead();
    const replacement = { previousIndex: 1, previousTerm: 1, entries: [entry(2, 3)] };
    core.receive("c", { term: 3, body: { type: "append", commitIndex: 0, round: 0, ...replacement } });
    nowMs += 2 * DEFAULT_TUNING.electionMs;
    const fresh = lead();
    expect(load(stale, [1, 1])).to.eql([]);
    expect(load(fresh, [1])).to.eql([1, 3, 4]);
  });

  it("confirms a read only with answers to what it sent after the read began", () => {
    const core = elect(serverWith([1]));
    accept(core, "b", 2);
    const answers = [];
    core.read((index) => answers.push(index));
    const [{ round }] = work(core);
    accept(core, "b", 2, round - 1);
    expect(answers).to.eql([]);
    accept(core, "c", 0, round);
    expect(answers).to.eql([2]);
  });

  it("asks only the quickest majority to confirm a read, and turns to others when that falls silent", () => {
    let nowMs = 0;
    const core = elect(serverWith([1], undefined, () => nowMs));
    for (const id of ["b", "c"]) accept(core, id, 2);
    let answered = 0;
    const asked = () =>
      core.takeWork().messages.flatMap(({ to, body }) => (body.type === "append" ? to : []));
    const read = () => {
      core.read(() => answered++);
      return asked();
    };
    const confirm = (id) => {
      nowMs++;
      accept(core, id, 2, core.leader.round);
    };
    expect(read()).to.eql(["b", "c"]);
    confirm("c");
    confirm("b");
    expect(read()).to.eql(["c"]);
    nowMs += DEFAULT_TUNING.heartbeatMs;
    expect(asked()).to.eql(["b", "c"]);
    confirm("b");
    expect([answered, read()]).to.eql([2, ["b"]]);
  });

  it("changes no membership before it has committed in its own term", () => {
    let nowMs = 0;
    const core = elect(serverWith([1], undefined, () => nowMs));
    core.leader.autopilot.welcome({ id: "d", raftAddress: "d" });
    nowMs += DEFAULT_TUNING.heartbeatMs;
    accept(core, "b", 1);
    core.petition({ type: "remove", memberId: "c" });
    expect(core.log.membership.members).to.have.length(3);
    nowMs += DEFAULT_TUNING.heartbeatMs;
    accept(core, "b", 2);
    expect(core.log.membership.members.at(-1)).to.include({ id: "d", voter: false });
  });
});
