import { lookUp, randomBelow, seconds } from "@drover/base";
import { type Behaviour, REMOTE_DRIVER, type Script } from "@drover/client/testing";
import { currentJob, latestDeployment, type Tables } from "@drover/fsm";
import { DEFAULT_NAMESPACE, isActive, isTerminal } from "@drover/model";
import { type JobParts, writtenJob } from "@drover/model/testing";
import { pick } from "@drover/raft/simulation";
import { someGroupServices, TASK_SERVICES } from "../catalogue.js";
import type { Scene } from "../scene.js";
import { IDENTITIES_BY_RELEASE, reviewTokens } from "../tokens.js";
import { CONFLICT, INVALID, NOT_FOUND } from "../users.js";
import type { Workload } from "./workload.js";

export const TASK_MIB = 1000;
export const TASKS_PER_NODE = 4;
/** At their largest they fill the nodes exactly. */
export const JOB_IDS = ["a", "b", "c"];

export const REMOTE_MIB = 10;

/** The release whose tasks crash. */
export const BAD = "bad";
/** A deployment may be under way, or the version may be gone or current. */
export const REFUSALS: readonly number[] = [NOT_FOUND, CONFLICT, INVALID];
export const HEALTH = { MinHealthyTime: seconds(1), HealthyDeadline: seconds(10) };
const CANARIES = [{}, {}, { Canary: 1 }, { Canary: 2 }, { Canary: 1, AutoPromote: true }];
export const DISCONNECTS: readonly object[] = [
  {},
  { StopOnClientAfter: seconds(3) },
  { LostAfter: seconds(5) },
  { LostAfter: seconds(40), Replace: false },
  ...["best_score", "keep_original", "keep_replacement", "longest_running"].map((Reconcile) => ({
    LostAfter: seconds(40),
    Reconcile,
  })),
];

interface Wish {
  readonly Count: number;
  readonly release: string;
  readonly policies: object;
}

export const jobs: Workload = (scene) => ({
  ...services(scene, JOB_IDS, { Resources: { MemoryMB: TASK_MIB }, ...TASK_SERVICES }),
  review: () => reviewTokens(scene, JOB_IDS),
});

export const remoteJobs: Workload = (scene) => {
  scene.remote.latencyMs = () => pick(scene, [5, 5, 200, 3000]);
  scene.remote.refusal = () => (scene.random.float() < 0.02 ? new Error("hung up") : undefined);
  return services(scene, ["far"], { Driver: REMOTE_DRIVER, Config: {}, Resources: { MemoryMB: REMOTE_MIB } });
};

/** Updates, scales, reverts, stops and purges services. In the end it replaces any release that has gone wrong. */
function services(scene: Scene, ids: readonly string[], traits: JobParts["task"]): ReturnType<Workload> {
  const { users, random } = scene;
  const anyCount = (): number => randomBelow(random, TASKS_PER_NODE + 1);
  const wishes = new Map<string, Wish>();
  const submit = (id: string, changes: Partial<Wish>): Promise<unknown> => {
    const wish = { Count: 3, release: "1", policies: policies(scene), ...wishes.get(id), ...changes };
    wishes.set(id, wish);
    const Migrate = { ...HEALTH, MaxParallel: id === JOB_IDS[0] ? 2 : 1 };
    const group = {
      Count: wish.Count,
      Migrate,
      ...wish.policies,
      ...(traits?.Services && someGroupServices(scene)),
    };
    const task = {
      Env: { RELEASE: wish.release },
      ...lookUp(IDENTITIES_BY_RELEASE, wish.release),
      ...traits,
    };
    return users.ask("jobs.register", { body: { Job: writtenJob(id, { group, task }) } });
  };
  const update = (id: string): Promise<unknown> => submit(id, { release: pick(scene, ["1", "2", "3", BAD]) });
  const acts = [
    update,
    update,
    (id: string) =>
      users.ask("jobs.scale", {
        params: { id },
        body: { Target: { Group: "app" }, Count: anyCount() },
        mayGet: REFUSALS,
      }),
    (id: string) =>
      users.ask("jobs.revert", {
        params: { id },
        body: { JobVersion: randomBelow(random, 6) },
        mayGet: REFUSALS,
      }),
    (id: string) => stopOne(scene, id),
    (id: string) => submit(id, { Count: anyCount(), release: pick(scene, ["1", "2"]) }),
    (id: string) => submit(id, { policies: policies(scene) }),
    (id: string) =>
      users.ask("jobs.stop", { params: { id, purge: pick(scene, ["true", "false"]) }, mayGet: [NOT_FOUND] }),
  ];
  return {
    everyMs: pick(scene, [6000, 15_000]) / ids.length,
    act: () => pick(scene, acts)(pick(scene, ids)),
    windDown() {
      const tables = scene.latestLeader?.state.tables;
      const ailing = ids.filter((id) => tables && needsMending(tables, id));
      // There may be no room for canaries.
      return Promise.all(
        ailing.map((id) => submit(id, { release: random.uuid(), policies: policies(scene, [{}]) })),
      );
    },
  };
}

/** Adds its choice to `stopped`, since the answer may never come. */
export async function stopOne(scene: Scene, jobId: string, stopped?: Set<string>): Promise<unknown> {
  const { users } = scene;
  const all = [...(users.anyServer()?.state.tables.allocations.scan() ?? [])];
  const live = all.filter((one) => one.JobID === jobId && !isTerminal(one));
  if (live.length === 0) return undefined;
  const id = pick(scene, live).ID;
  stopped?.add(id);
  // The flag tells these from the moves that a drain makes.
  return users.ask("allocations.stop", { params: { id, no_shutdown_delay: "true" }, mayGet: REFUSALS });
}

export function behaviourOf(scene: Scene, { env }: Parameters<Script>[0]): Behaviour {
  if (lookUp(env, "WORK_MS")) return { exitAfterMs: Number(env["WORK_MS"]), stopMs: pick(scene, [0, 2000]) };
  const crash = lookUp(env, "RELEASE") === BAD && { exitAfterMs: 500, exitCode: 1 };
  return { startMs: pick(scene, [0, 0, 300]), stopMs: pick(scene, [0, 0, 2000]), ...crash };
}

/** Until the job is changed, a failed deployment holds back its retries, updates and new allocations. */
export function needsMending(tables: Tables, JobID: string): boolean {
  const ref = { Namespace: DEFAULT_NAMESPACE, JobID };
  const [job, last] = [currentJob(tables, ref), latestDeployment(tables, ref)];
  if (!job || job.Stop || (last && isActive(last))) return false;
  const isHalted =
    last?.Status === "failed" && last.JobVersion === job.Version && last.JobCreateIndex === job.CreateIndex;
  return isHalted || lookUp(job.TaskGroups[0]?.Tasks[0]?.Env, "RELEASE") === BAD;
}

function policies(scene: Scene, canaries: readonly object[] = CANARIES): object {
  return {
    Update: {
      ...HEALTH,
      ProgressDeadline: seconds(20),
      MaxParallel: pick(scene, [0, 1, 1, 1, 2]),
      AutoRevert: pick(scene, [false, true]),
      ...pick(scene, canaries),
    },
    Disconnect: pick(scene, DISCONNECTS),
    RestartPolicy: { Attempts: pick(scene, [0, 1]), Delay: seconds(1), Mode: "fail" },
    ReschedulePolicy: { Delay: seconds(5), DelayFunction: "constant", Unlimited: true },
  };
}
