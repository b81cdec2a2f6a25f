// Where in Consul a group's services, keys and tokens are.
import { block, type Infer, string } from "../schema/index.js";

export const ONE_CLUSTER = "An agent talks to one cluster.";

export const Consul = block("consul", {
  Namespace: string(),
  Cluster: string().refused().unless("default").because(ONE_CLUSTER),
  Partition: string(),
});
export type Consul = Infer<typeof Consul>;

interface Placed {
  readonly Consul: Consul | null;
}

/** Empty if the job leaves it to the agent. `task` is for what is a task's own. */
export function consulNamespaceOf(
  job: { readonly ConsulNamespace: string },
  group: Placed,
  task?: Placed,
): string {
  return task?.Consul?.Namespace || group.Consul?.Namespace || job.ConsulNamespace;
}
