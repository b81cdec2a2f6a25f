import { constants } from "node:os";
import { posix } from "node:path";
import { lookUp, quote } from "@drover/base";
import { driverConfigs } from "../drivers/driver-configs.js";
import {
  about,
  block,
  bool,
  duration,
  freeForm,
  type Infer,
  many,
  one,
  string,
  stringMap,
  readButRefused,
  isZero,
  type Problem,
  repeated,
} from "../schema/index.js";
import { Action } from "./action.js";
import { Artifact } from "./artifact.js";
import { Affinity, Constraint } from "./constraint.js";
import { Consul } from "./consul.js";
import { CsiPluginConfig } from "./csi-plugin.js";
import { ONLY_IN_ENTERPRISE, Schedule, TaskScaling } from "./enterprise.js";
import { Identity, signableIdentities, tokenFileOf } from "./identity.js";
import { Lifecycle } from "./lifecycle.js";
import { Logs } from "./logs.js";
import { DispatchPayload } from "./parameterized.js";
import { Restart } from "./policies.js";
import { Resources } from "./resources.js";
import { Secret } from "./secret.js";
import { Service } from "./service.js";
import { Template } from "./template.js";
import { Vault } from "./vault.js";
import { VolumeMount } from "./volume.js";

/** Files and cgroups are named for a task, with more added, and their names can have 255. */
const LONGEST_NAME_BYTES = 200;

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
  Templates: many(Template).diffAs("Template").pairedBy("DestPath").replacesTask(),
  VolumeMounts: many(VolumeMount).diffAs("VolumeMount").replacesTask(),
  Services: many(Service).diffAs("Service").pairedBy("Name"),
  Actions: many(Action).diffAs("Action"),
  Lifecycle: one(Lifecycle).replacesTask(),
  /** When it ends, the group's other tasks are stopped. */
  Leader: bool(),
  KillSignal: string(),
  KillTimeout: duration().default("5s").zeroMeansUnset(),
  ShutdownDelay: duration(),
  /** For one that stands for a Connect service, as in `connect-proxy:api`. */
  Kind: string().replacesTask(),
  Vault: one(Vault).replacesTask(),
  Consul: one(Consul).replacesTask(),
  Identities: many(Identity).diffAs("Identity").replacesTask(),
  /** The default one, which every task has. */
  Identity: one(Identity).default({}).replacesTask(),
  CSIPluginConfig: one(CsiPluginConfig).replacesTask(),
  Secrets: many(Secret).diffAs("Secret").replacesTask().since(2),
  Schedule: readButRefused(one(Schedule)).because(ONLY_IN_ENTERPRISE),
  ScalingPolicies: readButRefused(many(TaskScaling)).because(ONLY_IN_ENTERPRISE),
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
  function* tellsIdentitiesApart(task) {
    const identities = signableIdentities(task);
    if (identities.length < 2) return;
    const names = repeated(identities.map(({ Name }) => Name));
    for (const name of names)
      yield about("Identities", `There is more than one identity named ${quote(name)}.`);
    if (names.size > 0) return;
    for (const file of repeated(identities.filter(({ File }) => File).map(tokenFileOf)))
      yield about("Identities", `More than one identity is written to ${quote(file)}.`);
  },
  function* reachesItsSecrets(task) {
    if (!task.Vault && task.Secrets?.some(({ Provider }) => Provider === "vault"))
      yield about("Secrets", "A secret from Vault needs a vault block, for a token to read it with.");
  },
  function* tellsTemplatesApart({ Templates }) {
    if (Templates.length < 2) return;
    for (const path of repeated(Templates.map(({ DestPath }) => posix.join(".", DestPath))))
      yield about("Templates", `More than one template has the same destination, ${quote(path)}.`);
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
  function* reachesEcs(task) {
    const { Driver, Env, User, KillSignal } = task;
    if (Driver !== "ecs") return;
    for (const [key, name, value] of [
      ["Env", "env", Env],
      ["User", "user", User],
      ["KillSignal", "kill_signal", KillSignal],
      ["Identities", "identity", signableIdentities(task)],
      ["Vault", "vault", task.Vault],
    ] as const) {
      const message = `${name} has no effect with the ecs driver: the task definition decides it.`;
      if (!isZero(value)) yield { path: [key], message, isWarning: true };
    }
    for (const [i, { ChangeMode }] of task.Templates.entries()) {
      const message = `change_mode ${quote(ChangeMode)} cannot reach a task of the ecs driver.`;
      if (ChangeMode === "signal" || ChangeMode === "script")
        yield { path: ["Templates", i, "ChangeMode"], message };
    }
  },
);
export type Task = Infer<typeof Task>;
