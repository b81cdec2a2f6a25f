import { text } from "node:stream/consumers";
import { runOnNode } from "@drover/api";
import { sleep } from "@drover/base";
import { expect } from "chai";
import { storedJob } from "../testing/rig.js";
import { check, service, ServiceRig } from "../testing/service-rig.js";

const task = (Name, parts = {}) => ({ Name, Driver: "raw_exec", Config: { command: "true" }, ...parts });
const BOTH = { group: { Services: [service("group")] }, task: { Services: [service("task")] } };

describe("an allocation's services", () => {
  let rig;
  beforeEach(async () => (rig = await ServiceRig.connected()));

  const names = () => Object.keys(rig.healths).sort();
  const restart = (body) => {
    const request = {
      name: "allocations.restart",
      params: { id: "a" },
      body: Buffer.from(JSON.stringify(body)),
    };
    return text(runOnNode(rig.client.handlers, request, new AbortController().signal));
  };
  /** What the servers had at each moment that a task was sent its kill signal. */
  function watchKills() {
    const seen = [];
    for (const run of rig.driver.running) {
      const stop = run.stop.bind(run);
      run.stop = (...args) => (seen.push(names()), stop(...args));
    }
    return seen;
  }

  describe("are registered", () => {
    it("before the tasks start for the group, and after for a task", async () => {
      let atStart;
      rig.driver.script = () => ((atStart = names()), { startMs: 1000 });
      await rig.run(BOTH);
      expect([atStart, names()]).to.eql([["group"], ["group"]]);
      await rig.clock.advance(1000);
      expect(rig.healths).to.eql({ group: "passing", task: "passing" });
    });

    it("with their settings filled in by the group's variables, or the task's", async () => {
      const parts = {
        PortLabel: "${NOMAD_META_port}",
        Tags: ["${NOMAD_TASK_NAME}", "${NOMAD_HOST_PORT_http}", "${OWN}"],
        Meta: JSON.parse('{ "__proto__": "${node.datacenter}", "${NOMAD_DC}": "x" }'),
      };
      await rig.run({
        group: { Meta: { port: "http" }, Services: [service("g-${NOMAD_ALLOC_INDEX}", parts)] },
        task: {
          Env: { OWN: "mine" },
          Services: [service("t", { Address: "${NOMAD_DC}.example", ...parts })],
        },
      });
      const shared = { PortLabel: "http", Port: 20_000, Meta: {}, Health: "passing" };
      expect(rig.listed.map((one) => ({ ...one, Meta: {} }))).to.eql([
        {
          Task: "",
          ServiceName: "g-0",
          Address: "10.0.0.1",
          Tags: ["${NOMAD_TASK_NAME}", "20000", "${OWN}"],
          ...shared,
        },
        {
          Task: "main",
          ServiceName: "t",
          Address: "dc1.example",
          Tags: ["main", "20000", "mine"],
          ...shared,
        },
      ]);
      expect(Object.entries(rig.listed[0].Meta)).to.have.deep.members([
        ["__proto__", "dc1"],
        ["dc1", "x"],
      ]);
    });

    it("with a canary's tags and meta until it is promoted", async () => {
      const usual = { Tags: ["live"], Meta: { a: "live" } };
      const Services = [
        service("one", { CanaryTags: ["new"], ...usual }),
        service("two", { CanaryMeta: { b: "new" }, ...usual }),
      ];
      const marks = () => rig.listed.map(({ Tags, Meta }) => [Tags, Meta]);
      await rig.run({ group: { Services } }, { DeploymentStatus: { Canary: true } });
      expect(marks()).to.eql([
        [["new"], { a: "live" }],
        [["live"], { b: "new" }],
      ]);
      await rig.run(undefined, { DeploymentStatus: { Canary: false } });
      expect(marks()).to.eql(Services.map(() => [["live"], { a: "live" }]));
    });

    it("at a driver's address, which a new agent still knows", async () => {
      rig.driver.script = () => ({ address: { ip: "172.17.0.2", isAdvertised: false, ports: {} } });
      await rig.run({ task: { Services: [service("in", { AddressMode: "driver" }), service("out")] } });
      rig.crash();
      await rig.start();
      expect(rig.listed.map(({ Address, Port }) => `${Address}:${Port}`)).to.eql([
        "172.17.0.2:8080",
        "10.0.0.1:20000",
      ]);
    });

    it("as updates in place add, change and remove them", async () => {
      await rig.run({});
      await rig.run(BOTH);
      expect(names()).to.eql(["group", "task"]);
      await rig.run({ task: { Services: [service("task", { Tags: ["v2"] })] } });
      expect(rig.listed.map(({ Tags }) => Tags)).to.eql([["v2"]]);
      await rig.run({});
      expect([names(), rig.driver.runs.length]).to.eql([[], 1]);
    });

    it("only while a hook's task runs", async () => {
      rig.driver.script = ({ taskName }) => (taskName === "main" ? {} : { exitAfterMs: 1000 });
      const hook = (Hook) => task(Hook, { Lifecycle: { Hook }, Services: [service(Hook)] });
      await rig.run({ group: { ...BOTH.group, Tasks: [hook("prestart"), task("main"), hook("poststop")] } });
      expect(names()).to.eql(["group", "prestart"]);
      await rig.clock.advance(1000);
      expect(names()).to.eql(["group"]);
      await rig.run(undefined, { DesiredStatus: "stop" });
      expect(names()).to.eql(["poststop"]);
    });
  });

  describe("are removed", () => {
    it("ahead of each shutdown delay, and of the kill", async () => {
      await rig.run({
        group: { ShutdownDelay: "5s", ...BOTH.group },
        task: { ShutdownDelay: "3s", ...BOTH.task },
      });
      await rig.run(undefined, { DesiredStatus: "stop" });
      expect(names()).to.eql(["task"]);
      await rig.clock.advance(5000);
      expect([names(), rig.driver.running.length]).to.eql([[], 1]);
      await rig.clock.advance(3100);
      expect(rig.report("a").ClientStatus).to.equal("complete");
    });

    it("for good, even if the agent is replaced during a shutdown delay", async () => {
      await rig.run({
        group: { ShutdownDelay: "5s", ...BOTH.group },
        task: { ShutdownDelay: "3s", ...BOTH.task },
      });
      await rig.run(undefined, { DesiredStatus: "stop" });
      await rig.clock.advance(6000);
      rig.crash();
      await rig.start();
      await rig.clock.advance(1000);
      expect([names(), rig.driver.running.length]).to.eql([[], 1]);
    });

    it("from the servers before the kill, with no delay set", async () => {
      await rig.run(BOTH);
      const seen = watchKills();
      await rig.run(undefined, { DesiredStatus: "stop" });
      expect(seen).to.eql([[]]);
    });

    it("when their task exits, and return when it is restarted", async () => {
      await rig.run(BOTH);
      rig.driver.runs[0].exit(1);
      await rig.settle();
      expect(names()).to.eql(["group"]);
      await rig.clock.advance(20_000);
      expect(names()).to.eql(["group", "task"]);
    });

    it("for an operator's restart: a task's at once, and the group's for its delay", async () => {
      await rig.run({
        group: { ShutdownDelay: "5s", ...BOTH.group },
        task: { ShutdownDelay: "3s", ...BOTH.task },
      });
      for (const [body, left, takesMs] of [
        [{ TaskName: "main" }, ["group"], 100],
        [{}, [], 5100],
      ]) {
        const [seen, runs] = [watchKills(), rig.driver.runs.length];
        const answer = restart(body);
        await rig.clock.advance(takesMs);
        await answer;
        expect([seen, names(), rig.driver.runs.length]).to.eql([[left], ["group", "task"], runs + 1]);
      }
    });

    it("only once a successor has what it needs to start", async () => {
      rig.driver.prefetch = (_spec, signal) => sleep(rig.clock, 30_000, signal);
      await rig.run(BOTH);
      rig.crash();
      rig.servers.stop("a");
      rig.servers.place("b", storedJob("shop", {}, 1), { PreviousAllocation: "a" });
      await rig.start();
      await rig.clock.advance(29_000);
      expect(names()).to.eql(["group", "task"]);
      await rig.clock.advance(1100);
      expect(names()).to.eql([]);
    });
  });

  describe("that cannot be registered", () => {
    it("fail an allocation that has yet to start, if they are the group's", async () => {
      await rig.run({ group: { Services: [service("web", { AddressMode: "alloc" })] } });
      expect([rig.report("a").ClientStatus, rig.driver.runs.length]).to.eql(["failed", 0]);
      const { DisplayMessage } = rig.state("a").Events.find(({ Type }) => Type === "Setup Failure");
      expect(DisplayMessage).to.include('service "web": cannot use address_mode="alloc"');
      expect(rig.story("a")).to.not.include("Task hook failed");
    });

    it("are otherwise told of once, and leave the task and the rest alone", async () => {
      const Env = { EMPTY: "", BIG: "x".repeat(100_000) };
      const big = (name) => service(name, { Tags: ["${BIG}"] });
      const Services = [
        service("${EMPTY}"),
        service("b", { PortLabel: "${EMPTY}x" }),
        big("c"),
        big("d"),
        big("e"),
        service("f"),
      ];
      await rig.run({ task: { Env, Services } });
      await rig.run({ task: { Env, Services } });
      expect([names(), rig.state("a").State]).to.eql([["c", "d", "f"], "running"]);
      const told = rig.state("a").Events.filter(({ Type }) => Type === "Task hook failed");
      expect(told.map(({ DisplayMessage }) => DisplayMessage.split(": ").slice(1).join(": "))).to.eql([
        "its name is empty",
        'invalid port "x": port label not found',
        "an allocation's services can take at most 256 KiB in all",
      ]);
    });
  });

  describe("and the servers", () => {
    it("are announced by the node, unless it is set not to take them", async () => {
      rig.crash();
      await rig.start({ takesServices: false });
      const hellos = rig.servers.received.flatMap(({ message }) => message.Hello?.Fingerprint ?? []);
      expect(hellos.map(({ Attributes }) => Attributes["nomad.service_discovery"])).to.eql(["true", "false"]);
    });

    it("cost nothing where there are none", async () => {
      await rig.run({});
      rig.crash();
      await rig.start();
      const reports = rig.servers.received.flatMap(({ message }) => message.Reports?.Allocations ?? []);
      expect(reports.filter(({ Services }) => Services)).to.eql([]);
    });

    it("hold up a start, or a stop, for two seconds at most in an outage", async () => {
      rig.servers.ignores = (message) => "Reports" in message;
      await rig.run(BOTH);
      expect(rig.driver.runs).to.have.length(0);
      await rig.clock.advance(2000);
      expect(rig.driver.running).to.have.length(1);
      await rig.run(undefined, { DesiredStatus: "stop" });
      expect(rig.driver.running).to.have.length(0);
    });

    it("do not hold up an agent that ends its tasks as it leaves", async () => {
      rig.crash();
      await rig.start({ stopTasksOnExit: true });
      await rig.run(BOTH);
      void rig.client.stop();
      await rig.settle();
      expect([rig.driver.runs.length, rig.driver.running.length]).to.eql([1, 0]);
    });

    it("see no gap and no pending check when the agent restarts", async () => {
      const checked = (name, parts) => ({ Services: [service(name, { Checks: [check(name, parts)] })] });
      rig.driver.script = () => ({ commands: () => ({ takesMs: 500 }) });
      rig.machine.prober.responder = () => ({ afterMs: 500 });
      await rig.run({ group: checked("group", {}), task: checked("task", { Type: "script", Command: "x" }) });
      await rig.clock.advance(3000);
      const before = rig.listed;
      rig.crash();
      rig.servers.received.length = 0;
      await rig.start();
      await rig.clock.advance(3000);
      const sent = rig.servers.received.flatMap(({ message }) => message.Reports?.Allocations ?? []);
      const listings = sent.flatMap(({ Services }) => Services ?? []);
      expect(listings).to.not.eql([]);
      for (const { Instances } of listings) expect(Instances).to.eql(before);
      expect(rig.healths).to.eql({ group: "passing", task: "passing" });
    });

    it("agree again when those have a later revision, as after the clock was set back", async () => {
      await rig.run(BOTH);
      rig.crash();
      rig.servers.listings.set("a", []);
      await rig.run(undefined, { Services: { Revision: 2 ** 50 } });
      await rig.start();
      expect(names()).to.eql(["group", "task"]);
    });

    it("agree when the last was removed while the agent was away", async () => {
      await rig.run(BOTH);
      rig.crash();
      await rig.run({});
      await rig.start();
      expect(names()).to.eql([]);
    });

    it("exchange large listings a few at a time", async () => {
      const job = storedJob("big", {
        group: { Services: [service("big", { PortLabel: "", Tags: ["x".repeat(200_000)] })] },
      });
      for (let i = 0; i < 20; i++) rig.servers.place(`b${i}`, job);
      await rig.clock.advance(1000);
      const counts = rig.servers.received.map(
        ({ message }) => message.Reports?.Allocations.filter(({ Services }) => Services).length ?? 0,
      );
      expect([rig.servers.listings.size, Math.max(...counts)]).to.eql([20, 6]);
    });
  });
});
