import { expect } from "chai";
import { connectedRig, storedJob } from "../testing/rig.js";

describe("a group's lifecycle", () => {
  let rig;
  beforeEach(async () => (rig = await connectedRig()));

  const task = (Name, Hook?, Sidecar = false) => ({
    Name,
    Driver: "raw_exec",
    Config: { command: "true" },
    ...(Hook && { Lifecycle: { Hook, Sidecar } }),
  });
  const ALL = [
    task("clean", "poststop"),
    task("announce", "poststart"),
    task("main"),
    task("proxy", "prestart", true),
    task("init", "prestart"),
  ];
  const jobOf = (Type, Tasks = ALL, group = {}, version = 0) =>
    storedJob("j", { job: { Type }, group: { Tasks, RestartPolicy: { Attempts: 0 }, ...group } }, version);
  const running = () => rig.driver.running.map(({ spec }) => spec.taskName).sort();
  const started = () => rig.driver.runs.map(({ spec }) => spec.taskName);
  const status = () => rig.report("a").ClientStatus;
  async function exit(name, code = 0) {
    rig.driver.running.find(({ spec }) => spec.taskName === name).exit(code);
    await rig.settle();
  }
  async function restartAgent() {
    rig.crash();
    await rig.start();
  }

  for (const [when, between] of [
    ["", async () => {}],
    [", with a new agent at every step", restartAgent],
  ] as const)
    it(`runs each phase after the one before${when}`, async () => {
      await rig.place("a", jobOf("batch"));
      const seen = [running()];
      for (const name of ["init", "announce", "main", "clean"]) {
        await between();
        await exit(name);
        seen.push(running());
      }
      expect(seen).to.eql([
        ["init", "proxy"],
        ["announce", "main", "proxy"],
        ["main", "proxy"],
        ["clean"],
        [],
      ]);
      expect([status(), started().length]).to.eql(["complete", 5]);
      expect(rig.story("a", "proxy").slice(3)).to.eql(["Main Tasks Dead", "Killing", "Terminated", "Killed"]);
    });

  for (const [hook, isSidecar, runs] of [
    ["prestart", false, 1],
    ["poststart", false, 1],
    ["prestart", true, 0],
    ["poststop", false, 0],
  ] as const)
    it(`ends a group that has only a ${hook} ${isSidecar ? "sidecar" : "task"}`, async () => {
      rig.driver.script = () => ({ exitAfterMs: 1 });
      await rig.place("a", jobOf("batch", [task("lone", hook, isSidecar)]));
      expect([status(), started().length]).to.eql(["complete", runs]);
    });

  it("keeps sidecars until a poststart task has finished too", async () => {
    await rig.place("a", jobOf("batch"));
    await exit("init");
    await exit("main");
    expect(running()).to.eql(["announce", "proxy"]);
  });

  it("restarts a batch job's sidecar that exits with 0, and not a service's hook", async () => {
    const RestartPolicy = { Attempts: 1, Delay: "1s" };
    await rig.place("a", jobOf("batch", [task("main"), task("proxy", "poststart", true)], { RestartPolicy }));
    await rig.place("b", jobOf("service", [task("web"), task("init", "prestart")], { RestartPolicy }, 1));
    await exit("proxy");
    await exit("init");
    await rig.clock.advance(2000);
    expect(running()).to.eql(["main", "proxy", "web"]);
  });

  it("never starts the main task after a prestart task fails, and still cleans up", async () => {
    await rig.place("a", jobOf("service"));
    await exit("init", 1);
    expect(running()).to.eql(["clean"]);
    await exit("clean");
    expect([status(), started()]).to.eql(["failed", ["proxy", "init", "clean"]]);
  });

  it("stops sidecars after the others, and runs poststop tasks last, whatever the agent does meanwhile", async () => {
    rig.driver.script = () => ({ stopMs: 1000 });
    await rig.place("a", jobOf("service"));
    await exit("init");
    rig.servers.stop("a");
    await rig.clock.advance(1500);
    expect(running()).to.eql(["proxy"]);
    await restartAgent();
    await rig.clock.advance(60_000);
    expect([running(), status()]).to.eql([["clean"], "running"]);
    await exit("clean");
    expect(status()).to.equal("complete");
  });

  it("restarts a failed poststop task under its policy, and then fails", async () => {
    const RestartPolicy = { Attempts: 1, Delay: "1s" };
    await rig.place("a", jobOf("service", [task("main"), task("clean", "poststop")], { RestartPolicy }));
    rig.servers.stop("a");
    await rig.settle();
    await exit("clean", 1);
    await rig.clock.advance(2000);
    await exit("clean", 1);
    expect([status(), started()]).to.eql(["failed", ["main", "clean", "clean"]]);
  });

  it("cleans up after a main task that could not be started, though a new agent comes first", async () => {
    const start = rig.driver.start.bind(rig.driver);
    rig.driver.start = (spec, signal) =>
      spec.taskName === "main" ? Promise.reject(new Error("no such image")) : start(spec, signal);
    const Tasks = [task("main"), task("clean", "poststop")];
    await rig.place("a", jobOf("batch", Tasks));
    await exit("clean");
    expect(status()).to.equal("failed");

    await rig.place("b", jobOf("batch", Tasks, { RestartPolicy: { Attempts: 1, Delay: "1m" } }, 1));
    rig.crash();
    rig.servers.stop("b");
    await rig.start();
    expect(running()).to.eql(["clean"]);
  });

  it("runs no poststop task for an allocation that never began", async () => {
    rig.driver.script = () => ({ stopMs: 3000 });
    await rig.place("old", jobOf("service", [task("old")]));
    rig.servers.stop("old");
    await rig.place("a", jobOf("service"));
    rig.servers.stop("a");
    await rig.clock.advance(5000);
    expect([status(), started()]).to.eql(["complete", ["old"]]);
  });

  it("cleans up for an allocation that the servers forgot while the agent was away", async () => {
    await rig.place("a", jobOf("service", [task("main"), task("clean", "poststop")]));
    rig.crash();
    rig.servers.forget("a");
    await rig.start();
    await exit("clean");
    expect(rig.client.hasAllocation("a")).to.equal(false);
  });

  it("goes through the phases again when all tasks are restarted", async () => {
    await rig.place("a", jobOf("service"));
    await exit("init");
    await exit("announce");
    const body = { TaskName: "", AllTasks: true, NoShutdownDelay: false };
    const done = rig.client.handlers["allocations.restart"](
      { id: "a" },
      new AbortController().signal,
      body,
    ).next();
    await rig.settle();
    expect(running()).to.eql(["init", "proxy"]);
    await exit("init");
    await done;
    expect(running()).to.eql(["announce", "main", "proxy"]);
  });

  describe("in a deployment", () => {
    const Update = { MinHealthyTime: "10s", HealthyDeadline: "1m" };
    const deploy = (version) =>
      rig.place("a", jobOf("service", ALL, { Update }, version), { DeploymentID: `d${version}` });
    const verdict = () => [rig.report("a").DeploymentID, rig.report("a").Healthy];

    it("is healthy though its poststart task has finished, and again after an in-place update", async () => {
      await deploy(0);
      await exit("init");
      await exit("announce");
      await rig.clock.advance(10_100);
      expect(verdict()).to.eql(["d0", true]);
      await deploy(1);
      await rig.clock.advance(10_100);
      expect([...verdict(), started().length]).to.eql(["d1", true, 4]);
    });

    it("is unhealthy when its poststart task fails", async () => {
      await deploy(0);
      await exit("init");
      await exit("announce", 1);
      expect(verdict()).to.eql(["d0", false]);
    });

    it("blames neither a finished nor a poststop task for a prestart task that hangs", async () => {
      await deploy(0);
      await rig.clock.advance(61_000);
      const blamed = ALL.map(({ Name }) => Name).filter((name) =>
        rig.story("a", name).includes("Alloc Unhealthy"),
      );
      expect([verdict(), blamed]).to.eql([
        ["d0", false],
        ["announce", "main"],
      ]);
    });
  });
});
