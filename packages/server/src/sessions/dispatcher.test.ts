import { SimulatedClock } from "@drover/base/testing";
import { expect } from "chai";
import { Dispatcher } from "./dispatcher.js";

describe("the dispatcher", () => {
  let clock, dispatcher, served;
  beforeEach(() => {
    clock = new SimulatedClock();
    [dispatcher, served] = [new Dispatcher(clock), []];
  });

  function ask(count, size, signal = new AbortController().signal) {
    for (let i = 0; i < count; i++)
      dispatcher.turn({ size }, signal).then(
        () => served.push(i),
        () => {},
      );
  }

  it("lets a burst through at once, and then 500 a second, in order", async () => {
    ask(2000, 1);
    await clock.advance(0);
    expect(served).to.have.length(1024);
    await clock.advance(1000);
    expect(served).to.eql(Array.from({ length: 1524 }, (_, i) => i));
  });

  it("counts a long list as several messages", async () => {
    ask(1000, 100);
    await clock.advance(1000);
    expect(served.length).to.be.within(200, 230);
  });

  it("shares its time between full lists and news, so that neither waits for all of the other", async () => {
    const { signal } = new AbortController();
    const got = { lists: 0, news: 0 };
    for (let i = 0; i < 3000; i++)
      void dispatcher.turn({ size: 100, isFull: true }, signal).then(() => got.lists++);
    await clock.advance(0);
    got.lists = 0;
    for (let i = 0; i < 3000; i++)
      void dispatcher.turn({ size: 1, isFull: false }, signal).then(() => got.news++);
    await clock.advance(1000);
    expect(got.news).to.be.within(230, 270);
    expect(got.lists).to.be.within(32, 39);
  });

  it("gives no turn to a session that has ended", async () => {
    const ending = new AbortController();
    ask(2000, 1, ending.signal);
    await clock.advance(0);
    ending.abort();
    served = [];
    ask(1, 1);
    await clock.advance(50);
    expect(served).to.eql([0]);
  });
});
