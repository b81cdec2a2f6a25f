// The stream of what happens in the cluster.
import { json, namespaced, type Operation } from "../operation.js";
import { count, flag, type Param, REPEAT_SEPARATOR } from "../params.js";
import type { ClusterEvent, EventTopic } from "../views/events.js";

const TOPICS: readonly EventTopic[] = [
  "Job",
  "Evaluation",
  "Deployment",
  "Allocation",
  "Node",
  "NodePool",
  "CSIPlugin",
  "CSIVolume",
  "HostVolume",
  "ACLToken",
  "ACLPolicy",
  "ACLRole",
  "ACLAuthMethod",
  "ACLBindingRule",
];

/** Nomad's topics for what drover has none of. Tools ask for them among the others. */
const SILENT_TOPICS = /^(Operator|Service|Variable)$/;

/** As a topic or as a key. */
export const ANY = "*";

function isSubscription(text: string): boolean {
  const [topic = "", , extra] = text.split(":");
  return (
    extra === undefined &&
    (topic === ANY || TOPICS.includes(topic as EventTopic) || SILENT_TOPICS.test(topic))
  );
}

const subscriptions: Param<readonly string[]> = {
  read(sent) {
    const all = (sent || ANY).split(REPEAT_SEPARATOR);
    return all.every(isSubscription) ? all : undefined;
  },
  expects: `TOPIC or TOPIC:KEY, where TOPIC is ${TOPICS.join(", ")} or ${ANY}`,
  repeats: true,
};

export const eventOperations = {
  "events.stream": {
    kind: "feed",
    route: "GET /v1/event/stream",
    permission: "bearer",
    /** It starts with the events from `index` on that the server still holds. */
    params: { ...namespaced, topic: subscriptions, index: count(0), stale: flag() },
    returns: json<AsyncIterable<ClusterEvent>>(),
  },
} as const satisfies Record<string, Operation>;
