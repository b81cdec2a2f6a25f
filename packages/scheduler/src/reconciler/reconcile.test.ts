import { seconds, unixNanos } from "@drover/base";
import { sampleJob } from "@drover/model/testing";
import { expect } from "chai";
import { reconcile } from "./reconcile.js";

const NOW = unixNanos(seconds(1_000_000));
const ago = (count) => NOW - seconds(count);
const THIS_VERSION = { JobVersion: 0, JobCreateIndex: 0 };

/** Its ID is its index, unless it is given another. */
const allocation = (index, more = {}) => ({
  ID: String(index),
  Name: `web.app[${index}]`,
  TaskGroup: "app",
  NodeID: "ready",
  DesiredStatus: "run",
  ClientStatus: "running",
  DesiredTransition: {},
  DeploymentID: "",
  DeploymentStatus: null,
  TaskStates: {},
  NextAllocation: "",
  FollowupEvalID: "",
  RescheduleTracker: null,
  ModifyTime: NOW,
  ...THIS_VERSION,
  ...more,
});
const several = (count, more?) => Array.from({ length: count }, (_, i) => allocation(i, more));
const failed = (index, secondsAgo, more?) =>
  allocation(index, { ClientStatus: "failed", ModifyTime: ago(secondsAgo), ...more });
const member = (index, Healthy, more?) =>
  allocation(index, { DeploymentID: "d", DeploymentStatus: { Healthy }, ...more });
const OUTDATED = { verdict: "destructive" };

function deployment(progress, more = {}) {
  const app = {
    DesiredTotal: 4,
    DesiredCanaries: 0,
    HealthyAllocs: 0,
    Promoted: false,
    PlacedCanaries: [],
    ...progress,
  };
  return { ID: "d", Status: "running", ...THIS_VERSION, TaskGroups: { app }, ...more };
}

/** A node's ID is its status. */
function pass(group, allocations, { job, ...more } = {}) {
  const { groups, ...rest } = reconcile({
    job: sampleJob("web", { job, group }),
    allocations,
    statusOf: (id) => id,
    verdictOn: ({ verdict = "ignore" }) => verdict,
    evaluationIds: new Set(["this"]),
    now: NOW,
    ...more,
  });
  const [{ wanted, stops, destructive, inPlace, bookings }] = groups;
  return {
    ...rest,
    wanted: wanted.map(
      ({ index, canary, previous }) =>
        `${index}${canary ? " canary" : ""}${previous ? ` after ${previous.ID}` : ""}`,
    ),
    stops: groups.flatMap((one) => one.stops),
    stopped: stops.map((stop) => stop.allocation.ID),
    destructive: destructive.map(({ ID }) => ID),
    inPlace: inPlace.map(({ ID }) => ID),
    bookings: bookings.map(({ at, allocations: booked }) => [
      (at - NOW) / 1e9,
      ...booked.map(({ ID }) => ID),
    ]),
  };
}

describe("the reconciler", () => {
  describe("on slots", () => {
    it("fills the lowest free indexes", () => {
      expect(pass({ Count: 4 }, [allocation(1), allocation(3, { DesiredStatus: "stop" })]).wanted).to.eql([
        "0",
        "2",
        "3",
      ]);
    });

    it("stops a surplus from the highest index down, the migrating first", () => {
      const allocations = [allocation(0, { DesiredTransition: { Migrate: true } }), ...several(4).slice(1)];
      expect(pass({ Count: 2 }, allocations)).to.deep.include({ stopped: ["0", "3"], wanted: [] });
    });

    it("replaces a lost allocation under its name, even while the deployment is paused", () => {
      const { wanted, stops } = pass({ Count: 3 }, [allocation(1, { NodeID: "down" })], {
        deployment: deployment({}, { Status: "paused" }),
      });
      expect(wanted).to.eql(["1 after 1"]);
      expect(stops[0]).to.include({
        clientStatus: "lost",
        description: "alloc is lost since its node is down",
      });
    });

    it("replaces a service that completed, and not batch work that did", () => {
      const done = [allocation(0, { ClientStatus: "complete" })];
      expect(pass({}, done).wanted).to.eql(["0"]);
      expect(pass({}, done, { job: { Type: "batch" } }).wanted).to.eql([]);
      expect(pass({}, [{ ...done[0], JobVersion: -1 }], { job: { Type: "batch" } }).wanted).to.eql(["0"]);
    });

    it("runs batch work again that a drain cut short", () => {
      const ended = (Type) => ({
        DesiredStatus: "stop",
        ClientStatus: "complete",
        DesiredTransition: { Migrate: true },
        TaskStates: { main: { State: "dead", Events: [{ Type }] } },
      });
      const allocations = [allocation(0, ended("Terminated")), allocation(1, ended("Killed"))];
      expect(pass({ Count: 2 }, allocations, { job: { Type: "batch" } }).wanted).to.eql(["1"]);
    });

    it("stops all of a stopped job, and cancels its deployment", () => {
      const { stopped, wanted, deploymentUpdates } = pass({ Count: 4 }, several(2), {
        job: { Stop: true },
        deployment: deployment({}),
      });
      expect([stopped, wanted]).to.eql([["0", "1"], []]);
      expect(deploymentUpdates[0]).to.include({
        Status: "cancelled",
        StatusDescription: "Cancelled because job is stopped",
      });
    });

    it("stops a group that has left the job", () => {
      const { stops } = pass({ Count: 0 }, [allocation(0, { TaskGroup: "old" })]);
      expect(stops.map(({ description }) => description)).to.eql(["alloc not needed due to job update"]);
    });
  });

  describe("on updates", () => {
    const rolling = { Count: 4, Update: { MaxParallel: 2 } };
    const midway = (Healthy) => [member(0, Healthy), ...several(4, OUTDATED).slice(1)];

    it("does all in-place ones at once, and max_parallel destructive ones, in a new deployment", () => {
      const allocations = [...several(3, OUTDATED), allocation(3, { verdict: "in-place" })];
      const { destructive, inPlace, newDeployment } = pass(rolling, allocations);
      expect([destructive, inPlace]).to.eql([["0", "1"], ["3"]]);
      expect(newDeployment.TaskGroups.app.DesiredTotal).to.equal(4);
    });

    it("waits for members whose health is undecided, and halts for one that is unhealthy", () => {
      const next = (Healthy) => pass(rolling, midway(Healthy), { deployment: deployment({}) }).destructive;
      expect([next(true), next(undefined), next(false)]).to.eql([["1", "2"], ["1"], []]);
    });

    it("does all at once, with no deployment, when max_parallel is 0", () => {
      const { destructive, newDeployment } = pass(
        { Count: 3, Update: { MaxParallel: 0 } },
        several(3, OUTDATED),
      );
      expect([destructive, newDeployment]).to.eql([["0", "1", "2"], undefined]);
    });

    it("ends the deployment only once all that it wanted are healthy", () => {
      const members = several(4, { DeploymentID: "d" });
      const updates = (HealthyAllocs) =>
        pass(rolling, members, { deployment: deployment({ HealthyAllocs }) }).deploymentUpdates;
      expect(updates(3)).to.eql([]);
      expect(updates(4)[0].Status).to.equal("successful");
    });

    it("places canaries first, and once promoted stops the allocations that they stand in for", () => {
      const group = { Count: 2, Update: { Canary: 1 } };
      const first = pass(group, several(2, OUTDATED));
      expect([first.wanted, first.destructive]).to.eql([["0 canary"], []]);
      expect(first.newDeployment.StatusDescription).to.include("requires manual promotion");

      const promoted = deployment({ DesiredCanaries: 1, Promoted: true, PlacedCanaries: ["c"] });
      const second = pass(group, [...several(2, OUTDATED), member(0, true, { ID: "c" })], {
        deployment: promoted,
      });
      expect([second.stopped, second.destructive]).to.eql([["0"], ["1"]]);
    });
  });

  describe("on failures", () => {
    const history = (...delays) => ({
      RescheduleTracker: {
        Events: delays.map((delay) => ({ Delay: seconds(delay), RescheduleTime: ago(1) })),
      },
    });

    it("replaces those that are due, and books evaluations for the others, shared within five seconds", () => {
      const { wanted, bookings } = pass({ Count: 4 }, [
        failed(0, 30),
        failed(1, 20),
        failed(2, 16),
        failed(3, 15),
      ]);
      expect(wanted).to.eql(["0 after 0"]);
      expect(bookings).to.eql([
        [10, "1", "2"],
        [15, "3"],
      ]);
    });

    it("replaces one early in the evaluation that was booked for it", () => {
      const allocations = [
        failed(0, 0, { FollowupEvalID: "this" }),
        failed(1, 0, { FollowupEvalID: "another" }),
      ];
      expect(pass({ Count: 2 }, allocations)).to.deep.include({ wanted: ["0 after 0"], bookings: [] });
    });

    for (const { DelayFunction, past, expected } of [
      { DelayFunction: "constant", past: [5, 5], expected: 5 },
      { DelayFunction: "exponential", past: [5, 10], expected: 20 },
      { DelayFunction: "exponential", past: [20, 40], expected: 60 },
      { DelayFunction: "fibonacci", past: [5], expected: 5 },
      { DelayFunction: "fibonacci", past: [10, 15], expected: 25 },
      { DelayFunction: "fibonacci", past: [60, 5], expected: 5 },
    ]) {
      it(`waits ${expected} s after ${DelayFunction} delays of ${past.join(" and ")} s`, () => {
        const ReschedulePolicy = { DelayFunction, Delay: seconds(5), MaxDelay: seconds(60) };
        expect(pass({ ReschedulePolicy }, [failed(0, 0, history(...past))]).bookings).to.eql([
          [expected, "0"],
        ]);
      });
    }

    it("leaves the slot to one that is out of attempts", () => {
      const spent = pass({}, [failed(0, 60, history(5))], { job: { Type: "batch" } });
      expect(spent).to.deep.include({ wanted: [], bookings: [] });
    });

    it("replaces a running deployment's member only once it has been released", () => {
      const wanted = (DesiredTransition) =>
        pass({}, [failed(0, 60, { DeploymentID: "d", DesiredTransition })], { deployment: deployment({}) })
          .wanted;
      expect([wanted({}), wanted({ Reschedule: true })]).to.eql([[], ["0 after 0"]]);
    });
  });
});
