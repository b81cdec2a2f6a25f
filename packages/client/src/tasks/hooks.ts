import { payloadSteps } from "@drover/model";
import type { TaskContext } from "../allocations/context.js";
import { artifacts } from "../artifacts/hook.js";
import { envoyBootstrap } from "../connect/bootstrap.js";
import { meshCredentials } from "../connect/credentials.js";
import { consulToken } from "../consul/hooks.js";
import type { Hook } from "../hooks.js";
import { identities } from "../identity/exposure.js";
import { csiPlugin } from "../storage/plugin-task.js";
import { taskApi } from "../task-api/hook.js";
import { templates } from "../templates/hooks.js";
import { vaultToken } from "../vault/hooks.js";
import { buildingFolder, received } from "./events.js";
import { secrets } from "./secrets.js";

const taskFolder: Hook<TaskContext> = {
  name: "task folder",
  async setUp(context) {
    if (context.record.state.Events.at(-1)?.Type === received.Type) context.note(buildingFolder);
    // An earlier run may have deleted the shared folders too.
    await context.allocation.folder.create();
    await context.allocation.folder.createTask(context.task.Name);
  },
};

const secretsFolder: Hook<TaskContext> = {
  name: "secrets folder",
  setUp: ({ allocation: { folder }, task }) => folder.mountSecrets(task.Name, task.Resources.SecretsMB || 1),
};

const dispatchPayload: Hook<TaskContext> = {
  name: "dispatch payload",
  async setUp({ allocation: { job, folder }, task }) {
    const steps = task.DispatchPayload && payloadSteps(task.DispatchPayload.File);
    if (steps && job.Payload)
      await folder.createLocalFile(task.Name, steps, Buffer.from(job.Payload, "base64"));
  },
};

/** Set up before each run of a task, and torn down once it is dead. */
export const taskHooks: readonly Hook<TaskContext>[] = [
  taskFolder,
  secretsFolder,
  taskApi,
  csiPlugin,
  identities,
  consulToken,
  vaultToken,
  secrets,
  meshCredentials,
  dispatchPayload,
  artifacts,
  templates,
  envoyBootstrap,
  // Again, since those before it may have waited for longer than a token lasts.
  vaultToken,
];
