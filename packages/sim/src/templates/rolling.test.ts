import { hours } from "@drover/base";
import { expect } from "chai";
import { restoreBackup, saveBackup } from "../backups.js";
import { story } from "../story.js";
import {
  envTemplate,
  eventsOf,
  filesOf,
  launch,
  put,
  runsOf,
  template,
  valueAt,
  valuesOf,
} from "./fixtures.js";

const PATH = "nomad/jobs/web";
const MIN_HEALTHY_MS = 5000;
const Networks = [{ DynamicPorts: [{ Label: "http" }] }];
const Checks = [{ Name: "up", Type: "http", Path: "/", Interval: "1s", Timeout: "1s" }];
const Services = [{ Name: "web", Provider: "nomad", PortLabel: "http", Checks }];

/** A task whose value starts with "crash" exits, and one with "sick" fails its check. */
function rollStory(play, shape = { servers: 1, clients: 3 }) {
  const machine = {
    script: ({ env }) => (env.VALUE?.startsWith("crash") ? { exitAfterMs: 500, exitCode: 1 } : {}),
    responder: (_, run) => ({ statusCode: run.isSick || run.spec.env.VALUE?.startsWith("sick") ? 500 : 200 }),
  };
  return story({ ...shape, machine }, (cluster) => play(new Web(cluster), cluster));
}

/** A service of six, with a rolling template. */
class Web {
  /** The most of the six that have been unproven at once, as the machines saw it. */
  mostDown = 0;
  #cluster;
  #sinceMs = new Map();
  #count = 6;

  constructor(cluster) {
    this.#cluster = cluster;
  }

  async start({
    MaxParallel = 1,
    Count = 6,
    templates = [envTemplate("web", { Rolling: true })],
    ...parts
  } = {}) {
    await put(this.#cluster, PATH, "a");
    this.#count = Count;
    await this.register({ MaxParallel, templates, ...parts });
    await this.pass(20);
    this.mostDown = 0;
  }

  register({ MaxParallel = 1, templates = [envTemplate("web", { Rolling: true })], group = {}, ...parts }) {
    const Update = { MaxParallel, MinHealthyTime: "5s", HealthyDeadline: "30s" };
    const RestartPolicy = { Attempts: 1, Delay: "1s" };
    const own = { Count: this.#count, Update, RestartPolicy, Networks, Services, ...group };
    return launch(this.#cluster, "web", templates, { ...parts, group: own });
  }

  async set(value, seconds) {
    await put(this.#cluster, PATH, value);
    await this.pass(seconds);
  }

  async pass(seconds) {
    const { clock } = this.#cluster;
    const watch = () => {
      const nowMs = clock.monotonicMs();
      const well = this.running.filter(
        ({ spec, isSick }) => !isSick && !/^(crash|sick)/.test(spec.env.VALUE),
      );
      for (const run of well) if (!this.#sinceMs.has(run)) this.#sinceMs.set(run, nowMs);
      const proven = well.filter((run) => nowMs - this.#sinceMs.get(run) >= MIN_HEALTHY_MS - 10);
      this.mostDown = Math.max(this.mostDown, this.#count - proven.length);
      return false;
    };
    await clock.advanceUntil(watch, seconds * 1000);
  }

  get running() {
    return runsOf(this.#cluster, "web").filter(({ isRunning }) => isRunning);
  }

  get values() {
    return valuesOf(this.running).map(String).sort().join(" ");
  }

  /** How many allocations have ever run with a value. */
  reach(value) {
    const runs = runsOf(this.#cluster, "web").filter(({ spec }) => spec.env.VALUE === value);
    return new Set(runs.map(({ spec }) => spec.allocationId)).size;
  }

  get holders() {
    return this.#cluster.allocations("web").filter(({ Turn }) => Turn);
  }

  homeOf({ NodeName }) {
    return this.#cluster.clients.find(({ name }) => name === NodeName);
  }
}

describe("a change to a rolling template", () => {
  it(
    "is opt-in: without it, all restart together",
    rollStory(async (web) => {
      await web.start({ templates: [envTemplate("web")] });
      await web.set("b", 2);
      expect([web.values, web.mostDown]).to.eql(["b b b b b b", 6]);
    }),
  );

  for (const MaxParallel of [1, 2])
    it(
      `restarts ${MaxParallel} at a time, each until it is healthy, and leaves the others' files alone`,
      rollStory(async (web, cluster) => {
        await web.start({ MaxParallel });
        await web.set("b", 2);
        expect(filesOf(cluster, "web").filter((text) => text === "VALUE=b")).to.have.length(MaxParallel);
        expect(eventsOf(cluster, "web").join()).to.include("waiting for this allocation's turn");
        await web.pass(45 / MaxParallel);
        expect([web.values, web.mostDown, web.holders]).to.eql(["b b b b b b", MaxParallel, []]);
        expect(runsOf(cluster, "web")).to.have.length(12);
      }),
    );

  it(
    "reaches every allocation although the data keeps changing",
    rollStory(async (web) => {
      await web.start();
      for (let i = 0; i < 14; i++) await web.set(`b${i}`, 3);
      expect([web.values.includes("a"), web.mostDown]).to.eql([false, 1]);
    }),
  );

  it(
    "stops at an allocation that does not become healthy, says why, and is undone by putting the value back",
    rollStory(async (web, cluster) => {
      await web.start({ MaxParallel: 2 });
      await web.set("sick", 300);
      expect(web.values).to.equal("a a a a sick sick");
      const told = eventsOf(cluster, "web").filter((one) =>
        one.includes("roll of a changed template has stopped"),
      );
      expect(told).to.have.length(6);
      expect(told[0]).to.match(
        /allocation \w{8} did not become healthy: .* check "up" of service "web" is not passing/,
      );
      await web.set("a", 20);
      expect([web.values, runsOf(cluster, "web").length, web.holders]).to.eql(["a a a a a a", 10, []]);
    }),
  );

  it(
    "stops even if max_parallel has room, and with a new value mends what broke before it goes on",
    rollStory(async (web) => {
      await web.start({ MaxParallel: 3, group: { RestartPolicy: { Attempts: 0 } } });
      await web.set("b", 2);
      web.running.find(({ spec }) => spec.env.VALUE === "b").exit(1);
      await web.pass(20);
      expect(web.values).to.equal("a a a b b");
      // The replacement comes 30 s after the failure.
      await web.set("c", 8);
      expect(web.values).to.equal("a a a b b");
      await web.pass(40);
      expect([web.values, web.mostDown]).to.eql(["c c c c c c", 3]);
    }),
  );

  it(
    "stays stopped when the allocation fails and is replaced, and goes on once the value is fixed",
    rollStory(async (web, cluster) => {
      await web.start({ group: { ReschedulePolicy: { Delay: "20s", DelayFunction: "constant" } } });
      await web.set("crash", 120);
      expect(web.running.filter(({ spec }) => spec.env.VALUE === "a")).to.have.length(5);
      expect(cluster.statuses("web").filter((status) => status === "failed").length).to.be.above(2);
      await web.set("b", 90);
      expect([web.values, web.mostDown]).to.eql(["b b b b b b", 1]);
    }),
  );

  it(
    "stays stopped even if the replacement is healthy",
    rollStory(async (web, cluster) => {
      await web.start({ group: { RestartPolicy: { Attempts: 0 } } });
      await web.set("b", 2);
      web.running.find(({ spec }) => spec.env.VALUE === "b").exit(1);
      await web.pass(300);
      expect(web.values).to.equal("a a a a a b");
      for (const client of cluster.clients) client.crash();
      for (const client of cluster.clients) client.start();
      await web.pass(60);
      expect(web.values).to.equal("a a a a a b");
      await web.set("c", 60);
      expect(web.values).to.equal("c c c c c c");
    }),
  );

  it(
    "spends no further allocation on a second bad value",
    rollStory(async (web) => {
      await web.start();
      await web.set("sick", 60);
      await web.set("sick again", 120);
      expect(web.values).to.equal("a a a a a sick again");
    }),
  );

  it(
    "does not wait out the deadline to cure a task that keeps exiting",
    rollStory(async (web) => {
      await web.start({ group: { RestartPolicy: { Attempts: 100, Delay: "2s" } } });
      await web.set("crash", 4);
      await web.set("a", 6);
      expect(web.values).to.equal("a a a a a a");
    }),
  );

  it(
    "restarts nothing if the value breaks the template itself",
    rollStory(async (web, cluster) => {
      await web.start();
      await web.set("it's", 60);
      expect([web.values, runsOf(cluster, "web").length]).to.eql(["a a a a a a", 6]);
      expect(eventsOf(cluster, "web").at(-1)).to.include("Template failed, so its file stays as it is");
    }),
  );

  it(
    "counts allocations that are down for other reasons, and lets those go first",
    rollStory(async (web) => {
      await web.start({ MaxParallel: 2 });
      const cut = web.running.slice(-2);
      for (const run of cut) run.isSick = true;
      await web.pass(3);
      await web.set("b", 2);
      expect([cut.map(({ isRunning }) => isRunning), web.reach("b")]).to.eql([[false, false], 2]);
      await web.pass(30);
      expect([web.values, web.mostDown]).to.eql(["b b b b b b", 2]);
    }),
  );

  it(
    "cures a group that is all down, max_parallel at a time",
    rollStory(async (web) => {
      await web.start({ MaxParallel: 2 });
      for (const run of web.running) run.isSick = true;
      await web.pass(3);
      await web.set("b", 2);
      expect(web.reach("b")).to.equal(2);
      await web.pass(20);
      expect(web.values).to.equal("b b b b b b");
    }),
  );

  it(
    "takes nothing down beside a deployment",
    rollStory(async (web) => {
      await web.start();
      await web.register({ task: { Env: { V: "2" } } });
      await web.set("b", 90);
      expect([web.values, web.mostDown]).to.eql(["b b b b b b", 1]);
    }),
  );

  for (const [value, seconds] of [
    ["b", 9],
    ["sick", 60],
  ])
    for (const [Type, Count] of [
      ["service", 6],
      ["system", 1],
    ])
      it(
        `has a ${Type} job's deployment start with the allocation that the value "${value}" has taken down`,
        rollStory(async (web) => {
          await web.start({ Count, job: { Type } });
          if (value === "sick") await web.set("b", 9);
          await web.set(value, seconds);
          const old = web.running.filter(({ spec }) => spec.env.VALUE === "a");
          await web.register({ job: { Type }, task: { Env: { V: "2" } } });
          const replaced = web.running.filter(({ spec }) => spec.env.V === "2");
          expect([replaced.length, old.every(({ isRunning }) => isRunning)]).to.eql([1, true]);
          expect(web.holders).to.eql([]);
          expect(web.values.split("sick").length - 1).to.equal(value === "sick" ? 1 : 0);
        }),
      );

  it(
    "takes nothing down beside a drain, whichever began first",
    rollStory(async (web, cluster) => {
      await web.start({ group: { Migrate: { MinHealthyTime: "5s" } } });
      await web.set("b", 2);
      const { nodeId: id } = cluster.clients.find((client) => client !== web.homeOf(web.holders[0]));
      await cluster.ask("nodes.drain", { params: { id }, body: { DrainSpec: { Deadline: hours(1) } } });
      await web.pass(90);
      expect([web.values, web.mostDown, cluster.tables.nodes.get(id).Drain]).to.eql([
        "b b b b b b",
        1,
        false,
      ]);
    }),
  );

  it(
    "keeps its pace through elections and restarts of agents",
    rollStory(
      async (web, cluster) => {
        await web.start();
        await web.set("b", 2);
        for (let i = 0; i < 6; i++) {
          const { leader } = cluster;
          for (const machine of [leader, ...cluster.clients]) machine.crash();
          await web.pass(1);
          for (const machine of [leader, ...cluster.clients]) machine.start();
          await web.pass(4 + 2 * i);
        }
        await web.pass(60);
        expect([web.values, web.mostDown, runsOf(cluster, "web").length]).to.eql(["b b b b b b", 1, 12]);
      },
      { servers: 3, clients: 3 },
    ),
  );

  for (const group of [{}, { Disconnect: { LostAfter: "1h" } }])
    it(
      `takes back the turn of a node that is gone, with ${JSON.stringify(group)}`,
      rollStory(async (web, cluster) => {
        await web.start({ group: { ...group, ReschedulePolicy: { Delay: "5s" } } });
        await web.set("b", 2);
        web.homeOf(web.holders[0]).cutPower();
        await web.pass(120);
        expect([web.values, web.holders]).to.eql(["b b b b b b", []]);
        expect(cluster.statuses("web")).to.include(group.Disconnect ? "unknown" : "lost");
      }),
    );

  it(
    "follows a restored snapshot from the middle of a roll, at the same pace",
    rollStory(async (web, cluster) => {
      await web.start();
      await web.set("b", 9);
      const { chunks } = await cluster.clock.run(saveBackup(cluster.leader));
      await web.set("c", 60);
      await cluster.clock.run(restoreBackup(cluster.leader, chunks));
      await web.pass(60);
      expect([web.values, web.mostDown, web.holders]).to.eql(["b b b b b b", 1, []]);
    }),
  );

  it(
    "paces a system job, and signals as well",
    rollStory(async (web, cluster) => {
      const templates = [template(valueAt(PATH), { Rolling: true, ChangeMode: "signal" })];
      await web.start({ Count: 1, templates, job: { Type: "system" } });
      const signalled = () => cluster.tasks.filter(({ signals }) => signals.length > 0).length;
      await web.set("b", 2);
      for (const count of [1, 2, 3]) {
        expect(signalled()).to.equal(count);
        await web.pass(5);
      }
    }),
  );
});
