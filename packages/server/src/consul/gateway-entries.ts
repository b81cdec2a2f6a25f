// A gateway learns from Consul what to let through, so Consul is told before the job is registered.
import { CONSULTATION_MS } from "@drover/api";
import { present } from "@drover/base";
import { type ConfigEntry, writeConfigEntry } from "@drover/consul";
import { consulNamespaceOf, type Job, type Service, tersely, Gateway } from "@drover/model";
import type { Vetting } from "../admission/vetting-step.js";

export const gatewayEntries: Vetting = {
  failure: "failed to write a gateway's config entry to Consul",
  concerns: (job) => entriesOf(job).length > 0,
  async run(job, _, context, signal) {
    const consul = present(context.consul, "a server has Consul's address");
    for (const { entry, namespace } of entriesOf(job))
      await writeConfigEntry(consul, entry, { namespace, timeoutMs: CONSULTATION_MS }, signal);
  },
};

function entriesOf(job: Job): { entry: ConfigEntry; namespace: string }[] {
  return job.TaskGroups.flatMap((group) =>
    group.Services.flatMap(entryOf).map((entry) => ({ entry, namespace: consulNamespaceOf(job, group) })),
  );
}

/** The blocks have Consul's names. It refuses fields from later versions than its own, so none is sent unless set. */
function entryOf({ Name, Connect }: Service): ConfigEntry[] {
  if (!Connect?.Gateway) return [];
  const { Ingress, Terminating } = tersely(Gateway, Connect.Gateway);
  if (Ingress) return [{ Kind: "ingress-gateway", Name, ...Ingress }];
  return Terminating ? [{ Kind: "terminating-gateway", Name, ...Terminating }] : [];
}
