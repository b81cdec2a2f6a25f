import type { TaskContext } from "../allocations/context.js";
import type { Hook } from "../hooks.js";

export const artifacts: Hook<TaskContext> = { name: "artifacts", setUp: async () => {} };
