import { compareText } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { release, releaseStory } from "./releases.js";

const REVERTS = { Update: { AutoRevert: true } };
const BY_HAND = { Update: { HealthCheck: "manual", AutoRevert: true } } as const;
const WEB = { params: { id: "web" } };
const pause = (web, Pause) => web.steer("deployments.pause", { Pause });
const members = (web, cluster) =>
  cluster.tables.allocations.by("deployment", web.deployment.ID).map(({ ID }) => ID);

async function changeLeader(cluster) {
  const { leader } = cluster;
  leader.crash();
  await cluster.until("a new leader", () => cluster.leader !== leader);
}

describe("a job's first deployment", () => {
  it(
    "is evaluated again only once all are healthy",
    releaseStory(async (web, cluster) => {
      const groups = [1, 2, 3].map((n) => ({ Name: `g${n}`, Update: { MinHealthyTime: n * 5e9 } }));
      await cluster.register(release("1", ...groups));
      await cluster.advance("30s");
      const triggers = [...cluster.tables.evaluations.scan()].map(({ TriggeredBy }) => TriggeredBy);
      expect([web.deployment.Status, triggers.sort(compareText)]).to.eql([
        "successful",
        ["deployment-watcher", "job-register"],
      ]);
    }),
  );
});

describe("a deployment's progress deadline", () => {
  it(
    "passes while allocations keep failing and being rescheduled, at the same time under a new leader",
    releaseStory(async (web, cluster) => {
      await web.upgradeTo("bad", {});
      await cluster.advance("1m");
      await changeLeader(cluster);
      const failed = await web.reaches("failed");
      expect(failed.StatusDescription).to.equal("Failed due to progress deadline");
      expect((failed.ModifyTime - failed.CreateTime) / 1e9).to.be.closeTo(120, 0.5);
      expect(failed.TaskGroups.app.UnhealthyAllocs).to.be.above(15);
    }, {}),
  );

  it(
    "passes when nothing can be placed",
    releaseStory(async (web, cluster) => {
      await web.upgradeTo("1", {});
      await web.run("2", { EphemeralDisk: { SizeMB: 1e9 } });
      await cluster.advance("118s");
      expect(web.deployment.Status).to.equal("running");
      await cluster.advance("2s");
      expect(web.deployment.StatusDescription).to.equal("Failed due to progress deadline");
      expect(web.versions).to.eql(["1", "1", "1"]);
    }),
  );

  it(
    "does not run during a pause, and starts again on resuming",
    releaseStory(async (web, cluster) => {
      await web.upgradeTo("bad", {});
      await pause(web, true);
      await changeLeader(cluster);
      await cluster.advance("5m");
      expect(web.deployment).to.include({ Status: "paused", StatusDescription: "Deployment is paused" });
      await pause(web, false);
      await cluster.advance("119s");
      expect(web.deployment.Status).to.equal("running");
      await pause(web, false);
      await web.reaches("failed", undefined, "2s");
    }, {}),
  );

  it(
    "is the first unhealthy allocation, when it is 0",
    releaseStory(async (web) => {
      await web.upgradeTo("bad", { Update: { ProgressDeadline: 0 } });
      expect(web.deployment.StatusDescription).to.equal("Failed due to unhealthy allocations");
    }),
  );
});

describe("a rolling update", () => {
  it(
    "takes down no more than max_parallel for a bad release, however often it is evaluated",
    releaseStory(async (web, cluster) => {
      const group = { Count: 6, Update: { MaxParallel: 2 } };
      await web.upgradeTo("bad", group);
      for (let second = 0; second < 130; second++) await web.run("bad", group);
      expect(web.deployment.Status).to.equal("failed");
      expect(web.versions).to.eql(["1", "1", "1", "1"]);
      expect(cluster.allocations("web").length).to.be.above(20);
    }),
  );

  it(
    "stands still while an allocation that had turned healthy is dead",
    releaseStory(async (web, cluster) => {
      await web.upgradeTo("flaky", { Count: 6, ReschedulePolicy: { Delay: 3600e9 } });
      await web.reaches("failed", undefined, "3m");
      expect(web.versions).to.eql(["1", "1", "1", "1"]);
      expect((await cluster.ask("jobs.read", WEB)).Stable).to.equal(false);
    }),
  );

  it(
    "replaces only what fails while it is paused",
    releaseStory(async (web, cluster) => {
      await web.upgradeTo("2", {});
      await pause(web, true);
      web.taskOf("2").exit(1);
      await cluster.advance("1m");
      expect(web.versions).to.eql(["1", "1", "2"]);
      await pause(web, false);
      await web.reaches("successful");
    }),
  );

  it(
    "judges again the allocations that it updates in place",
    releaseStory(async (web, cluster) => {
      await web.reaches("successful", await web.run("1", {}));
      const before = cluster.tasks;
      await web.run("1", { Update: { MinHealthyTime: 30e9 } });
      await cluster.advance("28s");
      expect(web.deployment.TaskGroups.app).to.include({ PlacedAllocs: 3, HealthyAllocs: 0 });
      await web.reaches("successful", undefined, "2s");
      expect(cluster.tasks).to.have.members(before);
    }),
  );

  it(
    "cannot be steered once it has ended",
    releaseStory(async (web) => {
      await web.upgradeTo("2", {});
      expect(await web.steer("deployments.fail")).to.include({ RevertedJobVersion: null });
      expect(web.deployment).to.include({
        Status: "failed",
        StatusDescription: "Deployment marked as failed",
      });
      for (const [name, body, action] of [
        ["promote", { All: true }, "promote"],
        ["pause", { Pause: true }, "pause"],
        ["pause", { Pause: false }, "resume"],
        ["fail", {}, "fail"],
        ["unblock", {}, "unblock"],
        ["setHealth", { HealthyAllocationIDs: ["a"] }, "set health of allocations for a"],
      ] as const) {
        const error = await rejection(web.steer(`deployments.${name}`, body));
        expect(error).to.include({ code: "conflict", message: `can't ${action} terminal deployment` });
      }
    }),
  );

  it(
    "leaves nothing of any version when its job is stopped, and nothing to a purged job's namesake",
    releaseStory(async (web, cluster) => {
      const group = { Update: { Canary: 1, AutoRevert: true } };
      const haunting = await web.upgradeTo("2", group);
      await cluster.ask("jobs.stop", { params: { id: "web", purge: "true" } });
      await cluster.advance("1s");
      expect(web.versions).to.eql([]);
      expect(web.deployment).to.include({ ID: haunting, Status: "cancelled" });

      await web.run("3", group);
      expect(web.deployment).to.include({ JobVersion: 0, Status: "running" });
      expect(web.versions).to.eql(["3", "3", "3"]);
      await web.steer("deployments.fail");
      expect(web.deployment.StatusDescription).to.match(/ - no stable job version to auto revert to$/);
    }),
  );
});

describe("health by hand", () => {
  const judge = (web, body) => web.steer("deployments.setHealth", body);

  it(
    "moves a deployment on, and an unhealthy verdict fails it",
    releaseStory(async (web, cluster) => {
      await web.run("1", BY_HAND);
      await cluster.advance("90s");
      expect(web.deployment.TaskGroups.app).to.include({ HealthyAllocs: 0, UnhealthyAllocs: 0 });
      await judge(web, { HealthyAllocationIDs: members(web, cluster) });
      await web.reaches("successful");

      const id = await web.run("2", BY_HAND);
      const receipt = await judge(web, { UnhealthyAllocationIDs: members(web, cluster) });
      expect(receipt.RevertedJobVersion).to.equal(0);
      const { StatusDescription, TaskGroups } = await web.reaches("failed", id);
      expect(StatusDescription).to.equal(
        "Failed due to unhealthy allocations - rolling back to job version 0",
      );
      expect(TaskGroups.app.UnhealthyAllocs).to.equal(1);
    }),
  );

  it(
    "is refused, whole, for what is not a live member",
    releaseStory(async (web, cluster) => {
      await web.upgradeTo("2", {});
      const [dead] = members(web, cluster);
      web.taskOf("2").exit(1);
      await cluster.advance("7s");
      const live = web.taskOf("2").spec.allocationId;
      for (const [body, message] of [
        [{}, "must specify at least one"],
        [{ HealthyAllocationIDs: [live, "nope"] }, 'unknown alloc "nope"'],
        [{ HealthyAllocationIDs: [live, web.taskOf("1").spec.allocationId] }, "is not part of deployment"],
        [{ HealthyAllocationIDs: [live, dead] }, "has ended"],
        [{ HealthyAllocationIDs: [live], UnhealthyAllocationIDs: [live] }, "both healthy and unhealthy"],
        [{ HealthyAllocationIDs: [live], DeploymentID: "other" }, "does not match"],
      ] as const)
        expect((await rejection(judge(web, body))).message).to.include(message);
      expect(web.deployment.TaskGroups.app.HealthyAllocs).to.equal(0);
    }),
  );
});

describe("auto_revert", () => {
  it(
    "goes back to the latest stable version, as a new one, in the entry that fails the deployment",
    releaseStory(async (web, cluster) => {
      await web.reaches("successful", await web.upgradeTo("2", REVERTS));
      const failed = await web.reaches("failed", await web.run("bad", REVERTS), "2m");
      expect(failed.StatusDescription).to.equal(
        "Failed due to progress deadline - rolling back to job version 1",
      );
      await cluster.advance("15s");
      expect(await cluster.ask("jobs.read", WEB)).to.include({
        Version: 3,
        Stable: true,
        JobModifyIndex: failed.ModifyIndex,
      });
      expect(web.versions).to.eql(["2", "2", "2"]);
    }),
  );

  it(
    "finds the stable version after more attempts than the history holds, with its source",
    releaseStory(async (web, cluster) => {
      const Submission = { Source: "the good one", Format: "hcl2" };
      await cluster.ask("jobs.register", { body: { Job: release("1", REVERTS), Submission } });
      await cluster.advance("15s");
      for (let attempt = 2; attempt < 10; attempt++) await web.run(String(attempt), REVERTS);
      expect(await web.steer("deployments.fail")).to.include({ RevertedJobVersion: 0 });
      expect(await cluster.ask("jobs.submission", WEB)).to.include({ ...Submission, Version: 9 });
    }),
  );

  it(
    "does not go back again when the rollback fails too",
    releaseStory(async (web, cluster) => {
      await web.upgradeTo("2", REVERTS);
      for (const { driver } of cluster.clients) driver.script = () => ({ exitAfterMs: 100, exitCode: 1 });
      await cluster.advance("10m");
      expect(web.deployment).to.include({
        JobVersion: 2,
        StatusDescription:
          "Failed due to progress deadline - not rolling back to stable job version 0 as current job has same specification",
      });
    }),
  );

  it(
    "is left to the groups that are to blame",
    releaseStory(async (web, cluster) => {
      await web.reaches("successful", await web.run("1", REVERTS, { Name: "db" }));
      await web.run("2", REVERTS, { Name: "db", EphemeralDisk: { SizeMB: 1e9 } });
      await cluster.advance("3m");
      expect(web.deployment).to.include({
        JobVersion: 1,
        StatusDescription: "Failed due to progress deadline",
      });
    }),
  );
});
