// Gives a task the variables of its `secret` blocks. They are kept for the next agent among its secrets, in memory.
import { hash } from "node:crypto";
import { type Dictionary, DroverError } from "@drover/base";
import type { AllocationContext, TaskContext } from "../allocations/context.js";
import { SECRETS_FOLDER } from "../files/layout.js";
import type { Hook } from "../hooks.js";

const LARGEST_BYTES = 512 << 10;

const stepsOf = ({ task }: TaskContext): string[] => [task.Name, SECRETS_FOLDER, ".secret-blocks"];

/** The task can change the file, and its `user` and `config` may come from it. Only what is on record is believed. */
const receiptFor = (content: Uint8Array): string => `secrets ${hash("sha256", content)}`;

export const secrets: Hook<TaskContext> = {
  name: "secrets",
  async setUp(context, signal) {
    const { allocation, task } = context;
    if (!task.Secrets || context.secrets) return;
    const variables = await (await allocation.node.templating()).secretsOf(context, signal);
    // The salt keeps the receipt from telling anything of a weak secret.
    const content = Buffer.from(JSON.stringify([allocation.node.world.random.uuid(), variables]));
    if (content.length > LARGEST_BYTES)
      throw new DroverError("invalid", `together they exceed the limit of ${LARGEST_BYTES >> 10} KiB`);
    await allocation.folder.putFile(stepsOf(context), content, { mode: 0o600 });
    context.markDone(receiptFor(content));
    context.secrets = variables;
  },
  tearDown: async (context) => void (context.secrets = undefined),
};

/** Before its tasks are found again, since their services and commands need the variables. */
export const keptSecrets: Hook<AllocationContext> = {
  name: "secrets",
  async setUp({ folder, tasks }) {
    for (const context of tasks.filter(({ task }) => task.Secrets)) {
      const file = await folder
        .readAs(context.task.Name, stepsOf(context).join("/"), LARGEST_BYTES)
        .catch(() => undefined);
      if (file && context.record.doneSteps?.includes(receiptFor(file.data)))
        [, context.secrets] = JSON.parse(Buffer.from(file.data).toString()) as [string, Dictionary<string>];
    }
  },
};
