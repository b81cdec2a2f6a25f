import { seconds } from "@drover/base";
import { expect } from "chai";
import { connectedRig, storedJob } from "../testing/rig.js";

describe("allocations", () => {
  let rig;
  beforeEach(async () => (rig = await connectedRig()));

  const task = (Name, more) => ({ Name, Driver: "raw_exec", Config: { command: "true" }, ...more });
  const pair = (first, job) =>
    storedJob("j", {
      job,
      group: { RestartPolicy: { Attempts: 0 }, Tasks: [task("one", first), task("two")] },
    });
  const running = () => rig.driver.running.map(({ spec }) => `${spec.allocationId}/${spec.taskName}`);
  const status = (id) => rig.report(id).ClientStatus;

  it("stops the siblings of a failed task, and is failed only once they have gone", async () => {
    rig.driver.script = () => ({ stopMs: 1000 });
    await rig.place("a", pair());
    rig.driver.runs[0].exit(1);
    await rig.settle();
    expect(status("a")).to.equal("running");
    await rig.clock.advance(1000);
    expect(status("a")).to.equal("failed");
    expect(rig.story("a", "two").slice(3)).to.eql(["Sibling Task Failed", "Killing", "Terminated", "Killed"]);
    expect(rig.state("a", "two").Failed).to.equal(false);
  });

  it("gives the siblings of a failed task the group's shutdown delay", async () => {
    const group = { ShutdownDelay: "10s", RestartPolicy: { Attempts: 0 }, Tasks: [task("one"), task("two")] };
    await rig.place("a", storedJob("j", { group }));
    rig.driver.runs[0].exit(1);
    await rig.clock.advance(9000);
    expect(running()).to.eql(["a/two"]);
    await rig.clock.advance(1100);
    expect(status("a")).to.equal("failed");
  });

  it("ends with its leader", async () => {
    await rig.place("a", pair({ Leader: true }, { Type: "batch" }));
    rig.driver.runs[0].exit(0);
    await rig.settle();
    expect([status("a"), rig.story("a", "two")[3]]).to.eql(["complete", "Leader Task Dead"]);
  });

  it("stops its leader before the others", async () => {
    rig.driver.script = () => ({ stopMs: 1000 });
    await rig.place("a", pair({ Leader: true }));
    rig.servers.stop("a");
    await rig.clock.advance(1500);
    expect(running()).to.eql(["a/two"]);
    await rig.clock.advance(600);
    expect(status("a")).to.equal("complete");
  });

  it("fails when its folder cannot be made", async () => {
    rig.machine.disk.folderOf("a").create = () => Promise.reject(new Error("read-only"));
    await rig.place("a", pair());
    expect([status("a"), rig.driver.runs]).to.eql(["failed", []]);
    expect(rig.state("a", "two").Events[1].DisplayMessage).to.equal("allocation folder: read-only");
  });

  it("holds a new allocation until those that its job is stopping have exited, and no other job's", async () => {
    rig.driver.script = () => ({ stopMs: 3000 });
    await rig.place("old", storedJob("j"));
    rig.servers.stop("old");
    await rig.place("new", storedJob("j"));
    await rig.place("other", storedJob("k"));
    await rig.clock.advance(2900);
    expect([running(), status("new")]).to.eql([["old/main", "other/main"], "pending"]);
    await rig.clock.advance(200);
    expect(running()).to.eql(["other/main", "new/main"]);
  });

  it("holds one until its previous allocation has exited, even across a restart", async () => {
    await rig.place("old", storedJob("j"));
    await rig.place("new", storedJob("j"), { PreviousAllocation: "old" });
    await rig.place("elsewhere", storedJob("j"), { PreviousAllocation: "on another node" });
    rig.crash();
    await rig.start();
    expect(running()).to.eql(["old/main", "elsewhere/main"]);
    rig.servers.stop("old");
    await rig.settle();
    expect(running()).to.eql(["elsewhere/main", "new/main"]);
  });

  it("updates in place without a restart, and uses the new job for the next run", async () => {
    const version = (n) => storedJob("j", { job: { Meta: { v: String(n) } } }, n);
    await rig.place("a", version(0));
    await rig.place("a", version(1));
    expect(rig.driver.runs).to.have.length(1);
    rig.driver.runs[0].exit(1);
    await rig.clock.advance(20_000);
    expect(rig.driver.runs.map(({ spec }) => spec.env.NOMAD_META_v)).to.eql(["0", "1"]);
  });

  it("stops one that the servers hold lost, and never runs one that they hold finished", async () => {
    await rig.place("lost", storedJob("j"));
    await rig.place("lost", storedJob("j"), { ClientStatus: "lost" });
    await rig.place("done", storedJob("j"), { ClientStatus: "complete" });
    await rig.place("cancelled", storedJob("j"), { DesiredStatus: "stop" });
    expect([rig.driver.runs.length, running()]).to.eql([1, []]);
    expect([rig.servers.reports.has("done"), status("cancelled")]).to.eql([false, "complete"]);
  });

  it("keeps a folder until the servers forget its allocation, and then leaves nothing", async () => {
    const timers = rig.clock.pendingTimers;
    for (const id of ["stopped", "running", "missed"])
      await rig.place(id, storedJob("j"), { DeploymentID: "d" });
    rig.servers.stop("stopped");
    await rig.settle();
    expect(rig.machine.disk.allocationIds).to.eql(["stopped", "running", "missed"]);
    rig.servers.forget("stopped");
    rig.servers.forget("running");
    await rig.settle();
    expect([rig.machine.disk.allocationIds, running()]).to.eql([["missed"], ["missed/main"]]);

    await rig.clock.run(rig.client.stop());
    rig.servers.forget("missed");
    await rig.start();
    expect([rig.machine.disk.allocationIds, running(), rig.client.hasAllocation("missed")]).to.eql([
      [],
      [],
      false,
    ]);
    const keys = [];
    for await (const [key] of rig.machine.store.entries({ from: "", to: "~" })) keys.push(key);
    expect(keys).to.eql(["census", "format", "identity", "position"]);
    expect(rig.clock.pendingTimers).to.equal(timers);
  });

  describe("in a deployment", () => {
    const deployed = (RestartPolicy, version) =>
      storedJob(
        "j",
        {
          group: {
            Update: { MinHealthyTime: seconds(10), HealthyDeadline: seconds(30) },
            RestartPolicy: { Attempts: 5, Delay: seconds(1), ...RestartPolicy },
          },
        },
        version,
      );
    const healthAfter = async (ms) => (await rig.clock.advance(ms), rig.report("a").Healthy);

    it("is healthy after min_healthy_time without a restart", async () => {
      await rig.place("a", deployed(), { DeploymentID: "d" });
      expect(await healthAfter(9000)).to.equal(undefined);
      rig.driver.runs[0].exit(1);
      expect([await healthAfter(10_900), await healthAfter(400)]).to.eql([undefined, true]);
    });

    it("is unhealthy at healthy_deadline, and says why", async () => {
      rig.driver.script = () => ({ exitAfterMs: 8000 });
      await rig.place("a", deployed(), { DeploymentID: "d" });
      expect([await healthAfter(29_900), await healthAfter(200)]).to.eql([undefined, false]);
      expect(rig.state("a").Events.at(-1).DisplayMessage).to.equal(
        "Task not running for min_healthy_time of 10s by healthy_deadline of 30s",
      );
    });

    it("is unhealthy as soon as a task fails", async () => {
      rig.driver.script = () => ({ exitAfterMs: 1 });
      await rig.place("a", deployed({ Attempts: 0 }), { DeploymentID: "d" });
      expect(rig.report("a")).to.include({ ClientStatus: "failed", Healthy: false, DeploymentID: "d" });
    });

    it("proves itself anew for the deployment of an in-place update", async () => {
      await rig.place("a", deployed(), { DeploymentID: "d" });
      expect(await healthAfter(60_000)).to.equal(true);
      await rig.place("a", deployed({}, 1), { DeploymentID: "e" });
      await rig.clock.advance(9900);
      expect(rig.report("a").DeploymentID).to.equal("d");
      await rig.clock.advance(200);
      expect(rig.report("a")).to.include({ DeploymentID: "e", Healthy: true });
    });
  });
});
