import type { Dictionary } from "@drover/base";
import type { TaskContext } from "../allocations/context.js";

export function consulTokenVariables({ allocation, task }: TaskContext): Dictionary<string> {
  const token = allocation.consul.tokenOfTask(task.Name);
  return token ? { CONSUL_TOKEN: token, CONSUL_HTTP_TOKEN: token } : {};
}
