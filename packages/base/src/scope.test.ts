import { getEventListeners } from "node:events";
import { expect } from "chai";
import { sleep } from "./clock.js";
import { untilAborted, withDeadline, withScope } from "./scope.js";
import { rejection, SimulatedClock } from "./testing/index.js";

describe("background work", () => {
  let clock, parent, events;

  beforeEach(() => {
    [clock, parent, events] = [new SimulatedClock(), new AbortController(), []];
  });
  afterEach(() => {
    expect(getEventListeners(parent.signal, "abort")).to.eql([]);
    expect(clock.pendingTimers).to.equal(0);
  });

  const scoped = (body) => clock.run(withScope(parent.signal, body));
  const pause = (ms) => sleep(clock, ms, new AbortController().signal);
  const slowToLeave = async (signal) => {
    await untilAborted(signal);
    await pause(10);
    events.push("left");
  };

  describe("in a scope", () => {
    it("is awaited, even if it was spawned after the body returned", async () => {
      await scoped((scope) =>
        scope.spawn("child", async () => {
          await pause(10);
          scope.spawn("grandchild", () => pause(10));
        }),
      );
      expect(clock.monotonicMs()).to.equal(20);
    });

    it("is aborted and awaited when a sibling fails, whose error is reported with its name", async () => {
      const failing = scoped((scope) => {
        scope.spawn("slow", slowToLeave);
        scope.spawn("second", (signal) =>
          untilAborted(signal).then(() => Promise.reject(new Error("second"))),
        );
        scope.spawn("first", () => {
          throw new Error("boom");
        });
      });
      expect(await rejection(failing)).to.include({ message: "boom", task: "first" });
      expect(events).to.eql(["left"]);
      expect(parent.signal.aborted).to.equal(false);
    });

    it("ends without an error when the scope is closed, and no more starts", async () => {
      await scoped((scope) => {
        scope.spawn("slow", slowToLeave);
        scope.spawn("sleeper", (signal) => sleep(clock, 5000, signal));
        scope.close();
        scope.spawn("late", async () => void events.push("late"));
      });
      expect(events).to.eql(["left"]);
    });

    it("ends without an error when the parent aborts, whatever the reason", async () => {
      clock.after(5, () => parent.abort(new Error("deposed")));
      await scoped(({ signal }) => sleep(clock, 5000, signal));
      expect(clock.monotonicMs()).to.equal(5);
      await scoped(() => void events.push("ran"));
      expect(events).to.eql([]);
    });

    it("fails if an abort that is not the scope's reaches it", async () => {
      const error = await rejection(scoped(() => sleep(clock, 1, AbortSignal.abort())));
      expect(error).to.include({ name: "AbortError", task: "main" });
    });
  });

  describe("with a deadline", () => {
    const late = new Error("too late");
    const taking = (ms) =>
      clock.run(
        withDeadline({ clock, signal: parent.signal, timeoutMs: 100, reason: () => late }, (signal) =>
          sleep(clock, ms, signal).then(() => "done"),
        ),
      );

    it("gives its result in time", async () => {
      expect(await taking(99)).to.equal("done");
    });

    it("is aborted with the given reason after that", async () => {
      expect(await rejection(taking(101))).to.equal(late);
    });

    it("still follows its parent", async () => {
      clock.after(5, () => parent.abort("gone"));
      expect(await rejection(taking(50))).to.equal("gone");
    });
  });
});
