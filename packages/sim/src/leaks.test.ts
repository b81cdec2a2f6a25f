// Waits that have ended must leave nothing behind. Each story counts what is held, repeats one kind of wait
// many times, and counts again.
import { getEventListeners, setMaxListeners } from "node:events";
import { countWaiting } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { writtenJob } from "@drover/model/testing";
import { forwardOperation, sharedCaller, streamFrom, streamOperation } from "@drover/rpc";
import { expect } from "chai";
import { story } from "./story.js";

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

describe("nothing is left of", () => {
  /** Every signal that has been listened to. */
  let signals;
  /** Blocked queries that the states still hold. */
  let watchers;
  /** Outlives its requests, as a kept-alive connection does. */
  let connection;

  beforeEach(() => {
    [signals, watchers, connection] = [new Set(), new Set(), caller().signal];
    AbortSignal.prototype.addEventListener = function (...args) {
      signals.add(this);
      EventTarget.prototype.addEventListener.apply(this, args);
    };
  });
  afterEach(() => void Reflect.deleteProperty(AbortSignal.prototype, "addEventListener"));

  function caller() {
    const controller = new AbortController();
    setMaxListeners(0, controller.signal);
    return controller;
  }

  function countWatchers({ state }, { faults }) {
    const observe = state.observe.bind(state);
    state.observe = (query) => {
      const observed = observe(query);
      const watch = (onChange) => {
        const token = {};
        watchers.add(token);
        const cancel = observed.watch(() =>
          watchers.delete(token) ? onChange() : faults.push("a query was woken after it had ended"),
        );
        return () => {
          watchers.delete(token);
          cancel();
        };
      };
      return { ...observed, watch };
    };
  }

  /** The least of each over a while, which leaves out the messages that happen to be under way. */
  async function held({ clock }, looks = 12) {
    const least = { timers: Infinity, listeners: Infinity, watchers: Infinity };
    for (let i = 0; i < looks; i++) {
      await clock.advance(37);
      // A signal with one listener is most often garbage, and a leak piles many on one.
      const listeners = [...signals]
        .map((signal) =>
          signal.aborted
            ? 0
            : getEventListeners(signal, "abort").length + Math.max(0, countWaiting(signal) - 1),
        )
        .reduce((total, count) => total + (count > 1 ? count : 0), 0);
      const now = { timers: clock.pendingTimers, listeners, watchers: watchers.size };
      for (const kind of Object.keys(least)) least[kind] = Math.min(least[kind], now[kind]);
    }
    return least;
  }

  /** Which server leads, and which hold the sessions, changes the counts by a few. */
  const SLACK = 6;

  /** `prepare` gives one round. The first opens whatever stays open by design, and is not counted. */
  const staysFlat = (rounds, prepare) =>
    story({}, async (cluster) => {
      for (const server of cluster.servers) countWatchers(server, cluster);
      await cluster.register(writtenJob("web"));
      await cluster.advance("15s");
      const round = prepare(cluster);
      await round(0);
      const before = await held(cluster);
      for (let i = 1; i <= rounds; i++) await round(i);
      const after = await held(cluster);
      for (const kind of Object.keys(after)) expect(after[kind], kind).to.be.at.most(before[kind] + SLACK);
      await change(cluster, "last");
    });

  const change = (cluster, round) =>
    cluster.register(writtenJob("idle", { job: { Meta: { round: String(round) } }, group: { Count: 0 } }));
  const waiting = (cluster, wait = "10m") => ({ index: String(cluster.leader.state.index), wait });

  /** Asks each server in turn. */
  const ask = ({ servers }, i, name, params, signal, body?) =>
    servers[i % servers.length].gateway.answer(
      { name, params, body: Buffer.from(JSON.stringify(body) ?? "") },
      signal,
    );

  async function hangUpOn(cluster, start) {
    const leaving = caller();
    const outcomes = times(15, (i) => rejection(start(i, leaving.signal)));
    await cluster.advance("100ms");
    leaving.abort();
    expect(await cluster.clock.run(Promise.all(outcomes))).to.eql(times(15, () => leaving.signal.reason));
  }

  async function elect(cluster) {
    const old = cluster.leader;
    cluster.network.isolate(old.name);
    await cluster.until("a new leader", () => !old.leads);
    cluster.network.heal();
    await cluster.advance("1s");
  }

  it(
    "blocking queries that time out",
    staysFlat(3, (cluster) => async () => {
      const params = waiting(cluster, "200ms");
      const answers = Promise.all(times(15, (i) => ask(cluster, i, "jobs.list", params, connection)));
      expect((await held(cluster, 2)).watchers).to.be.at.least(15);
      await cluster.clock.run(answers);
    }),
  );

  it(
    "blocking queries that are woken",
    staysFlat(3, (cluster) => async (round) => {
      const params = waiting(cluster);
      const answers = Promise.all(times(15, (i) => ask(cluster, i, "jobs.list", params, connection)));
      await cluster.advance("100ms");
      await change(cluster, round);
      await cluster.clock.run(answers);
      await cluster.advance("100ms");
    }),
  );

  it(
    "blocking queries whose caller hangs up",
    staysFlat(
      3,
      (cluster) => () =>
        hangUpOn(cluster, (i, signal) => ask(cluster, i, "jobs.list", waiting(cluster), signal)),
    ),
  );

  it(
    "forwarded calls, answered or abandoned",
    staysFlat(3, (cluster) => {
      const line = cluster.network.host("relay").connect("server0:4647");
      const forward = sharedCaller({
        connection: line,
        method: forwardOperation,
        clock: cluster.clock,
        signal: connection,
      });
      const list = (Params, signal) => forward({ Name: "jobs.list", Params, Body: new Uint8Array() }, signal);
      return async () => {
        await cluster.clock.run(Promise.all(times(15, () => list({}, connection))));
        await hangUpOn(cluster, (_, signal) => list(waiting(cluster), signal));
      };
    }),
  );

  it(
    "logs that are followed and then left",
    staysFlat(8, (cluster) => {
      const [{ ID: id }] = cluster.allocations("web");
      const Params = { id, task: "main", type: "stdout", follow: "true", plain: "true" };
      const network = cluster.network.host("reader");
      cluster.tasks[0].print("hello\n");
      const readSome = async (chunks) => {
        for await (const chunk of chunks) if (chunk.length > 0) return;
        expect.fail("the log ended");
      };
      const follow = ({ name, gateway }) => [
        gateway.stream({ name: "files.logs", params: Params }, connection),
        streamFrom(
          network.connect(`${name}:4647`),
          streamOperation,
          { Name: "files.logs", Params },
          connection,
        ),
      ];
      return () => cluster.clock.run(Promise.all(cluster.servers.flatMap(follow).map(readSome)));
    }),
  );

  it(
    "writes and queries that are retried across elections, nor of the terms",
    staysFlat(10, (cluster) => async (round) => {
      const body = { Job: writtenJob("idle", { job: { Meta: { round: `${round}` } }, group: { Count: 0 } }) };
      const params = waiting(cluster, "3s");
      const answers = Promise.all([
        ...times(6, (i) => ask(cluster, i, "jobs.register", {}, connection, body)),
        ...times(6, (i) => ask(cluster, i, "nodes.list", params, connection)),
      ]);
      await elect(cluster);
      await cluster.clock.run(answers);
    }),
  );

  it(
    "requests that find no leader",
    staysFlat(2, (cluster) => async () => {
      for (const { name } of cluster.servers) cluster.network.isolate(name);
      await cluster.advance("2s");
      await hangUpOn(cluster, (i, signal) => ask(cluster, i, "jobs.list", {}, signal));
      const refusals = times(15, (i) => rejection(ask(cluster, i, "jobs.list", {}, connection)));
      for (const { code } of await cluster.clock.run(Promise.all(refusals)))
        expect(code).to.equal("unavailable");
      cluster.network.heal();
      await cluster.advance("6s");
    }),
  );

  it(
    "heartbeats",
    staysFlat(8, (cluster) => () => cluster.advance("5s")),
  );

  it(
    "sessions that come and go",
    staysFlat(8, (cluster) => async () => {
      for (const { name } of cluster.clients) cluster.network.isolate(name);
      await cluster.advance("8s");
      cluster.network.heal();
      await cluster.advance("3s");
    }),
  );

  it(
    "deployments and allocations that end",
    staysFlat(3, (cluster) => async (round) => {
      const ids = times(5, (i) => `job-${round}-${i}`);
      for (const id of ids) await cluster.register(writtenJob(id));
      await cluster.advance("1s");
      for (const id of ids) await cluster.ask("jobs.stop", { params: { id, purge: "true" } });
      await cluster.until("the tasks to stop", () => cluster.tasks.length === 1);
    }),
  );
});
