import { expect } from "chai";
import { check, service, ServiceRig } from "../testing/service-rig.js";

const task = (Name, parts = {}) => ({ Name, Driver: "raw_exec", Config: { command: "true" }, ...parts });
const script = (Name, parts = {}) => check(Name, { Type: "script", Command: Name, ...parts });
const checkedBy = (...Checks) => ({ Services: [service("web", { Checks })] });
const forConsul = (...Checks) => ({ Services: [service("web", { Provider: "consul", Checks })] });

describe("a check", () => {
  let rig, reply;
  beforeEach(async () => {
    rig = await ServiceRig.connected();
    reply = {};
    rig.machine.prober.responder = () => reply;
  });

  /** The service's health after each of these replies. */
  async function healthsAfter(...statusCodes) {
    const healths = [];
    for (const statusCode of statusCodes) {
      reply = { statusCode };
      await rig.clock.advance(2000);
      healths.push(rig.healths.web);
    }
    return healths;
  }

  describe("over the network", () => {
    it("starts pending, runs at once, and shows its result by its ID", async () => {
      reply = { afterMs: 500, statusCode: 503, body: "warming up" };
      await rig.run({ task: checkedBy(check("page"), check("port", { Type: "tcp", OnUpdate: "ignore" })) });
      expect([rig.healths.web, (await rig.results()).page.Status]).to.eql(["pending", "pending"]);
      await rig.clock.advance(500);
      const { page, port } = await rig.results();
      const shared = { Group: "shop.app[0]", Task: "main", Service: "web" };
      expect(page).to.include({
        Mode: "healthiness",
        Status: "failure",
        StatusCode: 503,
        Output: "warming up",
        ...shared,
      });
      expect(port).to.include({ Mode: "readiness", Status: "success", Output: "nomad: tcp ok", ...shared });
      expect(page.ID).to.match(/^[\da-f]{32}$/);
      expect(page.Timestamp).to.be.closeTo(rig.clock.now() / 1e9, 1);
      expect(rig.healths.web).to.equal("critical");
    });

    it("is sent as it was written, filled in", async () => {
      const probes = [];
      rig.machine.prober.responder = (probe) => (probes.push(probe), {});
      const Env = { P: "https", M: "post", NAME: "X-Dc", PORT: "http", S: "cart" };
      const http = {
        Protocol: "${P}",
        Method: "${M}",
        Path: "up?${M}",
        Header: { "${NAME}": ["${NOMAD_DC}"] },
      };
      const grpc = { Type: "grpc", GRPCService: "${S}", PortLabel: "${PORT}" };
      await rig.run({ task: { Env, ...checkedBy(check("${M}", http), check("b", grpc)) } });
      expect(probes[0]).to.deep.include({
        url: "https://10.0.0.1:20000/up?post",
        method: "POST",
        headers: { "X-Dc": ["dc1"] },
      });
      expect(probes[1]).to.deep.include({ service: "cart", target: { host: "10.0.0.1", port: 20_000 } });
      expect(await rig.results()).to.have.keys("post", "b");
    });

    it("costs a report when its status changes, and none for its output", async () => {
      await rig.run({ task: checkedBy(check("page")) });
      await rig.clock.advance(15_000);
      const before = rig.reportCount;
      await healthsAfter(200, 302, 399);
      expect(rig.reportCount).to.equal(before);
      expect(await healthsAfter(400, 429, 500)).to.eql(["critical", "critical", "critical"]);
      expect(rig.reportCount).to.equal(before + 1);
    });

    it("costs no more for being one of a thousand", async () => {
      const Checks = Array.from({ length: 100 }, (_, i) => check(`c${i}`));
      const Services = Array.from({ length: 10 }, (_, i) => service(`web${i}`, { Checks }));
      // Each look at a check that passes reads the time.
      const now = rig.clock.now.bind(rig.clock);
      let looks = 0;
      rig.clock.now = () => (looks++, now());
      await rig.run({ task: { Services } });
      await rig.clock.advance(1000);
      expect(rig.healths.web9).to.equal("passing");
      expect(looks).to.be.within(1000, 20_000);
    });

    it("fails at its timeout, and never overlaps itself", async () => {
      reply = { afterMs: 60_000 };
      await rig.run({ task: checkedBy(check("page", { Interval: "1s", Timeout: "5s" })) });
      await rig.clock.advance(11_500);
      expect((await rig.results()).page).to.include({
        Status: "failure",
        Output: "nomad: timed out after 5s",
      });
      expect(rig.machine.prober.count).to.equal(2);
    });

    it("keeps its status and its pace when only its service's tags change, and ends with it", async () => {
      const Checks = [check("page", { Interval: "1m" })];
      await rig.run({ task: checkedBy(...Checks) });
      await rig.run({ task: { Services: [service("web", { Tags: ["v2"], Checks })] } });
      expect(rig.healths.web).to.equal("passing");
      await rig.run({});
      await rig.clock.advance(120_000);
      expect([rig.machine.prober.count, await rig.results()]).to.eql([1, {}]);
    });

    it("is told apart from one of the same name", async () => {
      rig.machine.prober.responder = ({ headers }) => ({ statusCode: Number(headers.Want) });
      await rig.run({
        group: checkedBy(...["500", "200"].map((code) => check("twin", { Header: { Want: [code] } }))),
      });
      await rig.clock.advance(2000);
      expect(rig.healths.web).to.equal("critical");
    });
  });

  describe("that was written for Consul", () => {
    it("passes only below 300, and warns at 429", async () => {
      await rig.run({ task: forConsul(check("page")) });
      expect(await healthsAfter(204, 304, 429)).to.eql(["passing", "critical", "warning"]);
      expect((await rig.results()).page.Status).to.equal("warning");
    });

    it("starts with its initial_status, and changes after as many results in a row as it asks for", async () => {
      const thresholds = { SuccessBeforePassing: 2, FailuresBeforeWarning: 2, FailuresBeforeCritical: 3 };
      reply = { statusCode: 500 };
      await rig.run({ task: forConsul(check("page", { InitialStatus: "passing", ...thresholds })) });
      expect(rig.healths.web).to.equal("passing");
      expect(await healthsAfter(500, 500, 200, 500, 500, 200, 200)).to.eql([
        "warning",
        ...Array(5).fill("critical"),
        "passing",
      ]);
    });
  });

  describe("that is a script", () => {
    let outcome, commands;
    beforeEach(() => {
      [outcome, commands] = [{}, []];
      rig.driver.script = ({ taskName }) => ({
        commands: (argv) => (commands.push([taskName, ...argv].join(" ")), outcome),
      });
    });

    it("passes with 0, warns with 1 if it is for Consul, and otherwise fails", async () => {
      const Services = [service("ours", { Checks: [script("a")] }), ...forConsul(script("b")).Services];
      await rig.run({ task: { Services } });
      const seen = [];
      for (outcome of [{ exitCode: 0 }, { exitCode: 1 }, { exitCode: 2, output: "x".repeat(100_000) }]) {
        await rig.clock.advance(2000);
        seen.push(Object.values(rig.healths).join());
      }
      expect(seen).to.eql(["passing,passing", "critical,warning", "critical,critical"]);
      expect((await rig.results()).a.Output).to.have.length(3072);
    });

    it("is killed at its timeout", async () => {
      outcome = { takesMs: 60_000 };
      await rig.run({ task: checkedBy(script("slow")) });
      const [{ signal }] = rig.driver.runs[0].executions;
      expect(signal.aborted).to.equal(false);
      await rig.clock.advance(1000);
      expect([signal.aborted, rig.healths.web]).to.eql([true, "critical"]);
    });

    it("of the group runs in its task alone, with that task's variables, and under the ID that was registered", async () => {
      const Checks = [
        script("${NOMAD_DC}", { Args: ["${NOMAD_META_who}"] }),
        script("own", { TaskName: "two" }),
      ];
      const Services = [service("web-${NOMAD_DC}", { TaskName: "one", Checks })];
      const Tasks = [task("one", { Meta: { who: "task" } }), task("two"), task("three")];
      await rig.run({ group: { Meta: { who: "group" }, Services, Tasks } });
      expect(commands).to.have.members(["one dc1 task", "two own"]);
      expect(rig.healths).to.eql({ "web-dc1": "passing" });
      expect((await rig.results()).dc1).to.not.have.property("Task");
    });

    it("fails while its task is down, and runs in the next run of it", async () => {
      await rig.run({ group: checkedBy(script("a", { TaskName: "main", Interval: "1h" })) });
      rig.driver.runs[0].exit(1);
      await rig.settle();
      expect(rig.healths.web).to.equal("critical");
      await rig.clock.advance(20_000);
      expect([rig.healths.web, rig.driver.runs[1].executions.length]).to.eql(["passing", 1]);
    });

    it("fails if its task went while the agent was away, and does not start again", async () => {
      await rig.run({ group: checkedBy(script("a", { TaskName: "main" })) });
      rig.crash();
      rig.driver.runs[0].vanish();
      rig.driver.script = () => ({ startMs: 60_000 });
      await rig.start();
      expect(rig.healths.web).to.equal("critical");
    });

    it("is started, replaced and cancelled by updates in place", async () => {
      await rig.run({ task: checkedBy(script("kept"), script("changed"), script("removed")) });
      commands.length = 0;
      await rig.run({
        task: checkedBy(script("kept"), script("changed", { Args: ["v2"] }), script("added")),
      });
      expect(commands).to.eql(["main changed v2", "main added"]);
      commands.length = 0;
      await rig.clock.advance(2000);
      expect(commands).to.have.members(["main kept", "main changed v2", "main added"]);
    });

    it("runs one last time before its task is killed, and is given a minute for that", async () => {
      const slow = { TaskName: "main", Interval: "1h", Timeout: "1h" };
      await rig.run({ group: checkedBy(script("group", slow)), task: checkedBy(script("task", slow)) });
      commands.length = 0;
      outcome = { takesMs: 600_000 };
      await rig.run(undefined, { DesiredStatus: "stop" });
      await rig.clock.advance(59_000);
      expect([commands.sort(), rig.driver.running.length]).to.eql([["main group", "main task"], 1]);
      await rig.clock.advance(1100);
      expect(rig.report("a").ClientStatus).to.equal("complete");
    });
  });

  describe("with check_restart", () => {
    const RestartPolicy = { Attempts: 1, Delay: "1s" };
    const CheckRestart = { Limit: 3, Grace: "5s" };
    const restarts = (name = "main") => rig.state("a", name).Restarts;

    it("restarts a native service's task after its grace and its limit, within the restart policy", async () => {
      reply = { isRefused: true };
      await rig.run({ group: { RestartPolicy }, task: checkedBy(check("page", { CheckRestart })) });
      await rig.clock.advance(9900);
      expect(restarts()).to.equal(0);
      await rig.clock.advance(200);
      expect(
        rig
          .state("a")
          .Events.slice(-3)
          .map(({ Type, Details }) => [Type, Details.restart_reason]),
      ).to.eql([
        ["Restart Signaled", 'healthcheck: check "page" unhealthy'],
        ["Terminated", undefined],
        ["Restarting", "Restart within policy"],
      ]);
      await rig.clock.advance(10_000);
      expect(rig.state("a").State).to.equal("running");
      await rig.clock.advance(2000);
      expect([rig.report("a").ClientStatus, restarts()]).to.eql(["failed", 1]);
    });

    it("counts only failures in a row, and warnings unless it ignores them", async () => {
      const version = (IgnoreWarnings) => ({
        task: forConsul(check("page", { CheckRestart: { Limit: 2, Grace: 0, IgnoreWarnings } })),
      });
      await rig.run(version(true));
      await healthsAfter(500, 200, 500, 429, 429, 429);
      expect(restarts()).to.equal(0);
      await rig.run(version(false));
      await healthsAfter(429, 429);
      expect(restarts()).to.equal(1);
    });

    it("of the group takes the service away for the group's delay, and restarts the tasks that run", async () => {
      rig.driver.script = ({ taskName }) => (taskName === "init" ? { exitAfterMs: 1 } : {});
      const Tasks = [
        task("main"),
        task("init", { Lifecycle: { Hook: "prestart" } }),
        task("side", { Lifecycle: { Hook: "prestart", Sidecar: true } }),
      ];
      const services = checkedBy(check("page", { CheckRestart: { Limit: 1 } }));
      await rig.run({ group: { RestartPolicy, ShutdownDelay: "5s", Tasks, ...services } });
      await healthsAfter(500);
      reply = {};
      expect([rig.listed, restarts()]).to.eql([[], 0]);
      await rig.clock.advance(10_000);
      expect(["main", "init", "side"].map(restarts)).to.eql([1, 0, 1]);
      expect(rig.healths.web).to.equal("passing");
    });

    it("of the group counts its grace from when the tasks have started", async () => {
      rig.driver.script = () => ({ startMs: 60_000 });
      reply = { isRefused: true };
      await rig.run({ group: checkedBy(check("page", { CheckRestart: { Limit: 1, Grace: "5s" } })) });
      await rig.clock.advance(64_000);
      expect(restarts()).to.equal(0);
      await rig.clock.advance(3000);
      expect(restarts()).to.equal(1);
    });

    it("counts as a failure even if the agent dies in the middle of it", async () => {
      rig.driver.script = () => ({ stopMs: 3000 });
      reply = { isRefused: true };
      const services = checkedBy(check("page", { CheckRestart: { Limit: 1, Grace: 0 } }));
      await rig.run({ group: { RestartPolicy: { Attempts: 0 } }, task: services });
      await rig.clock.advance(2100);
      rig.crash();
      await rig.start();
      await rig.clock.advance(5000);
      expect([rig.report("a").ClientStatus, rig.driver.runs.length]).to.eql(["failed", 1]);
    });
  });

  describe("in a deployment", () => {
    const Update = { MinHealthyTime: "5s", HealthyDeadline: "20s" };
    const deploy = (services, rules = {}) =>
      rig.run(
        { group: { Update: { ...Update, ...rules }, RestartPolicy: { Delay: "1s" }, ...services } },
        { DeploymentID: "d" },
      );
    const verdictAfter = async (ms) => (await rig.clock.advance(ms), rig.report("a").Healthy);

    it("must have passed for min_healthy_time, without a break", async () => {
      await deploy(checkedBy(check("page")));
      await healthsAfter(200, 200, 500, 200);
      expect([await verdictAfter(4800), await verdictAfter(300)]).to.eql([undefined, true]);
    });

    it("is named when the deadline passes", async () => {
      reply = { statusCode: 500 };
      await deploy(checkedBy(check("port", { Type: "tcp" }), check("page")));
      expect(await verdictAfter(20_000)).to.equal(false);
      expect(rig.state("a").Events.at(-1)).to.include({
        Type: "Alloc Unhealthy",
        DisplayMessage:
          'Task not running for min_healthy_time of 5s by healthy_deadline of 20s: check "page" of service "web" is not passing',
      });
    });

    it("must pass again after a restart of the task", async () => {
      await deploy(checkedBy(check("page", { Interval: "12s" })));
      await rig.clock.advance(2100);
      await rig.clock.advance(10_000);
      rig.driver.runs[0].exit(1);
      reply = { statusCode: 500 };
      expect(await verdictAfter(7800)).to.equal(undefined);
    });

    it("is not waited for if it is ignored", async () => {
      reply = { statusCode: 500 };
      await deploy(checkedBy(check("a", { OnUpdate: "ignore" })));
      expect([await verdictAfter(5000), rig.healths.web]).to.eql([true, "critical"]);
    });

    it("is not waited for under task_states", async () => {
      reply = { statusCode: 500 };
      await deploy(checkedBy(check("a")), { HealthCheck: "task_states" });
      expect(await verdictAfter(5000)).to.equal(true);
    });

    for (const OnUpdate of ["ignore_warnings", "require_healthy"])
      it(`is judged by ${OnUpdate} when it warns`, async () => {
        reply = { statusCode: 429 };
        await deploy(forConsul(check("a", { OnUpdate })));
        expect(await verdictAfter(20_000)).to.equal(OnUpdate === "ignore_warnings");
      });

    it("is waited for by a new agent too, however short min_healthy_time is", async () => {
      reply = { statusCode: 500 };
      await deploy(checkedBy(check("a")), { MinHealthyTime: 0 });
      rig.crash();
      await rig.start();
      expect(await verdictAfter(1000)).to.equal(undefined);
    });
  });
});
