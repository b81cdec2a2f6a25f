// A field that the model has and proto/ lacks would vanish on the way, so the fixtures set every one.
import { sampleFingerprint } from "@drover/model/testing";
import { expect } from "chai";
import {
  forwardOperation,
  nodeAnswer,
  nodeRelay,
  nodeSession,
  streamOperation,
  submitPlan,
} from "../index.js";

/** Users choose these keys. */
const mapOf = (value) =>
  Object.fromEntries(["plain", "__proto__", "toJSON", "constructor", ""].map((key) => [key, value]));

const [INDEX, INSTANT, TIME] = [2 ** 40 + 1, 1_900_000_000_123_456_000, "2030-01-01T00:00:00.000Z"];
const Failure = { code: "conflict", message: "No.", hint: "Try again." };
const kind = { Vendor: "nvidia", Type: "gpu", Name: "T4" };
const share = {
  Cpu: { CpuShares: 100, ReservedCores: [0, 3] },
  Memory: { MemoryMB: 64, MemoryMaxMB: -1 },
  Devices: [{ ...kind, DeviceIDs: ["a", "b"] }],
  Lifecycle: { Hook: "prestart", Sidecar: true },
};
const Ports = [{ Label: "http", HostIP: "::1", Value: 20_000, To: -1 }];
const Resources = { Tasks: mapOf(share), Shared: { DiskMB: 300, Ports } };

const position = { History: "h", Epoch: INDEX, Index: INDEX };
const Hello = {
  Fingerprint: sampleFingerprint("n1", {
    NodeClass: "large",
    HTTPAddr: "10.0.0.1:4646",
    TLSEnabled: true,
    Attributes: mapOf("é🐑"),
    Meta: mapOf(""),
    Drivers: mapOf({ Detected: true, Healthy: true, HealthDescription: "Healthy", Attributes: mapOf("1") }),
    NodeResources: {
      ...sampleFingerprint("n1").NodeResources,
      Devices: [
        {
          ...kind,
          Instances: [{ ID: "a", Healthy: false, HealthDescription: "hot" }],
          Attributes: {
            memory: { Int: 0, Unit: "MiB" },
            clock: { Float: 1.5, Unit: "GHz" },
            driver: { String: "", Unit: "" },
            ecc: { Bool: false, Unit: "" },
          },
        },
      ],
    },
    ReservedResources: {
      Cpu: { CpuShares: 100, ReservedCpuCores: [1] },
      Memory: { MemoryMB: 64 },
      Disk: { DiskMB: 10 },
      Networks: { ReservedHostPorts: "22" },
    },
  }),
  Secret: "s",
  Seen: position,
  Drain: { Deadline: -1e9, IgnoreSystemJobs: true },
};

const event = {
  Type: "Terminated",
  Time: INSTANT,
  DisplayMessage: "Exit",
  Details: mapOf("x"),
  FailsTask: true,
  ExitCode: -1,
  Signal: 9,
};
const pending = { State: "pending", Failed: false, Restarts: 0, Events: [], TaskHandle: null };
const TaskHandle = { Version: 1, DriverState: "e30=" };
const dead = {
  State: "dead",
  Failed: true,
  Restarts: 2,
  LastRestart: TIME,
  StartedAt: TIME,
  FinishedAt: TIME,
  Events: [event],
  TaskHandle,
  Remote: { ID: "t1", AdoptedFrom: "a0", Realm: "east", Attributes: mapOf("x") },
};
const remoteTask = {
  ID: "t1",
  Namespace: "default",
  JobID: "web",
  Status: "orphaned",
  AllocationID: "a1",
  Task: "main",
  AdoptedFrom: "a0",
  NodeID: "n1",
  Driver: "ecs",
  Realm: "east",
  Handle: TaskHandle,
  Starts: 2,
  StartsUntil: INSTANT,
  Problem: "denied",
  CreateIndex: 1,
  ModifyIndex: INDEX,
};
const petitions = [
  { Claim: { AllocationID: "a1", Task: "main", Realm: "east", NewID: "t3", EndedID: "t1", RefusedID: "t2" } },
  { Stop: { ID: "t1", AllocationID: "a1" } },
  { Outcome: { ID: "t1", ModifyIndex: INDEX, WasFound: true, Problem: "denied" } },
];
const report = { ID: "a1", ClientStatus: "failed", ClientDescription: "Failed tasks", DeploymentID: "d1" };
const reports = [
  { ...report, TaskStates: mapOf(dead), Healthy: true },
  { ...report, TaskStates: {}, Healthy: false },
  { ...report, TaskStates: { main: pending } },
];

const assignments = [null, { Canary: false }, { Canary: true, Healthy: false, Timestamp: TIME }].map(
  (DeploymentStatus) => ({
    ID: "a1",
    Name: "web.app[0]",
    Namespace: "prod",
    JobID: "web",
    JobCreateIndex: INDEX,
    JobVersion: 3,
    TaskGroup: "app",
    AllocatedResources: Resources,
    DesiredStatus: "run",
    ClientStatus: "pending",
    DeploymentID: "d1",
    DeploymentStatus,
    PreviousAllocation: "a0",
    PreemptedAllocations: ["v1"],
    CreateIndex: INDEX,
    AllocModifyIndex: INDEX,
    DesiredTransition: { NoShutdownDelay: true },
  }),
);

const Metrics = {
  NodePool: "default",
  NodesInPool: 9,
  NodesAvailable: mapOf(8),
  NodesEvaluated: 7,
  NodesFiltered: 6,
  ClassFiltered: mapOf(5),
  ConstraintFiltered: mapOf(4),
  NodesExhausted: 3,
  ClassExhausted: mapOf(2),
  DimensionExhausted: mapOf(0),
  ResourcesExhausted: mapOf({ CPU: 1, MemoryMB: 2 }),
  CoalescedFailures: 1,
};
const placement = {
  ID: "a2",
  Index: 4,
  NodeID: "n1",
  Ports,
  Score: { NormScore: 0.1, Scores: mapOf(-1 / 3) },
  RunnersUp: [{ NodeID: "n2", NormScore: 0, Scores: mapOf(0.5) }],
  Resources,
  Preempts: ["v1"],
  Canary: true,
  PreviousAllocation: "a1",
  RescheduleTracker: {
    Events: [{ RescheduleTime: INSTANT, PrevAllocID: "a1", PrevNodeID: "n0", Delay: 30e9 }],
  },
};
const emptyPlan = {
  Namespace: "prod",
  JobID: "web",
  EvalID: "e1",
  JobModifyIndex: 0,
  Expects: null,
  DeploymentUpdates: [],
  Deployment: null,
  FollowUps: [],
  Patches: [],
  Placements: [],
  Outcome: null,
};
const fullPlan = {
  ...emptyPlan,
  JobModifyIndex: INDEX,
  Expects: { DeploymentID: "d0", Status: "running" },
  DeploymentUpdates: [{ DeploymentID: "d0", Status: "cancelled", StatusDescription: "Superseded" }],
  Deployment: {
    ID: "d1",
    StatusDescription: "Running",
    TaskGroups: mapOf({
      DesiredTotal: 3,
      DesiredCanaries: 1,
      AutoRevert: true,
      AutoPromote: true,
      ProgressDeadline: 600e9,
    }),
  },
  FollowUps: [{ ID: "e2", TriggeredBy: "alloc-failure", StatusDescription: "Later", WaitUntil: TIME }],
  Patches: [
    { ID: "a0" },
    { ID: "a1", Stop: "", InPlaceDeploymentID: "" },
    {
      ID: "a2",
      Stop: "Lost",
      ClientStatus: "lost",
      ClientDescription: "Node down",
      FollowupEvalID: "e2",
      InPlaceDeploymentID: "d1",
    },
  ],
  Placements: [
    {
      TaskGroup: "app",
      JobVersion: 3,
      DeploymentID: "d1",
      Resources,
      Metrics,
      Allocations: [placement, { ...placement, RescheduleTracker: null }],
    },
  ],
  Outcome: {
    MergedEvalIDs: ["e0"],
    DeploymentID: "d1",
    FailedTGAllocs: mapOf(Metrics),
    QueuedAllocations: mapOf(0),
    SnapshotIndex: INDEX,
  },
};

const shared = (requests, Response) => ({
  request: [
    { Calls: requests.map((Request, i) => ({ ID: i + 1, Request })), Abandoned: [INDEX] },
    { Calls: [], Abandoned: [] },
  ],
  response: [
    {
      Replies: [
        { ID: 1, Response, Failure: null },
        { ID: 2, Response: null, Failure },
      ],
    },
  ],
});
const Chunk = Buffer.of(0, 255);

const fixtures = new Map([
  [
    nodeSession,
    {
      request: [
        { Hello },
        { Heartbeat: {} },
        { Reports: { Sequence: INDEX, Allocations: reports } },
        ...petitions.map((Petition) => ({ Ask: { Sequence: INDEX, Petition } })),
      ],
      response: [
        { Alive: { TTL: 10e9, Servers: ["10.0.0.1:4647"], IsGuarded: false } },
        {
          Assignments: {
            AsOf: position,
            Full: true,
            Jobs: [Chunk],
            Allocations: assignments,
            Removed: ["a0"],
            Standing: { Eligibility: "ineligible", Drain: true, DrainUpdatedAt: "2030-01-01T00:00:00.000Z" },
            Orphans: { Tasks: [remoteTask, { ...remoteTask, Handle: null }] },
          },
        },
        { Assignments: { AsOf: position, Full: false, Jobs: [], Allocations: [], Removed: [] } },
        { Recorded: { Sequence: 0 } },
        { HangUp: "c1" },
        { Ruled: { Sequence: INDEX, Ruling: { IsGranted: false, Task: null } } },
        { Call: { ID: "c1", Operation: "files.cat", Params: mapOf("x"), Body: Chunk } },
      ],
    },
  ],
  [
    nodeAnswer,
    {
      request: [{ CallID: "c1" }, { Chunk }, { Chunk: Buffer.of() }, { Failure }, { End: {} }],
      response: [{ Input: Chunk }],
    },
  ],
  [
    nodeRelay,
    shared(
      [
        { Hello },
        { Heartbeat: { NodeID: "n1", Secret: "s" } },
        { Reports: { NodeID: "n1", Secret: "s", Allocations: reports } },
        ...petitions.map((Petition) => ({ Ask: { NodeID: "n1", Secret: "s", Petition } })),
      ],
      { TTL: 10e9, Index: INDEX, Ruling: { IsGranted: true, Task: remoteTask } },
    ),
  ],
  [
    forwardOperation,
    shared(
      [
        {
          Name: "jobs.register",
          Params: mapOf("x"),
          Body: Chunk,
          RequestID: "r1",
          Deadline: INSTANT,
          IsGuarded: true,
        },
        { Name: "jobs.list", Params: {}, Body: Buffer.of(), Credentials: { Token: "t", Source: "s" } },
      ],
      {
        Json: '"é🐑"',
        Index: INDEX,
        NextToken: "t",
        KnownLeader: true,
        LastContactMs: 5,
        NotFound: "no",
        Status: 409,
      },
    ),
  ],
  [
    streamOperation,
    {
      request: [
        { Name: "files.cat", Params: mapOf("x"), Body: Chunk, Credentials: { Token: "t", Source: "s" } },
      ],
      response: [{ Chunk }, { Chunk: Buffer.of() }, { Failure }, { End: {} }],
    },
  ],
  [
    submitPlan,
    shared(
      [
        { Plan: fullPlan, Token: "t" },
        { Plan: emptyPlan, Token: "" },
      ],
      { Index: INDEX },
    ),
  ],
]);

describe("the services' codecs", () => {
  for (const [method, sides] of fixtures) {
    for (const [side, messages] of Object.entries(sides)) {
      it(`keep each ${side} of ${method.path} whole, and absent fields absent`, () => {
        const codec = method[side];
        for (const message of messages) expect(codec.decode(codec.encode(message).finish())).to.eql(message);
      });
    }
  }

  it("skip a field from a later version", () => {
    const field99 = Buffer.of(0x98, 0x06, 1);
    const bytes = Buffer.concat([field99, nodeSession.request.encode({ Heartbeat: {} }).finish()]);
    expect(nodeSession.request.decode(bytes)).to.eql({ Heartbeat: {} });
    expect(nodeSession.request.decode(field99)).to.eql({});
  });
});
