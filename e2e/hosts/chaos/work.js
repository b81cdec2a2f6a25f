// What the cluster's users do meanwhile. Any request may fail, but none that was acknowledged may be lost.
import { deepEqual, ok } from "node:assert/strict";
import { chmodSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { randomBelow } from "@drover/base";
import { shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { Counters } from "../counters.js";

export const TASK = "sleep 86400";
const SOON = { Attempts: 0, Delay: "5s", DelayFunction: "constant", Unlimited: true };
const PACE = { MaxParallel: 2, MinHealthyTime: "1s" };

const SERVICES = {
  web: { count: 6, group: { Update: PACE } },
  api: { count: 4, group: { Update: { ...PACE, Canary: 1, AutoPromote: true } }, task: { Driver: "exec" } },
  store: { count: 2, group: { Update: PACE, Disconnect: { LostAfter: "1m" } } },
  agent: { type: "system" },
};

export class Work {
  counters = new Counters(4, () => this.#anyAgent());
  #fleet;
  #random;
  /** Of each job, the last that was acknowledged. */
  #revisions = Object.fromEntries(Object.keys(SERVICES).map((id) => [id, 0]));
  #dispatched = [];
  #drains = 0;
  #losses = [];
  /** Each dispatched task leaves a file here. */
  #done;

  constructor(fleet, random) {
    this.#fleet = fleet;
    this.#random = random;
    this.#done = join(fleet.root, "done");
  }

  get tally() {
    return {
      writes: this.counters.acknowledged,
      "failed writes": this.counters.failures.length,
      deployments: Object.values(this.#revisions).reduce((sum, one) => sum + one),
      dispatches: this.#dispatched.length,
      drains: this.#drains,
    };
  }

  /** How many allocations each job should have. */
  get counts() {
    return Object.entries(SERVICES).map(([id, { count = this.#fleet.clients.length }]) => [id, count]);
  }

  async begin() {
    mkdirSync(this.#done);
    chmodSync(this.#done, 0o777);
    const group = { ReschedulePolicy: SOON };
    const chore = shellJob("chore", `sleep 1; touch ${this.#done}/$NOMAD_META_ticket`, {
      type: "batch",
      group,
    });
    await this.#fleet.submit({ ...chore, ParameterizedJob: { MetaRequired: ["ticket"] } });
    for (const id of Object.keys(SERVICES)) await this.#fleet.submit(this.#jobOf(id, 0));
    for (const [id, count] of this.counts) await this.#fleet.allocations(id, { count });
  }

  async run(signal) {
    const every = async (meanMs, act) => {
      while (!signal.aborted) {
        await act().catch(() => {});
        await sleep(2 * meanMs * this.#random.float(), undefined, { signal }).catch(() => {});
      }
    };
    let tickets = 0;
    await Promise.all([
      this.counters.run(200, signal),
      every(4000, () => this.#deploy(this.#pick(Object.keys(SERVICES)))),
      every(1500, () => this.#dispatch(String(tickets++))),
      every(15_000, () => this.#drain(signal)),
    ]);
    await this.#windDown();
  }

  async verify() {
    await this.counters.verify();
    for (const id of Object.keys(SERVICES)) await this.#check(id);
    deepEqual([...this.counters.losses, ...this.#losses], []);
    const { writes, deployments, dispatches } = this.tally;
    ok(writes > 0 && deployments > 0 && dispatches > 0, "Some kind of work never succeeded.");
    const allRan = () => {
      const done = new Set(readdirSync(this.#done));
      deepEqual(
        this.#dispatched.filter((ticket) => !done.has(ticket)),
        [],
      );
      return true;
    };
    await until("every dispatch to have run", allRan, 60_000);
  }

  #pick(choices) {
    return choices[randomBelow(this.#random, choices.length)];
  }

  #anyAgent() {
    return this.#pick(this.#fleet.members);
  }

  #jobOf(id, revision) {
    const { type, count, group, task } = SERVICES[id];
    const policies = type ? {} : { ReschedulePolicy: SOON, Migrate: PACE };
    const job = shellJob(id, `echo started; exec ${TASK}`, {
      type,
      count,
      group: { ...policies, ...group },
      task,
    });
    return { ...job, Meta: { revision: String(revision) } };
  }

  async #check(id) {
    const sure = this.#revisions[id];
    const { Meta, JobModifyIndex } = await this.#anyAgent().get(`/v1/job/${id}`);
    if (Meta.revision < sure)
      this.#losses.push(`${id} is at revision ${Meta.revision}, after ${sure} was acknowledged`);
    return { revision: Number(Meta.revision), JobModifyIndex };
  }

  async #deploy(id) {
    const { revision, JobModifyIndex } = await this.#check(id);
    const Job = this.#jobOf(id, revision + 1);
    await this.#anyAgent().api("PUT", "/v1/jobs", { Job, EnforceIndex: true, JobModifyIndex });
    this.#revisions[id] = revision + 1;
  }

  async #dispatch(ticket) {
    await this.#anyAgent().api("PUT", "/v1/job/chore/dispatch", { Meta: { ticket } });
    this.#dispatched.push(ticket);
  }

  async #drain(signal) {
    await this.#undrain();
    const { ID } = this.#pick(await this.#anyAgent().get("/v1/nodes"));
    await this.#anyAgent().api("PUT", `/v1/node/${ID}/drain`, { DrainSpec: { Deadline: 10e9 } });
    this.#drains++;
    await sleep(12_000, undefined, { signal });
    await this.#undrain();
  }

  async #undrain() {
    for (const { ID, SchedulingEligibility } of await this.#anyAgent().get("/v1/nodes"))
      if (SchedulingEligibility !== "eligible")
        await this.#anyAgent().api("PUT", `/v1/node/${ID}/drain`, { DrainSpec: null, MarkEligible: true });
  }

  /** Ending a drain is the only help that the cluster gets. */
  #windDown() {
    return until("the last drain to end", () => this.#undrain().then(() => true), 90_000);
  }
}
