// A history that uses every command and fills every table. It starts at the first feature level, and goes through
// each in turn. `npm run sample-history` stores it as the sample of the latest.
import { after, minutes, present, seconds, type Timestamp, toTimestamp } from "@drover/base";
import {
  Autopilot,
  complete,
  type Job,
  jobKey,
  NamespaceSpec,
  NO_METRICS,
  NodePoolSpec,
  type NewDeployment,
  type VariableRef,
  type Plan,
  type RollReport,
} from "@drover/model";
import { sampleFingerprint, sampleInstance, sampleJob, sampleSchedulerConfig } from "@drover/model/testing";
import type { RequestTag } from "../entry.js";
import { NO_RETENTION } from "../garbage.js";
import { accessControl } from "./acl-history.js";
import { LoneState } from "./lone-state.js";
import { batchOn, outcome, planFor, report } from "./plans.js";
import { thirdLevel } from "./third-level-history.js";
import { storage } from "./storage-history.js";

/** Each feature has one, and they run in this order on one state. */
const chapters: readonly ((state: LoneState) => void)[] = [
  restores,
  jobs,
  canaries,
  drains,
  versions,
  systemJobs,
  remoteTasks,
  services,
  rolls,
  children,
  housekeeping,
  variables,
  autopilot,
  tenancy,
  accessControl,
  derivedTokens,
  storage,
  secondLevel,
  jointReports,
  thirdLevel,
];

export function sampleHistory(): LoneState {
  const state = new LoneState();
  for (const chapter of chapters) chapter(state);
  return state;
}

function request(state: LoneState, ID: string): RequestTag {
  return { ID, Deadline: after(state.now, seconds(8)) };
}

/** One is abandoned, one is swapped in, and one is still under way. */
function restores(state: LoneState): void {
  const other = new LoneState();
  for (let i = 0; i < 50; i++) other.addNode(sampleFingerprint("restored"));
  const backup = [...other.backup()].filter(({ table, rowCount }) => table === undefined || rowCount > 0);
  state.stage(backup.slice(0, 2));
  state.run("restore.drop", null);
  state.stage(backup);
  state.run("restore.swap", null);
  state.stage(backup.slice(0, 2), { IsOwn: false });
}

function jobs(state: LoneState): void {
  const WEB = { Namespace: "default", JobID: "web" };
  const web = (V: string): Job =>
    sampleJob("web", { job: { Meta: { ["__proto__"]: "x" } }, group: { Count: 2 }, task: { Env: { V } } });
  const plan = (EvalID: string, changes: Partial<Plan>): unknown =>
    state.run("plan.apply", planFor(state.tables, EvalID, changes));
  const open = (): string[] => state.tables.evaluations.by("openForJob", jobKey(WEB)).map(({ ID }) => ID);
  const goal = { DesiredTotal: 2, DesiredCanaries: 0, AutoRevert: false, AutoPromote: false };
  const deployment = (ID: string): NewDeployment => ({
    ID,
    StatusDescription: "Deployment is running",
    TaskGroups: { app: { ...goal, ProgressDeadline: minutes(10) } },
  });
  const inMinutes = (count: number): Timestamp => toTimestamp(after(state.now, minutes(count)));

  for (const id of ["n1", "n2"]) state.addNode(sampleFingerprint(id));
  const source = { Source: 'job "web" {}', Format: "hcl2", VariableFlags: {}, Variables: "" };
  const Submission = { ...WEB, ...source, Version: 0, JobModifyIndex: 0 };
  const registration = { Job: JSON.stringify(web("0")), Submission, CheckIndex: 0, EvalPriority: 0 };
  plan(state.run("job.register", registration, request(state, "r1")).EvalID, {
    Deployment: deployment("d1"),
    Placements: [batchOn("n1", ["a", "b"], { DeploymentID: "d1" })],
    Outcome: outcome({ DeploymentID: "d1" }),
  });

  state.pass(seconds(10));
  const TaskStates = {
    main: { State: "dead", Failed: true, Restarts: 0, Events: [], TaskHandle: null },
  } as const;
  const Allocations = [
    report("a", "running", { DeploymentID: "d1", Healthy: true }),
    report("b", "failed", { DeploymentID: "d1", Healthy: false, TaskStates }),
  ];
  state.run("allocation.report", { NodeID: "n1", Allocations });
  state.run("deployment.advance", { DeploymentID: "d1", Reschedule: ["b"] });
  const [first = "", ...MergedEvalIDs] = open();
  const retry = batchOn("n2", ["c"], { DeploymentID: "d1" });
  const Port = { Label: "http", HostIP: "127.0.0.1", Value: 20_001, To: 0 };
  plan(first, {
    FollowUps: [{ ID: "f", TriggeredBy: "alloc-failure", StatusDescription: "", WaitUntil: inMinutes(1) }],
    Patches: [{ ID: "b", Stop: "alloc was rescheduled because it failed" }],
    Placements: [
      {
        ...retry,
        Allocations: retry.Allocations.map((one) => ({ ...one, Ports: [Port], PreviousAllocation: "b" })),
      },
    ],
    Outcome: outcome({ MergedEvalIDs, FailedTGAllocs: { app: NO_METRICS }, QueuedAllocations: { app: 1 } }),
  });
  const { ModifyIndex } = present(state.tables.deployments.get("d1"), "the deployment was started");
  const Failure = { Reason: "Failed due to progress deadline", Groups: ["app"] };
  state.run("deployment.fail", { DeploymentID: "d1", CheckIndex: ModifyIndex, Failure });
  state.run("evaluation.fail", { IDs: open(), Reason: "why", RetryAt: inMinutes(2) });
  state.run("node.miss", { NodeID: "n2" });

  const { EvalID } = state.register(web("1"));
  plan(EvalID, {
    Deployment: deployment("d2"),
    Patches: [
      { ID: "a", InPlaceDeploymentID: "d2" },
      { ID: "c", Stop: "lost", ClientStatus: "lost" },
    ],
    Outcome: null,
  });
  plan(EvalID, {
    DeploymentUpdates: [{ DeploymentID: "d2", Status: "successful", StatusDescription: "done" }],
  });

  state.run("node.return", { NodeID: "n2" });

  state.register(sampleJob("gone"));
  state.run("job.stop", { ...WEB, JobID: "gone", Purge: true, EvalPriority: 0 });
  state.run("job.stop", { ...WEB, Purge: false, EvalPriority: 0 }, request(state, "r2"));
}

/** One is listed, and one is deleted by an operator. */
function services(state: LoneState): void {
  const { EvalID } = state.register(sampleJob("shop"));
  state.run("plan.apply", planFor(state.tables, EvalID, { Placements: [batchOn("n1", ["shop"])] }));
  const Services = { Revision: 1, Instances: [sampleInstance("shop"), sampleInstance("admin")] };
  state.run("allocation.report", { NodeID: "n1", Allocations: [report("shop", "running", { Services })] });
  state.run("allocation.unlist", { Namespace: "default", ID: "_nomad-task-shop-group-app-admin-http" });
}

/** The first allocation's turn ends badly, and it is given another for a newer version. */
function rolls(state: LoneState): void {
  const Templates = [{ DestPath: "local/a", EmbeddedTmpl: "a", Rolling: true }];
  const { EvalID } = state.register(sampleJob("roll", { group: { Count: 2 }, task: { Templates } }));
  state.run("plan.apply", planFor(state.tables, EvalID, { Placements: [batchOn("n1", ["roll0", "roll1"])] }));
  const tell = (id: string, Roll: RollReport): unknown =>
    state.run("allocation.report", { NodeID: "n1", Allocations: [report(id, "running", { Roll })] });
  tell("roll0", { Revision: 1, Condition: "down", Wants: 5, Took: 0 });
  tell("roll1", { Revision: 1, Condition: "up", Wants: 5, Took: 0 });
  const Took = present(state.tables.allocations.get("roll0")?.Turn, "one that is down goes first").ID;
  tell("roll0", {
    Revision: 2,
    Condition: "down",
    Wants: 6,
    Took,
    Failure: { Version: 5, Reason: "Task exited" },
  });
}

/** One release is promoted and succeeds. The next is rolled back. */
function canaries(state: LoneState): void {
  const goal = { DesiredTotal: 1, DesiredCanaries: 1, AutoRevert: true, AutoPromote: false };
  const release = (JobVersion: number, DeploymentID: string, canary: string): void => {
    const { EvalID } = state.register(sampleJob("api", { task: { Env: { V: canary } } }));
    const batch = batchOn("n1", [canary], { JobVersion, DeploymentID });
    const TaskGroups = { app: { ...goal, ProgressDeadline: minutes(10) } };
    const changes = {
      Deployment: { ID: DeploymentID, StatusDescription: "Deployment is running", TaskGroups },
      Placements: [{ ...batch, Allocations: batch.Allocations.map((one) => ({ ...one, Canary: true })) }],
    };
    state.run("plan.apply", planFor(state.tables, EvalID, changes));
  };

  const DeploymentID = "good";
  release(0, DeploymentID, "x");
  state.run("deployment.pause", { DeploymentID });
  state.run("deployment.judge", { DeploymentID, Healthy: ["x"], Unhealthy: [] });
  state.run("deployment.resume", { DeploymentID });
  const { EvalID } = state.run("deployment.promote", { DeploymentID, CheckIndex: null, Groups: ["app"] });
  const DeploymentUpdates = [{ DeploymentID, Status: "successful", StatusDescription: "done" }] as const;
  state.run("plan.apply", planFor(state.tables, EvalID, { DeploymentUpdates }));
  release(1, "bad", "y");
  state.run("deployment.judge", { DeploymentID: "bad", Healthy: [], Unhealthy: ["y"] });
}

/** One is completed, one is cancelled, and one is still under way. */
function drains(state: LoneState): void {
  const Spec = { Deadline: minutes(5), IgnoreSystemJobs: true };
  const NodeID = "n3";
  state.addNode(sampleFingerprint(NodeID));
  const { EvalID } = state.register(sampleJob("crunch", { job: { Type: "batch" } }));
  state.run("plan.apply", planFor(state.tables, EvalID, { Placements: [batchOn(NodeID, ["z"])] }));
  state.run("node.evaluate", { NodeID });
  state.run("drain.start", { NodeID, Spec, Meta: { message: "new kernel" } });
  state.run("drain.evict", { AllocationIDs: ["z"], AreOverdue: false });
  state.run("allocation.report", { NodeID, Allocations: [report("z", "complete")] });
  state.run("drain.complete", { NodeID });
  state.run("node.setEligibility", { NodeID, Eligibility: "eligible" });
  state.run("node.purge", { NodeID });

  for (const id of ["n1", "n2"]) state.run("drain.start", { NodeID: id, Spec, Meta: null });
  state.run("drain.cancel", { NodeID: "n1", MarkEligible: true, Meta: null });
}

/** A job is tagged, scaled and reverted, and its allocation is stopped. */
function versions(state: LoneState): void {
  const SHOP = { Namespace: "default", JobID: "shop" };
  const Scaling = { Min: 1, Max: 3, Policy: { cooldown: "1m" } };
  const { EvalID } = state.register(sampleJob("shop", { group: { Scaling } }));
  state.addNode(sampleFingerprint("n4"));
  state.run("plan.apply", planFor(state.tables, EvalID, { Placements: [batchOn("n4", ["s"])] }));
  state.run("version.tag", { ...SHOP, Version: null, Name: "first", Description: "It works." });
  const event = { Message: "busy", Error: false, Meta: { load: 0.9 } };
  state.run("job.scale", { ...SHOP, ...event, Group: "app", Count: 2, CheckIndex: null });
  state.run("version.tag", { ...SHOP, Version: 1, Name: "second", Description: "" });
  state.run("version.untag", { ...SHOP, Name: "second" });
  state.run("version.setStable", { ...SHOP, Version: 0, Stable: true });
  state.run("version.revert", { ...SHOP, Version: 0, PriorVersion: 1 });
  state.run("job.evaluate", { ...SHOP, ForceReschedule: true });
  state.run("allocation.stop", { ID: "s", NoShutdownDelay: true });
}

/** A job with both blocks is dispatched, and that child is launched by the clock and by force. */
function children(state: LoneState): void {
  const job = {
    Type: "batch",
    Periodic: { Specs: ["@hourly"] },
    ParameterizedJob: { MetaOptional: ["who"] },
  } as const;
  state.register(sampleJob("report", { job }));
  const inputs = {
    Payload: "aGk=",
    Meta: { who: "ada" },
    IdempotencyToken: "once",
    IdPrefix: "q1",
    Priority: 60,
  };
  const { JobID } = state.run("job.dispatch", { Namespace: "default", JobID: "report", ...inputs });
  const ref = { Namespace: "default", JobID };
  const At = Math.floor(state.now / 1e9) + 1;
  state.run("periodic.launch", { ...ref, At, Through: At, CheckIndex: state.index });
  state.run("periodic.force", { ...ref, At: At + 1 });
}

/** A finished job is collected, a summary is counted again, and an evaluation is deleted. */
function housekeeping(state: LoneState): void {
  const { EvalID } = state.register(sampleJob("done", { job: { Type: "batch" } }));
  state.run("plan.apply", planFor(state.tables, EvalID, { Placements: [batchOn("n4", ["g"])] }));
  state.run("allocation.report", { NodeID: "n4", Allocations: [report("g", "complete")] });
  const Keys = [jobKey({ Namespace: "default", JobID: "done" })];
  state.run("summaries.recount", { Keys });
  state.run("garbage.collect", { Kind: "jobs", Keys, Retention: NO_RETENTION });
  state.run("garbage.collect", { Kind: "allocations", Keys: ["g"], Retention: NO_RETENTION });
  state.run("evaluation.delete", { IDs: [EvalID], MustExist: true });
}

/** One is started, adopted and to be stopped. Another is abandoned, cannot be looked for, and is forgotten. */
function remoteTasks(state: LoneState): void {
  const claim = (AllocationID: string, NewID: string): unknown =>
    state.run("remoteTask.claim", {
      NodeID: "n4",
      AllocationID,
      Task: "main",
      Realm: "east",
      NewID,
      EndedID: "",
      RefusedID: "",
    });
  const { EvalID } = state.register(sampleJob("far"));
  const plan = (changes: Partial<Plan>): unknown =>
    state.run("plan.apply", planFor(state.tables, EvalID, { Outcome: null, ...changes }));
  plan({ Placements: [batchOn("n4", ["r1", "r2"])] });
  claim("r1", "t1");
  claim("r2", "t2");
  const Remote = { ID: "t1", AdoptedFrom: "", Realm: "east", Attributes: { arn: "a" } };
  const TaskHandle = { Version: 1, DriverState: "e30=" };
  const main = { State: "running", Failed: false, Restarts: 0, Events: [], TaskHandle, Remote } as const;
  state.run("allocation.report", {
    NodeID: "n4",
    Allocations: [{ ...report("r1", "running"), TaskStates: { main } }],
  });
  const heirs = batchOn("n4", ["r3"]);
  plan({
    Patches: [
      { ID: "r1", Stop: "moved" },
      { ID: "r2", Abandoned: true },
    ],
    Placements: [{ ...heirs, Allocations: heirs.Allocations.map((one) => ({ Adopts: "r1", ...one })) }],
  });
  state.run("remoteTask.stop", { ID: "t1", AllocationID: "r3", NodeID: "n4" });
  state.run("remoteTask.tend", { Orphans: [{ ID: "t2", NodeID: "n1" }] });
  state.run("remoteTask.conclude", {
    ID: "t2",
    NodeID: "n1",
    ModifyIndex: state.index,
    WasFound: false,
    Problem: "denied",
  });
  state.run("remoteTask.forget", { ID: "t2" });
}

function systemJobs(state: LoneState): void {
  state.register(sampleJob("agent", { job: { Type: "system" } }));
  const agent = { Namespace: "default", JobID: "agent", NodeID: "n4", TriggeredBy: "node-update" } as const;
  state.run("evaluation.followNodes", { Jobs: [agent] });
}

/** No command can decrypt, so any bytes will do. */
function variables(state: LoneState): void {
  const Data = Buffer.from("ciphertext");
  const at = (Path: string): VariableRef => ({ Namespace: "default", Path });
  const rotate = (KeyID: string, Full: boolean): unknown =>
    state.run("keyring.rotate", {
      Key: { KeyID, Algorithm: "aes256-gcm", ClusterID: "c1", Wrapped: Data },
      Full,
    });
  const lock = (Path: string): number => {
    const Lock = { ID: "holder", TTL: seconds(15), LockDelay: seconds(5) };
    state.run("variable.acquire", { ...at(Path), Lock, Encrypted: null });
    return state.index;
  };

  rotate("k1", false);
  const put = { CheckIndex: 0, Encrypted: { KeyID: "k1", Data } };
  for (const path of ["gone", "kept"]) state.run("variable.put", { ...at(path), ...put });
  const ModifyIndex = state.index;
  state.run("variable.put", { ...at("kept"), ...put }, request(state, "r3"));
  state.run("variable.delete", { ...at("gone"), CheckIndex: null });
  lock("lock");
  state.run("variable.release", { ...at("lock"), LockID: "holder" });
  state.run("variable.expire", { ...at("lock"), ModifyIndex: lock("lock") });
  lock("lock");
  rotate("k2", true);
  state.run("keyring.rekey", { KeyID: "k2", Variables: [{ ...at("kept"), ModifyIndex, Data }] });
  state.run("keyring.remove", { KeyID: "k1" });
  rotate("k3", false);
  const Signing = { Public: { n: "modulus", e: "AQAB" }, Wrapped: Data };
  state.run("keyring.equip", { KeyID: "k3", Signing });
  for (const KeyID of ["k4", "k5"]) {
    const Key = { KeyID, Algorithm: "aes256-gcm", ClusterID: "c1", Wrapped: Data, Signing } as const;
    state.run("keyring.prepublish", { Key, PublishTime: state.now });
  }
  state.run("keyring.activate", { KeyID: "k4" });
}

function autopilot(state: LoneState): void {
  state.run("scheduler.configure", {
    Settings: sampleSchedulerConfig({ SchedulerAlgorithm: "spread" }),
    CheckIndex: 0,
  });
  state.run("autopilot.configure", { Settings: complete(Autopilot, { MinQuorum: 3 }), CheckIndex: 0 });
  state.run("level.hold", null);
  state.raise(state.level);
}

function jointReports(state: LoneState): void {
  const { EvalID } = state.register(sampleJob("joint"));
  state.run("plan.apply", planFor(state.tables, EvalID, { Placements: [batchOn("n4", ["joint"])] }));
  const Nodes = ["n2", "n4"].map((NodeID) => ({ NodeID, Allocations: [report("joint", "running")] }));
  state.run("allocation.reportAll", { Nodes });
}

function tenancy(state: LoneState): void {
  const Capabilities = { DisabledTaskDrivers: ["docker"] };
  for (const Name of ["kept", "dropped"]) {
    state.run("namespace.put", complete(NamespaceSpec, { Name, Meta: { team: "red" }, Capabilities }));
    state.run("nodePool.put", complete(NodePoolSpec, { Name, Description: "For graphics" }));
  }
  state.run("namespace.delete", { Name: "dropped" });
  state.run("nodePool.delete", { Name: "dropped" });
  const Put = ["copied", "uncopied"].map((Name) => complete(NamespaceSpec, { Name }));
  state.run("replica.copy", { Table: "namespaces", Put, Drop: ["uncopied"] });
}

function derivedTokens(state: LoneState): void {
  const holder = { Namespace: "", AllocationID: "shop", NodeID: "n1", Task: "main" };
  state.run("derivedToken.add", { Issuer: "vault", Accessor: "kept", ...holder });
  state.run("derivedToken.add", { Issuer: "consul", Accessor: "revoked", ...holder });
  state.run("derivedToken.remove", { Keys: ["consul/revoked"] });
}

function secondLevel(state: LoneState): void {
  state.raise(2);
  const Secrets = [{ Name: "db", Provider: "nomad", Path: "nomad/jobs/hush", Config: { namespace: "kept" } }];
  state.register(sampleJob("hush", { task: { Secrets } }));
}
