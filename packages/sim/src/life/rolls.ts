// A service whose variable keeps changing under a rolling template, and what its roll must keep to.
import { seconds } from "@drover/base";
import { currentJob, type Tables } from "@drover/fsm";
import {
  type Allocation,
  asksForTurn,
  awaitsReplacement,
  DEFAULT_NAMESPACE,
  isTerminal,
  jobKey,
  variableKey,
} from "@drover/model";
import { writtenJob } from "@drover/model/testing";
import { pick } from "@drover/raft/simulation";
import type { Invariants } from "../replicas.js";
import { template } from "../templates/fixtures.js";
import type { Scene } from "./scene.js";
import { BAD, DISCONNECTS, HEALTH, needsMending } from "./workloads/jobs.js";
import type { Workload } from "./workloads/workload.js";

const JOB = { Namespace: DEFAULT_NAMESPACE, JobID: "rolled" };
const PATH = "nomad/jobs/rolled";
const [COUNT, MAX_PARALLEL, TASK_MIB] = [4, 2, 10];
/** All on one node, with replacements beside those that are out of reach. */
export const ROLLED_MIB = 3 * COUNT * TASK_MIB;
const TEXT = `{{ with nomadVar "${PATH}" }}RELEASE={{ .release }}\nAT={{ .Metadata.ModifyIndex }}{{ end }}`;
/** Of a task that obeyed SIGINT. */
const INTERRUPTED = 130;

/** Now and then it sets a release that crashes. In the end it sets good ones until the roll is through. */
export const rolls: Workload = (scene) => {
  const { users, random } = scene;
  const Disconnect = pick(scene, DISCONNECTS);
  let isBad = false;
  const set = async (release: string): Promise<void> => {
    isBad = release === BAD;
    await users.ask("variables.put", {
      params: { path: PATH },
      body: { Items: { release, id: random.uuid() } },
    });
  };
  const submit = (): Promise<unknown> => {
    const group = {
      Count: COUNT,
      Disconnect,
      Update: { ...HEALTH, ProgressDeadline: seconds(20), MaxParallel: MAX_PARALLEL },
      Migrate: HEALTH,
      RestartPolicy: { Attempts: 1, Delay: seconds(1) },
      ReschedulePolicy: { Delay: seconds(5), DelayFunction: "constant" },
    } as const;
    const Templates = [template(TEXT, { Envvars: true, Rolling: true })];
    const task = { Env: { V: random.uuid() }, Resources: { MemoryMB: TASK_MIB }, Templates };
    return users.ask("jobs.register", { body: { Job: writtenJob(JOB.JobID, { group, task }) } });
  };
  const needsSubmitting = (tables: Tables): boolean =>
    !currentJob(tables, JOB) || needsMending(tables, JOB.JobID);
  return {
    everyMs: 5000,
    async act() {
      const tables = users.anyServer()?.state.tables;
      await set(pick(scene, ["1", "1", "1", "1", BAD]));
      if (tables && needsSubmitting(tables)) await submit();
    },
    async windDown() {
      const tables = scene.latestLeader?.state.tables;
      if (!tables) return;
      const isHalted = liveIn(tables).some((one) => one.Roll?.Wants && !asksForTurn(one));
      // As when a restore has brought back a bad release.
      const hasFailed = tables.allocations.by("job", jobKey(JOB)).some(awaitsReplacement);
      if (isBad || isHalted || hasFailed || !indexOfValue(tables)) await set("1");
      if (needsSubmitting(tables)) await submit();
    },
    async review() {
      for (const { Roll } of scene.tables.allocations.by("job", jobKey(JOB)))
        if (Roll?.Took) users.count(Roll.Failure ? "last turns that failed" : "last turns that went well");
    },
  };
};

/** They remember every turn that was given, to hold the machines to. */
export function rollLimits(): {
  afterEveryEntry: Invariants<Tables>;
  afterEveryTaskStart: Invariants<Scene>;
} {
  const turns = new Map<string, Set<number>>();
  return {
    afterEveryEntry: {
      "no roll has more than max_parallel turns out": (tables) => {
        const holders = liveIn(tables).filter(({ Turn }) => Turn);
        for (const { ID, Turn } of holders) turns.set(ID, (turns.get(ID) ?? new Set()).add(Turn?.ID ?? 0));
        return holders.length > MAX_PARALLEL ? [`${holders.map(({ ID }) => ID).join(", ")} have one`] : [];
      },
    },
    afterEveryTaskStart: {
      "a rolling template restarts a task only in a turn, and never on older data": ({ clients, era }) =>
        clients.flatMap(({ driver, hasLostPower }) => {
          const last = driver.runs.at(-1)?.spec;
          if (last?.origin.jobId !== JOB.JobID) return [];
          const { allocationId: id } = last;
          const earlier = driver.runs.filter(({ spec }) => spec.allocationId === id && spec !== last);
          const restarts = earlier.filter(({ exitCode }) => exitCode === INTERRUPTED).length;
          // A power cut can take the record of a stop, and a restore takes the data back.
          if (era > 0 || hasLostPower) return [];
          if (restarts > (turns.get(id)?.size ?? 0)) return [`${id} has been restarted ${restarts} times`];
          const isOlder = earlier.some(({ spec }) => Number(spec.env["AT"]) > Number(last.env["AT"]));
          return isOlder ? [`${id} has gone back to index ${last.env["AT"]}`] : [];
        }),
    },
  };
}

export const ROLLS_ONCE_SETTLED: Invariants<Scene> = {
  "a rolling template's tasks all have its latest data, and no turn is out": ({ tables, tasks }) => [
    ...liveIn(tables)
      .filter(({ Turn, Roll }) => Turn || Roll?.Condition !== "up" || Roll.Wants > 0)
      .map(({ ID, Turn, Roll, Halt }) => `${ID} is at ${JSON.stringify({ Turn, Roll, Halt })}`),
    ...tasks
      .filter(
        ({ spec }) => spec.origin.jobId === JOB.JobID && Number(spec.env["AT"]) !== indexOfValue(tables),
      )
      .map(({ spec }) => `${spec.allocationId} has index ${spec.env["AT"]}, not ${indexOfValue(tables)}`),
  ],
};

function liveIn({ allocations }: Tables): Allocation[] {
  return allocations.by("job", jobKey(JOB)).filter((one) => !isTerminal(one));
}

function indexOfValue({ variables }: Tables): number | undefined {
  return variables.get(variableKey({ Namespace: DEFAULT_NAMESPACE, Path: PATH }))?.ModifyIndex;
}
