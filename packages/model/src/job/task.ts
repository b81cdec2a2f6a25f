import { constants } from "node:os";
import { lookUp, quote } from "@drover/base";
import { driverConfigs } from "../drivers/driver-configs.js";
import {
  about,
  block,
  bool,
  duration,
  freeForm,
  type Infer,
  int,
  many,
  obsolete,
  one,
  string,
  stringMap,
  unsupported,
  isZero,
  type Problem,
} from "../schema/index.js";
import { Artifact } from "./artifact.js";
import { Affinity, Constraint } from "./constraint.js";
import { Lifecycle } from "./lifecycle.js";
import { DispatchPayload } from "./parameterized.js";
import { Restart } from "./policies.js";
import { Resources } from "./resources.js";
import { VolumeMount } from "./volume.js";

/** Files and cgroups are named for a task, with more added, and their names can have 255. */
const LONGEST_NAME_BYTES = 200;

export const Logs = block("logs", {
  MaxFiles: int({ min: 1 }).default(10),
  MaxFileSizeMB: int({ min: 1 }).default(10).hcl("max_file_size"),
  Disabled: bool().default(false).replacesTask(),
  Enabled: obsolete(),
});
export type Logs = Infer<typeof Logs>;

export const Task = block("task", {
  Name: string().label().diffAs(false),
  Driver: string().required().replacesTask(),
  User: string().replacesTask(),
  Config: freeForm().replacesTask(),
  Env: stringMap().replacesTask(),
  Meta: stringMap().replacesTask(),
  Constraints: many(Constraint).diffAs("Constraint"),
  Affinities: many(Affinity).diffAs("Affinity"),
  Resources: one(Resources).default({}).replacesTask(),
  RestartPolicy: one(Restart).default({}).inherits("group", "RestartPolicy"),
  LogConfig: one(Logs).default({}),
  DispatchPayload: one(DispatchPayload),
  Artifacts: many(Artifact).diffAs("Artifact").replacesTask(),
  VolumeMounts: many(VolumeMount).diffAs("VolumeMount").replacesTask(),
  Lifecycle: one(Lifecycle).replacesTask(),
  /** When it ends, the group's other tasks are stopped. */
  Leader: bool(),
  KillSignal: string(),
  KillTimeout: duration().default("5s").zeroMeansUnset(),
  ShutdownDelay: duration(),
  Kind: unsupported(),
  Services: unsupported("service"),
  Templates: unsupported("template"),
  Vault: unsupported(),
  Consul: unsupported(),
  // Nomad gives every task this one, which the task cannot see, and prints it in `job inspect`.
  Identity: unsupported().unless({ Name: "default", Audience: ["nomadproject.io"] }),
  Identities: unsupported(false),
  Secrets: unsupported("secret"),
  Actions: unsupported("action"),
  Schedule: unsupported(),
  ScalingPolicies: unsupported("scaling"),
  CSIPluginConfig: unsupported("csi_plugin"),
}).check(
  function* namesAFolder({ Name }) {
    if (/[/\\\0]/.test(Name)) yield "A task's name cannot have slashes or null characters.";
    if (Buffer.byteLength(Name) > LONGEST_NAME_BYTES)
      yield `A task's name can be at most ${LONGEST_NAME_BYTES} bytes long.`;
    if ([".", "..", "alloc"].includes(Name)) yield `A task cannot be named ${quote(Name)}.`;
  },
  function* knowsItsSignal({ KillSignal }) {
    if (KillSignal !== "" && !Object.hasOwn(constants.signals, KillSignal.toUpperCase()))
      yield about("KillSignal", `kill_signal ${quote(KillSignal)} is not a signal.`);
  },
  function* suitsItsDriver({ Driver, Config }) {
    const { problems = [], warnings = [] } = lookUp(driverConfigs, Driver)?.(Config) ?? {};
    const placed = ({ path, message }: Problem): Problem => ({
      path: ["Config", ...path],
      message: `In config: ${message}`,
    });
    yield* problems.map(placed);
    for (const warning of warnings) yield { ...placed(warning), isWarning: true };
  },
  function* reachesEcs({ Driver, Env, User, KillSignal }) {
    if (Driver !== "ecs") return;
    for (const [key, name, value] of [
      ["Env", "env", Env],
      ["User", "user", User],
      ["KillSignal", "kill_signal", KillSignal],
    ] as const) {
      const message = `${name} has no effect with the ecs driver: the task definition decides it.`;
      if (!isZero(value)) yield { path: [key], message, isWarning: true };
    }
  },
);
export type Task = Infer<typeof Task>;
