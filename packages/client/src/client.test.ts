import { randomBelow, seconds, seededRandom } from "@drover/base";
import type { RemoteTask } from "@drover/model";
import { expect } from "chai";
import { startClient } from "./client.js";
import { MemoryMachine } from "./testing/memory-machine.js";
import { REMOTE_DRIVER, RemoteSystem } from "./testing/remote-system.js";
import { connectedRig, Rig, storedJob } from "./testing/rig.js";

describe("a client that restarts", () => {
  const batch = storedJob("j", { job: { Type: "batch" }, group: { RestartPolicy: { Attempts: 0 } } });
  const service = storedJob("k", { group: { RestartPolicy: { Attempts: 3, Delay: seconds(1) } } });
  const running = (rig) => rig.driver.running.map(({ spec }) => spec.allocationId);

  it("leaves its tasks running when it stops, and comes back as the same node", async () => {
    const rig = await connectedRig();
    await rig.place("a", service, { DeploymentID: "d" });
    await rig.clock.run(rig.client.stop());
    await rig.settle();
    expect([running(rig), rig.clock.pendingTimers]).to.eql([["a"], 0]);
    await rig.start();
    const [first, second] = rig.servers.received.flatMap(({ message }) => message.Hello ?? []);
    expect([second.Fingerprint.ID, second.Secret]).to.eql([first.Fingerprint.ID, first.Secret]);
    expect([rig.driver.runs.length, rig.story("a")]).to.eql([1, ["Received", "Task Setup", "Started"]]);
    await rig.clock.advance(10_100);
    expect(rig.report("a").Healthy).to.equal(true);
  });

  it("ends its tasks first if told to", async () => {
    const rig = new Rig();
    await rig.listen("s1");
    await rig.start({ stopTasksOnExit: true });
    await rig.place("a", service);
    await rig.clock.run(rig.client.stop());
    expect([rig.driver.runs.length, running(rig)]).to.eql([1, []]);
  });

  it("does not wait as it leaves for data that a poststop task's template can never get", async () => {
    const rig = new Rig();
    await rig.listen("s1");
    await rig.start({ stopTasksOnExit: true });
    const main = { Name: "main", Driver: "raw_exec" };
    const Templates = [{ DestPath: "local/a", EmbeddedTmpl: '{{ nomadVar "a" }}' }];
    const Tasks = [main, { ...main, Name: "clean", Lifecycle: { Hook: "poststop" }, Templates }];
    await rig.place("a", storedJob("j", { group: { Tasks } }));
    await rig.clock.run(rig.client.stop());
    expect([rig.driver.runs.length, running(rig)]).to.eql([1, []]);
  });

  it("ends a remote task too, even one that it is still asking leave to stop", async () => {
    const rig = new Rig();
    const { clock, servers } = rig;
    const remote = new RemoteSystem(clock);
    const host = new MemoryMachine(clock, { drivers: [remote.driver()] }).host();
    servers.ignores = (message) => "Ask" in message;
    await rig.listen("s1");
    const client = await startClient(rig.world(), host, { servers: ["s1"], stopTasksOnExit: true });
    await rig.place("a", storedJob("far", { task: { Driver: REMOTE_DRIVER, Config: {} } }));
    const row = { ID: "t", Handle: null, Starts: 1, AdoptedFrom: "" };
    for (const { stream } of servers.sessions)
      stream.send({ Ruled: { Sequence: 1, Ruling: { IsGranted: true, Task: row as RemoteTask } } });
    await clock.advance(1000);
    servers.stop("a");
    await clock.advance(1000);
    expect(remote.running).to.have.length(1);
    await clock.run(client.stop());
    expect(remote.running).to.eql([]);
  });

  it("finds a task that it died while starting", async () => {
    const rig = await connectedRig();
    rig.driver.script = () => ({ startMs: 1000 });
    await rig.place("a", service);
    rig.crash();
    await rig.start();
    expect([rig.driver.runs.length, rig.report("a").ClientStatus]).to.eql([1, "running"]);
  });

  it("asks a driver again that cannot say what became of a task", async () => {
    const rig = await connectedRig();
    await rig.place("a", service);
    rig.crash();
    rig.driver.recover = () => Promise.reject(new Error("daemon is down"));
    await rig.start();
    rig.servers.stop("a");
    await rig.clock.advance(60_000);
    expect([rig.driver.runs.length, rig.report("a").ClientStatus]).to.eql([1, "running"]);
    delete rig.driver.recover;
    await rig.clock.advance(31_000);
    expect([running(rig), rig.report("a").ClientStatus]).to.eql([[], "complete"]);
  });

  it("goes on restarting the tasks it found running while no server is reachable", async () => {
    const rig = await connectedRig();
    await rig.place("a", service);
    rig.crash();
    rig.network.crash("s1");
    await rig.start();
    rig.driver.runs[0].exit(1);
    await rig.clock.advance(2000);
    expect([rig.driver.runs.length, running(rig)]).to.eql([2, ["a"]]);
  });

  it("after a reboot, starts only what the servers say is still its own", async () => {
    const rig = await connectedRig();
    for (const id of ["kept", "moved", "terminated"]) await rig.place(id, service);
    await rig.machine.store.write([], { sync: true });
    rig.crash();
    rig.driver.runs[2].exit(143, 15);
    rig.machine.cutPower();
    rig.network.crash("s1");
    await rig.start();
    await rig.clock.advance(60_000);
    expect(running(rig)).to.eql([]);
    rig.servers.stop("moved");
    rig.servers.forget("terminated");
    await rig.listen("s1");
    await rig.clock.advance(2100);
    expect([rig.driver.runs.length, running(rig)]).to.eql([4, ["kept"]]);
    expect(rig.state("kept")).to.include({ State: "running", Restarts: 0 });
  });

  it("does not run finished work again after a power cut, though no server heard of it", async () => {
    const rig = await connectedRig();
    await rig.place("a", batch);
    rig.network.crash("s1");
    rig.driver.runs[0].exit(0);
    await rig.settle();
    rig.crash();
    rig.machine.cutPower();
    await rig.listen("s1");
    await rig.start();
    expect([rig.driver.runs.length, rig.report("a").ClientStatus]).to.eql([1, "complete"]);
  });

  it("runs each task once and reports its exit code, whenever it is killed", async () => {
    for (let seed = 0; seed < 40; seed++) {
      const rig = await connectedRig(seed);
      const random = seededRandom(`faults ${seed}`);
      const upTo = (ms) => random.float() * ms;
      const slowly = (target, method) => {
        const act = target[method].bind(target);
        const pause = () => new Promise((resolve) => rig.clock.after(upTo(4), resolve));
        target[method] = (...args) => act(...args).finally(pause);
      };
      slowly(rig.machine.store, "write");
      slowly(rig.driver, "recover");
      rig.driver.script = ({ allocationId }) => ({
        startMs: upTo(5),
        exitAfterMs: upTo(30),
        exitCode: +allocationId,
      });
      const ids = ["0", "1", "2", "3", "4", "5"];
      for (const id of ids) {
        rig.servers.place(id, batch);
        for (let kills = randomBelow(random, 3); kills > 0; kills--) {
          await rig.clock.advance(upTo(12));
          rig.crash();
          await rig.boot();
        }
      }
      await rig.clock.advance(1000);
      const exits = ids.map((id) => rig.state(id).Events.filter(({ Type }) => Type === "Terminated"));
      expect(
        exits.map((events) => events.map(({ ExitCode }) => ExitCode).join()),
        `seed ${seed}`,
      ).to.eql(ids);
      expect(rig.driver.runs.map(({ spec }) => spec.allocationId).sort(), `seed ${seed}`).to.eql(ids);
      expect(
        rig.driver.runs.filter((run) => !run.isForgotten),
        `seed ${seed}`,
      ).to.eql([]);
    }
  });
});
