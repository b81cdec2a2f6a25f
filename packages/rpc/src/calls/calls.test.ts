import { getEventListeners } from "node:events";
import { DroverError, seededRandom, silentLogger, sleep } from "@drover/base";
import { rejection, SimulatedClock } from "@drover/base/testing";
import { expect } from "chai";
import { forwardOperation, sharedCaller, sharedEndpoint } from "../index.js";
import { SimulatedNetwork } from "../testing/index.js";

describe("calls on a shared stream", () => {
  let clock, network, owner, invoke, started, aborted, logged, batches;

  /** Echoes a call's name after `Deadline` ms. */
  async function answer({ Name, Deadline: delayMs }, signalOf) {
    const signal = signalOf();
    started.push(Name);
    signal.addEventListener("abort", () => aborted.push(Name));
    if (delayMs > 0) await sleep(clock, delayMs, signal);
    if (Name === "refused") throw new DroverError("conflict", "No.", { hint: "Plan again." });
    if (Name === "bug") throw new TypeError("Oops.");
    return { Json: Name };
  }

  const counting = (codec, field) => ({
    ...codec,
    encode(message) {
      batches[field].push(message[field].length);
      return codec.encode(message);
    },
  });
  const method = {
    path: forwardOperation.path,
    request: counting(forwardOperation.request, "Calls"),
    response: counting(forwardOperation.response, "Replies"),
  };

  function startServer() {
    const log = { ...silentLogger, error: ({ err }) => logged.push(err.message) };
    return network.host("server").listen("server:80", [sharedEndpoint({ clock, log }, method, answer)]);
  }

  const ask = (Name, { delayMs = 0, signal = new AbortController().signal, Body } = {}) =>
    invoke({ Name, Deadline: delayMs, Body }, signal).then(({ Json }) => Json);
  const all = (promises) => clock.run(Promise.all(promises));
  const failure = (promise) => clock.run(rejection(promise));

  beforeEach(async () => {
    [clock, owner] = [new SimulatedClock(), new AbortController()];
    [started, aborted, logged, batches] = [[], [], [], { Calls: [], Replies: [] }];
    network = new SimulatedNetwork(clock, seededRandom(1));
    await startServer();
    const connection = network.host("client").connect("server:80");
    invoke = sharedCaller({
      connection,
      method,
      clock,
      signal: owner.signal,
      sizeOf: ({ Body }) => Body?.length ?? 0,
    });
  });

  it("share messages, 2,048 at most, and start in the order they were made", async () => {
    const names = Array.from({ length: 4118 }, (_, i) => String(i));
    expect(await all(names.slice(0, 3).map((name) => ask(name)))).to.eql(["0", "1", "2"]);
    expect(batches).to.eql({ Calls: [3], Replies: [3] });
    expect(await all(names.slice(3).map((name) => ask(name)))).to.eql(names.slice(3));
    expect(batches.Calls).to.eql([3, 2048, 2048, 19]);
    expect(started).to.eql(names);
  });

  it("are cut into more messages when they are large", async () => {
    await all(["a", "b", "c"].map((name) => ask(name, { Body: Buffer.alloc(600_000) })));
    expect(batches.Calls).to.eql([2, 1]);
  });

  it("do not wait behind a slow one", async () => {
    const slow = ask("slow", { delayMs: 5000 });
    expect(await clock.run(ask("quick"), 10)).to.equal("quick");
    expect(await clock.run(slow)).to.equal("slow");
  });

  it("fail one by one with the peer's error, which it logs only if it is a bug", async () => {
    const [refused, bug, fine] = await all([rejection(ask("refused")), rejection(ask("bug")), ask("fine")]);
    expect(refused)
      .to.be.instanceOf(DroverError)
      .and.include({ code: "conflict", message: "No.", hint: "Plan again." });
    expect(bug).to.include({ code: "internal", message: "Oops." });
    expect(fine).to.equal("fine");
    expect(logged).to.eql(["Oops."]);
  });

  for (const [when, afterMs] of [
    ["before it is sent", undefined],
    ["while it runs", 100],
  ]) {
    it(`abort the peer's work for one that is abandoned ${when}, and for no other`, async () => {
      const caller = new AbortController();
      const abandoned = rejection(ask("abandoned", { delayMs: 5000, signal: caller.signal }));
      const other = ask("other", { delayMs: 5000 });
      if (afterMs) await clock.advance(afterMs);
      caller.abort("bored");
      expect(await abandoned).to.equal("bored");
      expect(await clock.run(other)).to.equal("other");
      expect({ aborted, logged, replies: batches.Replies }).to.eql({
        aborted: ["abandoned"],
        logged: [],
        replies: [1],
      });
    });
  }

  it("are not sent with a signal that has already aborted", async () => {
    expect(await failure(ask("never", { signal: AbortSignal.abort("gone") }))).to.equal("gone");
    await clock.advance(100);
    expect(started).to.eql([]);
  });

  it("leave no listener on their signal", async () => {
    const { signal } = new AbortController();
    await all([ask("fine", { signal }), rejection(ask("refused", { signal }))]);
    expect(getEventListeners(signal, "abort")).to.eql([]);
  });

  it("have an unknown outcome if the stream breaks, none while the peer is down, and then go on", async () => {
    const cutOff = ask("cut off", { delayMs: 5000 });
    await clock.advance(100);
    network.crash("server");
    expect(await failure(cutOff)).to.include({ code: "outcome-unknown" });
    expect(await failure(ask("down"))).to.include({ code: "unavailable" });
    await startServer();
    expect(await clock.run(ask("back"))).to.equal("back");
    expect(started).to.eql(["cut off", "back"]);
  });

  it("end on both sides when the stream's owner aborts", async () => {
    const waiting = ask("waiting", { delayMs: 5000 });
    await clock.advance(100);
    owner.abort();
    expect(await failure(waiting)).to.include({ code: "outcome-unknown" });
    await clock.advance(100);
    expect({ aborted, logged }).to.eql({ aborted: ["waiting"], logged: [] });
  });
});
