import { randomBelow } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { story } from "../story.js";
import { batchJob, childrenOf, jobsRun, loseLeader, MORTAL, QUICK } from "./family.js";

const ONE = { ...MORTAL, servers: 1, clients: 1 };
const NO_RETRIES = { RestartPolicy: { Attempts: 0 }, ReschedulePolicy: { Attempts: 0, Unlimited: false } };
const needing = (Job, more = {}) => ({ DependsOn: [{ Job, ...more }] });
const work = (id, Env, job = {}) => batchJob(id, job, { group: NO_RETRIES, task: { Env } });
const read = (cluster, id) => cluster.ask("jobs.read", { params: { id } });
const dispatch = async (cluster, id = "render") =>
  (await cluster.ask("jobs.dispatch", { params: { id } })).DispatchedJobID;

async function standing(cluster, id) {
  const { Status, StatusDescription } = await read(cluster, id);
  return `${Status}, ${cluster.allocations(id).length}: ${StatusDescription}`;
}

describe("a job with depends_on", () => {
  it(
    "stays pending with no allocations until all hold",
    story(ONE, async (cluster) => {
      const DependsOn = [{ Job: "migrate" }, { Job: "db", Status: "healthy" }];
      const { Warnings } = await cluster.register(writtenJob("web", { job: { DependsOn } }));
      expect(Warnings).to.include('job "migrate", which does not exist');
      await cluster.register(work("migrate", { EXIT_MS: "3000" }));
      await cluster.register(writtenJob("db"));
      await cluster.advance("1s");
      expect(await standing(cluster, "web")).to.equal(
        'pending, 0: Waiting: job "migrate" has not completed yet',
      );
      await cluster.advance("5s");
      expect(await standing(cluster, "web")).to.equal('pending, 0: Waiting: job "db" is not healthy yet');
      await cluster.advance("6s");
      expect(await standing(cluster, "web")).to.equal("running, 1: ");
    }),
  );

  it(
    "reports one that has failed and starts nothing, until it is mended",
    story(ONE, async (cluster) => {
      await cluster.register(work("migrate", { EXIT_MS: "100", EXIT_CODE: "1" }));
      await cluster.register(writtenJob("agent", { job: { Type: "system", ...needing("migrate") } }));
      cluster.addClient();
      await cluster.advance("1m");
      expect(await standing(cluster, "agent")).to.equal('pending, 0: Waiting: job "migrate" has failed');
      const { Findings } = await cluster.ask("jobs.why", { params: { id: "agent" } });
      expect(Findings[0]).to.include({ Kind: "dependency", NeedsAction: true });
      cluster.clients[1].crash();
      await cluster.advance("1m");
      await cluster.register(work("migrate", QUICK.Env));
      await cluster.advance("2s");
      expect(await standing(cluster, "agent")).to.equal("running, 1: ");
    }),
  );

  it(
    "is not misled by an earlier version's success, nor by a failure that is retried",
    story(ONE, async (cluster) => {
      await cluster.register(work("migrate", QUICK.Env));
      await cluster.advance("1s");
      const group = { RestartPolicy: { Attempts: 0 }, ReschedulePolicy: { Attempts: 1, Delay: "5s" } };
      await cluster.register(
        batchJob("migrate", {}, { group, task: { Env: { EXIT_MS: "100", EXIT_CODE: "1" } } }),
      );
      await cluster.register(writtenJob("web", { job: needing("migrate") }));
      await cluster.advance("3s");
      expect(await standing(cluster, "web")).to.include("has not completed yet");
      await cluster.advance("5s");
      expect(await standing(cluster, "web")).to.equal('pending, 0: Waiting: job "migrate" has failed');
    }),
  );

  it(
    "gives up at its timeout, which its dependents hear of, and waits anew if it is submitted again",
    story(ONE, async (cluster) => {
      const middle = work("middle", QUICK.Env, needing("first", { Timeout: "2m" }));
      await cluster.register(middle);
      await cluster.register(writtenJob("last", { job: needing("middle") }));
      await cluster.advance("119s");
      expect(await standing(cluster, "middle")).to.include("pending");
      await cluster.advance("2s");
      await cluster.register(work("first", QUICK.Env));
      await cluster.advance("5s");
      expect(await standing(cluster, "middle")).to.equal(
        'dead, 0: Gave up waiting after 2m0s: job "first" does not exist',
      );
      expect(await standing(cluster, "last")).to.include("has given up waiting");
      await cluster.register(middle);
      await cluster.advance("2s");
      expect(jobsRun(cluster)).to.eql(["first", "last", "middle"]);
    }),
  );

  it(
    "is not held back once it has started, and says so, until it is stopped",
    story(ONE, async (cluster) => {
      const web = (V) => writtenJob("web", { job: needing("migrate"), task: { Env: { V } } });
      await cluster.register(work("migrate", QUICK.Env));
      await cluster.register(web("1"));
      await cluster.advance("15s");
      await cluster.ask("system.gc");
      expect((await read(cluster, "migrate")).Status, "what is depended on is not collected").to.equal(
        "dead",
      );
      await cluster.ask("jobs.stop", { params: { id: "migrate", purge: "true" } });
      expect((await cluster.register(web("2"))).Warnings).to.include("holds nothing back");
      await cluster.advance("15s");
      expect(cluster.tasks.map(({ spec }) => spec.env.V)).to.eql(["2"]);
      await cluster.ask("jobs.stop", { params: { id: "web" } });
      await cluster.register(web("2"));
      await cluster.advance("15s");
      expect([cluster.tasks.length, (await read(cluster, "web")).Status]).to.eql([0, "pending"]);
    }),
  );

  it(
    "is refused if it closes a cycle, even by a revert",
    story(ONE, async (cluster) => {
      const refusal = async (asked) => (await rejection(asked)).message;
      const job = (id, other) => writtenJob(id, { job: other ? needing(other) : {} });
      expect(await refusal(cluster.register(job("a", "a")))).to.include('Job "a" cannot depend on itself.');
      for (const [id, other] of ["ab", "bc"]) await cluster.register(job(id, other));
      expect(await refusal(cluster.register(job("c", "a")))).to.equal(
        'depends_on would make a cycle: "c" -> "a" -> "b" -> "c"',
      );
      await cluster.register(job("b"));
      await cluster.register(job("c", "a"));
      const revert = cluster.ask("jobs.revert", { params: { id: "b" }, body: { JobVersion: 0 } });
      expect(await refusal(revert)).to.include("cycle");
    }),
  );

  it(
    "is refused by name below its feature level, as max_concurrent is",
    story({ servers: 1, clients: 0, featureLevel: 2 }, async (cluster) => {
      const jobs = { depends_on: needing("a"), max_concurrent: { ParameterizedJob: { MaxConcurrent: 1 } } };
      for (const [name, job] of Object.entries(jobs))
        expect((await rejection(cluster.register(batchJob("new", job)))).message).to.include(
          `"${name}" needs feature level 3`,
        );
    }),
  );
});

describe("a job that has waited", () => {
  for (const [name, end] of Object.entries({
    stopped: (cluster, { ID: id }) => cluster.ask("allocations.stop", { params: { id } }),
    drained: (cluster, { NodeID: id }) =>
      cluster.ask("nodes.drain", { params: { id }, body: { DrainSpec: { Deadline: -1 } } }),
    lost: (cluster, { NodeID }) => cluster.clients.find(({ nodeId }) => nodeId === NodeID).cutPower(),
  }))
    it(
      `does not start on sysbatch work that was ${name} on one node`,
      story({ ...MORTAL, servers: 1 }, async (cluster) => {
        await cluster.register(
          writtenJob("migrate", { job: { Type: "sysbatch" }, task: { Env: { EXIT_MS: "9000" } } }),
        );
        await cluster.register(writtenJob("web", { job: needing("migrate") }));
        await cluster.advance("1s");
        await end(cluster, cluster.allocations("migrate")[0]);
        await cluster.advance("1m");
        expect(await standing(cluster, "web")).to.equal(
          'pending, 0: Waiting: job "migrate" has ended without doing all its work',
        );
        const { Findings } = await cluster.ask("jobs.why", { params: { id: "migrate" } });
        expect(Findings.map(({ Kind }) => Kind)).to.eql(["abandoned"]);
      }),
    );

  it(
    "does not wait again when it is scaled up from nothing",
    story(ONE, async (cluster) => {
      const scale = (Count) =>
        cluster.ask("jobs.scale", { params: { id: "web" }, body: { Count, Target: { Group: "app" } } });
      await cluster.register(work("migrate", QUICK.Env));
      await cluster.register(writtenJob("web", { job: needing("migrate") }));
      await cluster.advance("15s");
      await cluster.ask("jobs.stop", { params: { id: "migrate", purge: "true" } });
      for (const count of [0, 1]) {
        await scale(count);
        await cluster.advance("15s");
        expect(cluster.tasks).to.have.length(count);
      }
    }),
  );
});

describe("max_concurrent", () => {
  const render = (MaxConcurrent, job = {}, Env = { EXIT_MS: "5000" }) =>
    work("render", Env, { ParameterizedJob: { MaxConcurrent }, ...job });
  const running = (cluster) => cluster.tasks.map(({ spec }) => spec.env.NOMAD_JOB_ID);

  it(
    "queues further dispatches, and moves the queue on when one ends, is stopped, or the limit is raised",
    story(ONE, async (cluster) => {
      await cluster.register(render(1));
      const ids = [];
      for (let i = 0; i < 6; i++) ids.push(await dispatch(cluster));
      await cluster.advance("1s");
      expect(await standing(cluster, ids[3])).to.equal(
        'pending, 0: Queued: waiting for its turn under the max_concurrent of job "render"',
      );
      expect((await cluster.ask("jobs.why", { params: { id: ids[3] } })).Findings[0].Summary).to.include(
        "number 3",
      );
      await cluster.ask("jobs.stop", { params: { id: ids[1] } });
      await cluster.advance("5s");
      expect(running(cluster)).to.eql([ids[2]]);
      await cluster.register(render(3));
      await cluster.advance("1s");
      expect(running(cluster)).to.have.members(ids.slice(2, 5));
      await cluster.ask("jobs.stop", { params: { id: "render", purge: "true" } });
      await cluster.advance("30s");
      expect(jobsRun(cluster)).to.have.members(ids.toSpliced(1, 1));
    }),
  );

  it(
    "queues a forced retry of a child that has failed",
    story(ONE, async (cluster) => {
      const group = { RestartPolicy: { Attempts: 0 }, ReschedulePolicy: { Attempts: 1, Delay: "5s" } };
      const task = { Env: { EXIT_MS: "3000", EXIT_CODE: "1" } };
      await cluster.register(batchJob("render", { ParameterizedJob: { MaxConcurrent: 1 } }, { group, task }));
      const [first, second] = [await dispatch(cluster), await dispatch(cluster)];
      await cluster.until("the second", () => running(cluster).includes(second));
      await cluster.ask("jobs.evaluate", {
        params: { id: first },
        body: { EvalOptions: { ForceReschedule: true } },
      });
      await cluster.advance("1s");
      expect(running(cluster)).to.eql([second]);
      await cluster.until("the retry", () => running(cluster).includes(first));
    }),
  );

  it(
    "names the child that holds the queue up",
    story(ONE, async (cluster) => {
      await cluster.register(render(5, needing("mistyped")));
      const stuck = await dispatch(cluster);
      await cluster.register(render(5));
      const id = await dispatch(cluster);
      const [{ Details, NeedsAction }] = (await cluster.ask("jobs.why", { params: { id } })).Findings;
      expect([NeedsAction, Details[1]]).to.eql([
        true,
        `None passes the first, "${stuck}". Waiting: job "mistyped" does not exist.`,
      ]);
      await cluster.ask("jobs.stop", { params: { id: stuck } });
      await cluster.until("it to run", () => running(cluster).includes(id));
    }),
  );

  for (let seed = 0; seed < 8; seed++)
    it(
      `holds across leader changes, as dependencies do, and starts each job once and in order: seed ${seed}`,
      story({ ...MORTAL, seed }, async (cluster) => {
        const LIMIT = 1 + (seed % 3);
        await cluster.register(render(LIMIT, needing("prepare"), { EXIT_MS: "700" }));
        await cluster.register(work("prepare", { EXIT_MS: "1500" }, needing("fetch")));
        await cluster.register(work("fetch", { EXIT_MS: "1500" }));
        const statusOf = (id) => cluster.allocations(id)[0]?.ClientStatus;
        const ids = [];
        const holds = () => {
          if (cluster.allocations("prepare").length > 0) expect(statusOf("fetch")).to.equal("complete");
          if (ids.some(statusOf)) expect(statusOf("prepare")).to.equal("complete");
          expect(running(cluster).filter((id) => id.startsWith("render")).length).to.be.at.most(LIMIT);
        };
        const pass = async (ms) => {
          const endMs = cluster.clock.monotonicMs() + ms;
          await cluster.clock.advanceUntil(
            () => (cluster.settled && holds()) || cluster.clock.monotonicMs() >= endMs,
            ms,
          );
        };
        for (let round = 0; round < 10; round++) {
          for (const _ of [1, 2]) ids.push(await dispatch(cluster));
          await pass(randomBelow(cluster.random, 900));
          await loseLeader(cluster);
          await cluster.until("it to be back", () => cluster.servers.every(({ isUp }) => isUp));
        }
        await pass(40_000);
        expect(jobsRun(cluster)).to.eql(["fetch", "prepare", ...childrenOf(cluster, "render")]);
        const admissions = ids.map(
          (id) => cluster.tables.evaluations.get(cluster.allocations(id)[0].EvalID).CreateIndex,
        );
        expect(admissions).to.eql(admissions.toSorted((a, b) => a - b));
      }),
    );
});
