import { type Dictionary, seconds } from "@drover/base";
import type { Lifecycle, Task, Written } from "@drover/model";
import { writtenJob } from "@drover/model/testing";
import { pick } from "@drover/raft/simulation";
import { OK } from "../users.js";
import { DISCONNECTS } from "./jobs.js";
import type { Workload } from "./workload.js";

/** What each node has to spare for these, beside the services. */
export const BATCH_MIB = 200;
const COUNT = 2;

function task(Name: string, Env: Dictionary<string>, Lifecycle?: Partial<Lifecycle>): Written<typeof Task> {
  const Resources = { CPU: 25, MemoryMB: 12 };
  return {
    Name,
    Driver: "raw_exec",
    Config: { command: "work" },
    Env,
    Lifecycle,
    Resources,
    KillTimeout: seconds(3),
  };
}

const HOOKS = [
  task("init", { WORK_MS: "1000" }, { Hook: "prestart" }),
  task("sidecar", {}, { Hook: "prestart", Sidecar: true }),
  task("clean", { WORK_MS: "1000" }, { Hook: "poststop" }),
];

/** Submits batch jobs. However they are moved, lost and reunited, each index must run to its end somewhere. */
export const batch: Workload = (scene) => {
  const ids: string[] = [];
  const acceptedIn = new Map<string, number>();
  const hasFinished = (name: string): boolean =>
    scene.clients.some(({ driver }) =>
      driver.runs.some(
        ({ spec, exitCode }) =>
          spec.env["NOMAD_ALLOC_NAME"] === name && spec.taskName === "main" && exitCode === 0,
      ),
    );
  return {
    everyMs: 30_000,
    async act() {
      const id = `batch${ids.length}`;
      ids.push(id);
      const Tasks = [
        task("main", { WORK_MS: String(pick(scene, [3000, 30_000])) }),
        ...pick(scene, [[], HOOKS]),
      ];
      const group = {
        Tasks,
        EphemeralDisk: { Migrate: pick(scene, [false, true]) },
        Count: COUNT,
        Disconnect: pick(scene, DISCONNECTS),
        RestartPolicy: { Attempts: 0 },
        ReschedulePolicy: { Attempts: 0, Unlimited: true },
      };
      const { era } = scene;
      const { status } = await scene.users.ask("jobs.register", {
        body: { Job: writtenJob(id, { job: { Type: "batch" }, group }) },
      });
      if (status === OK) acceptedIn.set(id, era);
    },
    async review() {
      // A restore, or a write that failed, may have left a job out. A collection must have waited for its end.
      const stored = new Set([...scene.tables.jobs.scan()].map(({ JobID }) => JobID));
      for (const JobID of ids.filter((id) => stored.has(id) || acceptedIn.get(id) === scene.era)) {
        for (let index = 0; index < COUNT; index++) {
          const name = `${JobID}.app[${index}]`;
          scene.referee.check(hasFinished(name), `${name} never ran to its end.`);
        }
      }
    },
  };
};
