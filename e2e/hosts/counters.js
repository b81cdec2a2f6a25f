// Writers whose every acknowledged write is checked. Each counts upwards in a variable of its own, and reads it back
// before the next write, so a write that is lost is missed however many follow it.
import { setTimeout as sleep } from "node:timers/promises";

export class Counters {
  acknowledged = 0;
  /** Of requests, with why. */
  failures = [];
  losses = [];
  slowestMs = 0;
  #counters;
  #through;
  #underWay = new Set();

  /** `through` gives the agent for the next request. */
  constructor(length, through) {
    this.#counters = Array.from({ length }, (_, i) => ({ path: `/v1/var/counters/${i}`, sure: 0, index: 0 }));
    this.#through = through;
  }

  async run(pauseMs, signal) {
    const count = async (counter) => {
      while (!signal.aborted) {
        await this.#step(counter).catch(({ message }) => this.failures.push(message));
        await sleep(pauseMs);
      }
    };
    await Promise.all(this.#counters.map(count));
  }

  /** Resolves once every request that is under way has ended. */
  async turn() {
    await Promise.allSettled(this.#underWay);
  }

  /** A last look, which must succeed. */
  async verify() {
    for (const counter of this.#counters) await this.#read(counter);
  }

  async #step(counter) {
    const next = (await this.#read(counter)) + 1;
    // With the check, a write that was given up on cannot land after a later one.
    const path = `${counter.path}?cas=${counter.index}`;
    await this.#timed((agent) => agent.api("PUT", path, { Items: { count: String(next) } }));
    counter.sure = next;
    this.acknowledged++;
  }

  async #read(counter) {
    const { Items, ModifyIndex = 0 } = await this.#timed((agent) =>
      agent.get(counter.path).catch((error) => {
        if (!error.message.includes(": 404 ")) throw error;
        return {};
      }),
    );
    const found = Number(Items?.count ?? 0);
    if (found < counter.sure)
      this.losses.push(`${counter.path} holds ${found}, after ${counter.sure} was acknowledged`);
    [counter.sure, counter.index] = [found, ModifyIndex];
    return found;
  }

  async #timed(ask) {
    const startMs = performance.now();
    const answer = ask(this.#through());
    this.#underWay.add(answer);
    try {
      return await answer;
    } finally {
      this.#underWay.delete(answer);
      this.slowestMs = Math.max(this.slowestMs, performance.now() - startMs);
    }
  }
}
