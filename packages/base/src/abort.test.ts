import { getEventListeners, once } from "node:events";
import { PassThrough } from "node:stream";
import { expect } from "chai";
import { lightController, whenAborted } from "./abort.js";

describe("waiting for an abort", () => {
  it("takes one listener however many wait, and none once they have stopped", () => {
    const { signal } = new AbortController();
    const cancels = Array.from({ length: 1000 }, () => whenAborted(signal, () => {}));
    expect(getEventListeners(signal, "abort")).to.have.length(1);
    for (const cancel of cancels) cancel();
    expect(getEventListeners(signal, "abort")).to.eql([]);
  });

  it("calls back in order, except for those that are cancelled or added meanwhile", () => {
    const controller = new AbortController();
    const called = [];
    const wait = (name, then = () => {}) =>
      whenAborted(controller.signal, () => {
        called.push(name);
        then();
      });
    wait("cancelled early")();
    wait("first", () => {
      cancel();
      wait("late");
    });
    const cancel = wait("cancelled late");
    wait("last");
    controller.abort();
    expect(called).to.eql(["first", "last"]);
  });
});

describe("a light signal", () => {
  it("aborts once, and keeps its first reason", () => {
    const controller = lightController();
    const { signal } = controller;
    const heard = [];
    whenAborted(signal, () => heard.push("waiter"));
    signal.addEventListener("abort", () => heard.push("listener"));
    signal.throwIfAborted();
    controller.abort();
    controller.abort(new Error("late"));
    expect([heard, signal.aborted, signal.reason.name]).to.eql([["waiter", "listener"], true, "AbortError"]);
    expect(() => signal.throwIfAborted()).to.throw(signal.reason);
  });

  it("is taken by Node's own functions", async () => {
    const controller = lightController();
    const { signal } = controller;
    const stream = new PassThrough({ signal });
    const waits = [once(new EventTarget(), "never", { signal }), once(stream, "end")];
    controller.abort();
    const outcomes = await Promise.allSettled(waits);
    expect(outcomes.map(({ reason }) => reason?.name)).to.eql(["AbortError", "AbortError"]);
  });
});
