// Clients use Consul with their own rights, so a job must show that its submitter has them too.
import { DroverError, present } from "@drover/base";
import { type ConsulUse, readRights, reasonToDeny } from "@drover/consul";
import { consulNamespaceOf, type Job, servicesIn } from "@drover/model";
import type { Vetting } from "../admission/vetting-step.js";

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

export const consulSubmitter: Vetting = {
  failure: "job-submitter consul token denied",
  concerns: (job, { options }) => (options.checksConsulTokens ?? false) && usesOf(job).length > 0,
  async run(job, { ConsulToken }, context, signal) {
    if (!UUID.test(ConsulToken))
      throw new DroverError("forbidden", "missing consul token", {
        hint: "Pass your Consul token with -consul-token, or in CONSUL_HTTP_TOKEN.",
      });
    const consul = present(context.consul, "a server that checks tokens has Consul's address");
    const rights = await readRights(consul, ConsulToken, signal);
    const uses = usesOf(job);
    const areIgnored = uses.some(({ namespace }) => namespace) && !(await consul.hasNamespaces(signal));
    for (const use of uses) {
      const reason = reasonToDeny(rights, areIgnored ? { ...use, namespace: "" } : use);
      if (reason) throw new DroverError("forbidden", reason);
    }
  },
};

function usesOf(job: Job): ConsulUse[] {
  return job.TaskGroups.flatMap((group) => [
    ...(job.ServesConsulNatively ? [] : servicesIn(group))
      .filter(({ service }) => service.Provider === "consul")
      .map(({ service, task }) => ({
        namespace: consulNamespaceOf(job, group, task),
        service: service.Name,
      })),
    ...group.Tasks.filter(({ Templates }) => Templates.length > 0).map((task) => ({
      namespace: consulNamespaceOf(job, group, task),
      service: undefined,
    })),
  ]);
}
