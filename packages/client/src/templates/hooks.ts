// All of templates that an agent loads before it has a task with one.
import type { AllocationContext, TaskContext } from "../allocations/context.js";
import type { Hook } from "../hooks.js";

/** Before its tasks are found again, since their services and commands need the variables that templates set. */
export const templateEngine: Hook<AllocationContext> = {
  name: "templates",
  async setUp({ node, tasks }) {
    for (const context of tasks) {
      if (context.task.Templates.length === 0) continue;
      context.templates ??= (await node.templating()).templatesOf(context);
      await context.templates.recall();
    }
  },
};

export const templates: Hook<TaskContext> = {
  name: "template",
  setUp: async (context, signal) => context.templates?.prepare(signal),
  resume: async (context) => context.templates?.resume(),
  tearDown: async (context) => context.templates?.close(),
};
