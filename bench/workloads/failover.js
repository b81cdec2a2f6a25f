// One writer registers a job at a time through a follower, pauses 10 ms, and never tries again.
import { ok } from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { jobOf, register } from "../jobs.js";
import { median } from "../meters.js";

const PATIENCE_MS = 10_000;

class Writer {
  through;
  /** Each has the job's `id`, and when it was sent and answered. */
  acknowledged = [];
  failures = 0;
  #isStopped = false;
  #writing;
  #latest;

  constructor(through) {
    this.through = through;
    this.#writing = this.#write();
  }

  async #write() {
    for (let i = 0; !this.#isStopped; i++, await sleep(10)) {
      const [id, sentMs] = [`job-${i}`, performance.now()];
      this.#latest = register(this.through, jobOf(id, { count: 0 }), PATIENCE_MS).then(
        () => this.acknowledged.push({ id, sentMs, atMs: performance.now() }),
        () => this.failures++,
      );
      await this.#latest;
    }
  }

  async moveTo(server) {
    this.through = server;
    await this.#latest;
  }

  /** Gives the first write that was sent after that moment and acknowledged. */
  firstAfter(trial, momentMs) {
    return trial.until("a write", () => this.acknowledged.find(({ sentMs }) => sentMs > momentMs));
  }

  async stop(trial) {
    this.#isStopped = true;
    await this.#writing;
    for (const server of trial.servers) {
      const ids = new Set((await trial.until("its jobs", () => server.get("/v1/jobs"))).map(({ ID }) => ID));
      ok(
        this.acknowledged.every(({ id }) => ids.has(id)),
        `${server.name} has lost a write.`,
      );
    }
  }
}

const whole = (trial) =>
  trial.until("every server to be healthy", async () => {
    const leader = await trial.leader();
    return (await leader.get("/v1/operator/autopilot/health")).FailureTolerance === 1 && leader;
  });

const losingLeaders = (times, strike, mend) => async (trial) => {
  trial.startServers(3);
  const writer = new Writer(await whole(trial));
  const stalls = [];
  try {
    for (let i = 0; i < times; i++) {
      const leader = await whole(trial);
      await writer.moveTo(trial.servers.find((server) => server !== leader));
      await writer.firstAfter(trial, performance.now());
      const struckMs = performance.now();
      await strike(leader);
      stalls.push((await writer.firstAfter(trial, struckMs)).atMs - struckMs);
      mend(leader);
      await trial.until("it to answer", () => leader.get("/v1/jobs?per_page=1"));
    }
  } finally {
    await writer.stop(trial);
  }
  return { stall_ms: median(stalls), failed: writer.failures };
};

async function rolling(trial) {
  trial.startServers(3);
  const leader = await whole(trial);
  const order = [...trial.servers.filter((server) => server !== leader), leader];
  const writer = new Writer(order[1]);
  try {
    for (const server of order) {
      await writer.moveTo(order.find((other) => other !== server && other !== leader));
      await writer.firstAfter(trial, performance.now());
      await server.kill("SIGINT");
      server.start();
      await trial.until("it to answer", () => server.get("/v1/jobs?per_page=1"));
      await whole(trial);
    }
  } finally {
    await writer.stop(trial);
  }
  const gaps = writer.acknowledged.slice(1).map(({ atMs }, i) => atMs - writer.acknowledged[i].atMs);
  return { longest_gap_ms: Math.max(...gaps), failed: writer.failures };
}

export const failover = {
  crash: losingLeaders(
    5,
    (leader) => leader.kill(),
    (leader) => leader.start(),
  ),
  freeze: losingLeaders(
    3,
    (leader) => leader.signal("SIGSTOP"),
    (leader) => leader.signal("SIGCONT"),
  ),
  rolling,
};
