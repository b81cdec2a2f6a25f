import type { TaskContext } from "../allocations/context.js";
import type { Hook } from "../hooks.js";

async function open({ allocation: { node, folder }, task }: TaskContext): Promise<void> {
  await node.host.taskSockets?.open(folder.pathsOf(task.Name));
}

export const taskApi: Hook<TaskContext> = {
  name: "task API",
  setUp: open,
  resume: open,
  tearDown: async ({ allocation: { node, folder }, task }) =>
    node.host.taskSockets?.close(folder.pathsOf(task.Name)),
};
