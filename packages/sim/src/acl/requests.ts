// What stories about ACL records ask again and again.
import type { ClusterEvent, EventFrame, OperationName, TokenView } from "@drover/api";
import { DroverError, explain } from "@drover/base";
import type { Asking, SimulatedCluster } from "../cluster.js";

/** "done", or the error's code and words. */
export function outcome(cluster: SimulatedCluster, name: OperationName, asking?: Asking): Promise<string> {
  return cluster.ask(name, asking).then(
    () => "done",
    (error: unknown) => `${error instanceof DroverError ? error.code : "fault"}: ${explain(error)}`,
  );
}

export async function applyPolicies(cluster: SimulatedCluster, ...names: string[]): Promise<void> {
  for (const name of names) {
    const body = { Name: name, Rules: 'node { policy = "read" }' };
    await cluster.ask("aclPolicies.apply", { params: { name }, body });
  }
}

export function createToken(cluster: SimulatedCluster, spec: object = {}): Promise<TokenView> {
  return cluster.ask("aclTokens.create", { body: { Type: "client", Policies: ["p"], ...spec } });
}

/** Replays the event stream, through the first write that has an event of this type. */
export function eventsUpTo(cluster: SimulatedCluster, last: ClusterEvent["Type"]): Promise<ClusterEvent[]> {
  const credentials = { Token: cluster.token, Source: "operator" };
  const request = { name: "events.stream", params: {}, body: Buffer.of(), credentials } as const;
  async function listen(): Promise<ClusterEvent[]> {
    const events: ClusterEvent[] = [];
    for await (const chunk of cluster.leader.gateway.stream(request, new AbortController().signal)) {
      const lines = Buffer.from(chunk).toString().trim().split("\n");
      events.push(...lines.flatMap((line) => (JSON.parse(line) as EventFrame).Events ?? []));
      if (events.some(({ Type }) => Type === last)) break;
    }
    return events;
  }
  return cluster.clock.run(listen());
}
