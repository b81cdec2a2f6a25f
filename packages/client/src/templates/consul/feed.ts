// Follows a template's query in Consul. Tasks that read as the agent share one blocking query.
import { DroverError } from "@drover/base";
import { ANONYMOUS_TOKEN, followInConsul, type Waiting } from "@drover/consul";
import { consulIdentityOf, consulNamespaceOf } from "@drover/model";
import type { Query } from "@drover/template";
import { digestOf } from "../digest.js";
import { blockingWaitOf } from "../settings.js";
import type { Hear } from "../shared-feeds.js";
import type { Asker, Feed } from "../sources.js";
import { type ConsulKind, consulReadOf } from "./reads.js";

const INSTEAD = "use nomadService, or set serve_consul_services = true on the servers and run the job again";

export function fromConsul(query: Query<ConsulKind>, { context, workshop }: Asker): Feed {
  const { allocation, task } = context;
  const { node, job, group, assignment } = allocation;
  const advice = query.kind === "health.service" || query.kind === "catalog.services" ? `: ${INSTEAD}` : "";
  const { consul } = node.host;
  if (!consul) throw new DroverError("invalid", `this node has no Consul${advice}`);
  const read = consulReadOf(query);
  const namespace = consulNamespaceOf(job, group, task);
  const owner = consulIdentityOf(task) && !job.ServesConsulNatively ? [assignment.ID, task.Name] : undefined;
  const lent = workshop.settings.lendsConsulToken === false ? ANONYMOUS_TOKEN : undefined;
  // A task that has an identity never reads with more rights than that gives it.
  const tokenNow = (): string | undefined =>
    owner ? (allocation.consul.tokenOfTask(task.Name) ?? ANONYMOUS_TOKEN) : lent;

  const run = async (tell: Hear, signal: AbortSignal): Promise<void> => {
    const ask = (waiting: Waiting): ReturnType<typeof read.ask> =>
      read.ask(consul, { token: tokenNow(), namespace }, waiting, signal);
    let hasAnswer = false;
    for await (const reply of followInConsul(node.world, blockingWaitOf(workshop.settings), ask, signal)) {
      if (!(reply instanceof DroverError)) {
        hasAnswer = true;
        tell({ answer: reply.value, digest: digestOf(JSON.stringify(reply.value)), index: reply.index });
      } else if (reply.code === "forbidden") tell({ denial: reply.message });
      // During an outage the last answer stands.
      else if (!hasAnswer || reply.code !== "unavailable")
        tell({
          obstacle:
            reply.message + (advice && !node.consul?.presence.facts ? `. Without Consul${advice}` : ""),
        });
    }
  };
  const key = JSON.stringify(["consul", read.key, namespace, owner]);
  return (watcher, signal) => workshop.feeds.follow(key, run, (news) => watcher.hear(news), signal);
}
