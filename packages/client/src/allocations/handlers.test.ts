import { text } from "node:stream/consumers";
import { runOnNode } from "@drover/api";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { connectedRig, storedJob } from "../testing/rig.js";

describe("an operator", () => {
  let rig;
  beforeEach(async () => (rig = await connectedRig()));

  const task = (Name) => ({ Name, Driver: "raw_exec", Config: { command: "true" } });
  const place = (group = {}, Type: "service" | "batch" = "service") =>
    rig.place(
      "a",
      storedJob("j", {
        job: { Type },
        group: { RestartPolicy: { Attempts: 0 }, Tasks: [task("one"), task("two")], ...group },
      }),
    );
  const send = (name, body) => {
    const request = { name, params: { id: "a" }, body: Buffer.from(JSON.stringify(body)) };
    return text(runOnNode(rig.client.handlers, request, new AbortController().signal));
  };
  const ask = async (name, body) => {
    await rig.clock.run(send(name, body));
    await rig.settle();
  };
  const restart = (body = {}) => ask("allocations.restart", body);
  const signal = (body) => ask("allocations.signal", body);
  const starts = () => rig.driver.runs.map(({ spec }) => spec.taskName).sort();

  describe("who restarts a task", () => {
    it("leaves its siblings alone, and is answered once it runs again", async () => {
      rig.driver.script = () => ({ stopMs: 2000, startMs: 1000 });
      await place();
      await rig.clock.advance(1000);
      await restart({ TaskName: "one" });
      expect(rig.story("a", "one").slice(3)).to.eql([
        "Restart Signaled",
        "Terminated",
        "Restarting",
        "Started",
      ]);
      expect([rig.state("a", "one").Restarts, rig.state("a", "two").Restarts]).to.eql([1, 0]);
    });

    it("uses up no attempt", async () => {
      await place({ RestartPolicy: { Attempts: 1 } });
      for (let i = 0; i < 3; i++) await restart();
      rig.driver.running.find(({ spec }) => spec.taskName === "one").exit(1);
      await rig.clock.advance(20_000);
      expect(rig.state("a", "one")).to.include({ State: "running", Restarts: 4, Failed: false });
    });

    it("gets another run of batch work that exits with 0 on its kill signal, even if the agent dies meanwhile", async () => {
      rig.driver.script = () => ({ stopMs: 4000 });
      await place({}, "batch");
      void send("allocations.restart", { TaskName: "one" });
      await rig.settle();
      rig.crash();
      rig.driver.runs.find(({ signals }) => signals.length > 0).exit(0);
      await rig.start();
      expect(starts()).to.eql(["one", "one", "two"]);
    });

    it("gets no new run if the allocation is stopped meanwhile", async () => {
      rig.driver.script = () => ({ stopMs: 4000 });
      await place();
      const answer = rejection(send("allocations.restart", {}));
      await rig.settle();
      rig.servers.stop("a");
      expect((await rig.clock.run(answer)).message).to.include("did not start again");
      await rig.settle();
      expect([starts(), rig.report("a").ClientStatus]).to.eql([["one", "two"], "complete"]);
      expect((await rejection(restart())).message).to.equal("restart of an alloc that should not run");
    });

    it("is told if it cannot start again", async () => {
      await place({ RestartPolicy: { Attempts: 2 } });
      rig.driver.script = () => {
        throw new Error("no memory");
      };
      expect((await rejection(restart({ TaskName: "two" }))).message).to.equal(
        'Task "two" did not start again.',
      );
    });

    it("waits out the group's shutdown delay for a whole allocation, unless told not to", async () => {
      await place({ ShutdownDelay: "10s" });
      const secondsFor = async (body) => {
        const before = rig.clock.monotonicMs();
        await restart(body);
        return Math.round((rig.clock.monotonicMs() - before) / 1000);
      };
      expect(await secondsFor({})).to.equal(10);
      expect(await secondsFor({ NoShutdownDelay: true })).to.equal(0);
      expect(await secondsFor({ TaskName: "one" })).to.equal(0);
    });

    it("runs one that has finished again only by asking for all tasks", async () => {
      await place({}, "batch");
      const finish = async (name) => {
        rig.driver.running.find(({ spec }) => spec.taskName === name).exit(0);
        await rig.settle();
      };
      await finish("one");
      expect((await rejection(restart({ TaskName: "one" }))).message).to.equal("Task not running");
      await restart();
      expect(starts()).to.eql(["one", "two", "two"]);

      await restart({ AllTasks: true });
      await finish("two");
      expect(rig.report("a").ClientStatus).to.equal("running");
      expect(rig.state("a", "one")).to.not.have.property("FinishedAt");
      await finish("one");
      expect(rig.report("a").ClientStatus).to.equal("complete");
      expect((await rejection(restart({ AllTasks: true }))).message).to.include("should not run");
    });
  });

  describe("who sends a signal", () => {
    const received = () =>
      Object.fromEntries(rig.driver.runs.map(({ spec, signals }) => [spec.taskName, signals]));

    it("reaches one task or all, however the name is written, and SIGKILL is the default", async () => {
      await place();
      await signal({ Signal: "hup", Task: "two" });
      await signal({});
      expect(received()).to.eql({ one: ["SIGKILL"], two: ["SIGHUP", "SIGKILL"] });
      expect(rig.state("a", "two").Events[3]).to.deep.include({
        Type: "Signaling",
        Details: { signal: "SIGHUP" },
      });
    });

    it("sends nothing under a name that is no signal's, or no task's", async () => {
      await place();
      expect((await rejection(signal({ Signal: "SIGHOP" }))).message).to.equal('"SIGHOP" is not a signal.');
      expect((await rejection(signal({ Task: "three" }))).message).to.include("unknown task name");
      expect(received()).to.eql({ one: [], two: [] });
    });
  });
});
