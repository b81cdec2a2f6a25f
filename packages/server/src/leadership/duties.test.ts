// The leader's duties, each on a lone state. packages/sim tests them in whole clusters.
import { Meter, seconds, seededRandom, silentLogger, withScope } from "@drover/base";
import { rejection, SimulatedClock } from "@drover/base/testing";
import { LoneState, planFor } from "@drover/fsm/testing";
import { sampleFingerprint, sampleJob, sampleSchedulerConfig } from "@drover/model/testing";
import { ConnectionRefused } from "@drover/rpc";
import { NodeIndex } from "@drover/scheduler";
import { expect } from "chai";
import { Broker } from "./broker.js";
import { Heartbeats } from "./heartbeats.js";
import { PlanApplier } from "./plan-applier.js";
import { runSchedulers } from "./scheduling.js";

describe("the leader's duties", () => {
  let clock, state, term, ending, errors, broker;
  beforeEach(() => {
    [clock, state, ending, errors] = [new SimulatedClock(), new LoneState(), new AbortController(), []];
    term = {
      clock,
      state,
      meter: new Meter(),
      signal: ending.signal,
      random: seededRandom(1),
      log: { ...silentLogger, error: (fields) => errors.push(fields) },
      options: {
        scheduler: sampleSchedulerConfig(),
        heartbeats: { ttl: seconds(10), grace: seconds(10), failoverTtl: seconds(60) },
      },
      commit: async (type, body) => ({ result: state.run(type, body), index: state.index }),
    };
    broker = new Broker(term, state.tables, () => false);
    state.follow(broker, ending.signal);
  });
  afterEach(() => ending.abort());

  const lease = () => clock.run(broker.next(ending.signal));
  const register = (id, Priority = 50) => state.register(sampleJob(id, { job: { Priority } })).EvalID;

  describe("the broker", () => {
    it("hands out jobs by priority, then in turn", async () => {
      for (const [id, priority] of [
        ["a", 50],
        ["b", 50],
        ["c", 70],
        ["d", 10],
        ["d", 90],
      ])
        register(id, priority);
      const order = [await lease(), await lease(), await lease(), await lease()];
      expect(order.map(({ JobID }) => JobID)).to.eql(["d", "c", "a", "b"]);
    });

    it("counts what is ready, leased, and waiting behind those", async () => {
      for (const id of ["a", "a", "b", "b", "b"]) register(id);
      await lease();
      register("a");
      const { ready, leased, behind } = broker.census();
      const jobs = (evaluations) => evaluations.map(({ JobID }) => JobID);
      expect([jobs(leased), jobs(ready), behind]).to.eql([["a", "a"], ["b"], 3]);
    });

    it("gathers a steady trickle into rounds", async () => {
      const handedOutAt = [];
      const serve = async () => {
        for (;;) {
          broker.release(await broker.next(ending.signal), true);
          handedOutAt.push(clock.monotonicMs());
        }
      };
      serve().catch(() => {});
      for (let i = 0; i < 200; i++) {
        register(`job${i}`);
        await clock.advance(5);
      }
      await clock.advance(100);
      expect(handedOutAt).to.have.length(200);
      expect(new Set(handedOutAt.slice(100)).size).to.be.below(10);
    });

    it("hardly slows a caller who waits for each evaluation", async () => {
      for (let i = 0; i < 200; i++) {
        register(`job${i}`);
        broker.release(await lease(), true);
      }
      expect(clock.monotonicMs()).to.be.below(100);
    });

    it("runs one evaluation of a job at a time, and merges those that wait behind it", async () => {
      register("web");
      const first = await lease();
      const waiting = [register("web"), register("web")];
      register("other");
      expect((await lease()).JobID).to.equal("other");
      broker.release(first, true);
      expect((await lease()).evaluationIds).to.eql(waiting.reverse());
    });
  });

  describe("the applier", () => {
    it("takes a plan only with the token of a lease that is still open", async () => {
      const applier = new PlanApplier(term, broker);
      const Plan = planFor(state.tables, register("web"), { Outcome: null });
      const held = await lease();
      expect(await rejection(applier.submit({ Plan, Token: "forged" }))).to.include({ code: "conflict" });
      expect(await applier.submit({ Plan, Token: held.token })).to.eql({ Index: state.index });
      await applier.close(held);
      expect(await rejection(applier.submit({ Plan, Token: held.token }))).to.include({ code: "conflict" });
    });
  });

  describe("scheduling", () => {
    it("fails no evaluation because its server has shut its port", async () => {
      const submit = () => Promise.reject(new ConnectionRefused("self:4647"));
      const applier = new PlanApplier(term, broker);
      const context = { ...term, broker, applier, submit, nodes: new NodeIndex(state.tables) };
      void withScope(ending.signal, (scope) => runSchedulers(context, scope));
      const id = register("web");
      await clock.advance(10_000);
      expect([state.tables.evaluations.get(id).Status, errors]).to.eql(["pending", []]);
    });

    it("fails an evaluation that throws three times, logs each, and carries on with others", async () => {
      const applier = new PlanApplier(term, broker);
      const submit = async (submission) => {
        if (submission.Plan.JobID === "cursed") throw new Error("a bug");
        return applier.submit(submission);
      };
      const context = { ...term, broker, applier, submit, nodes: new NodeIndex(state.tables) };
      void withScope(ending.signal, (scope) => runSchedulers(context, scope));
      const [cursed, sound] = [register("cursed"), register("sound")];
      await clock.advance(5000);

      const { Status, NextEval } = state.tables.evaluations.get(cursed);
      expect([Status, state.tables.evaluations.get(sound).Status]).to.eql(["failed", "complete"]);
      expect(state.tables.evaluations.get(NextEval).TriggeredBy).to.equal("failed-follow-up");
      expect(errors.map(({ eval_id, err }) => [eval_id, err.message])).to.eql(
        Array.from({ length: 3 }, () => [cursed, "a bug"]),
      );
    });
  });

  describe("heartbeats", () => {
    it("are asked for less often in a large cluster, whose nodes are waited for as much longer", async () => {
      term.options.heartbeats.mostPerSecond = 2;
      const ttls = [];
      void withScope(ending.signal, (scope) => {
        const heartbeats = new Heartbeats(term, scope);
        for (let i = 0; i < 40; i++) {
          state.addNode(sampleFingerprint(`n${i}`));
          heartbeats.heardFrom(`n${i}`);
          ttls.push(heartbeats.ttl / seconds(1));
        }
        heartbeats.heardFrom("n1");
        clock.after(60_000, () => ttls.push(heartbeats.ttl / seconds(1)));
      });
      expect([ttls[0], ttls[9], ttls[39]]).to.eql([10, 10, 40]);
      await clock.advance(49_000);
      expect(state.tables.nodes.get("n1").Status).to.equal("ready");
      await clock.advance(2000);
      expect(state.tables.nodes.get("n1").Status).to.equal("down");
      await clock.advance(10_000);
      expect(ttls[40], "those that are down do not count").to.equal(10);
    });

    it("find a silent node although the leader pauses again and again", async () => {
      let pausedMs = 0;
      const leaping = {
        after: (ms, callback) => clock.after(ms, callback),
        monotonicMs: () => clock.monotonicMs() + pausedMs,
      };
      state.addNode(sampleFingerprint("n1"));
      void withScope(ending.signal, (scope) =>
        new Heartbeats({ ...term, clock: leaping }, scope).heardFrom("n1"),
      );
      for (let i = 0; i < 4; i++) {
        await clock.advance(9500);
        pausedMs += 2000;
      }
      expect(state.tables.nodes.get("n1").Status).to.equal("down");
    });

    it("do not count against a node the time for which the leader was paused", async () => {
      let pausedMs = 0;
      // A paused process sees its clock leap, and its timers all fire late.
      const leaping = {
        after: (ms, callback) => clock.after(ms, callback),
        monotonicMs: () => clock.monotonicMs() + pausedMs,
      };
      state.addNode(sampleFingerprint("n1"));
      void withScope(ending.signal, (scope) =>
        new Heartbeats({ ...term, clock: leaping }, scope).heardFrom("n1"),
      );
      await clock.advance(19_500);
      pausedMs = 30_000;
      await clock.advance(19_000);
      expect(state.tables.nodes.get("n1").Status).to.equal("ready");
      await clock.advance(2000);
      expect(state.tables.nodes.get("n1").Status).to.equal("down");
    });
  });
});
