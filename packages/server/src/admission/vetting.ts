// What the leader settles with Consul and Vault before it registers a job.
import { CONSULTATION_MS } from "@drover/api";
import { DroverError, hasCode, messageOf, withDeadline } from "@drover/base";
import type { Job, SubmitterTokens } from "@drover/model";
import { gatewayEntries } from "../consul/gateway-entries.js";
import { consulSubmitter } from "../consul/submitter.js";
import { ShortOfTime, type WriteContext } from "../operations/writing.js";
import { vaultSubmitter } from "../vault/submitter.js";
import type { Vetting } from "./vetting-step.js";

/** In order. Those that judge the submitter come before any that changes something. */
const steps: readonly Vetting[] = [consulSubmitter, vaultSubmitter, gatewayEntries];

/** A job that does not is committed in the same turn as it is admitted, and so keeps its place among other writes. */
export function needsVetting(context: WriteContext, job: Job): boolean {
  return steps.some((step) => step.concerns(job, context)) && !context.isDecided();
}

export async function vet(context: WriteContext, job: Job, tokens: SubmitterTokens): Promise<void> {
  const due = steps.filter((step) => step.concerns(job, context));
  if (!context.isPatient) throw new ShortOfTime();
  const { clock, signal } = context;
  const reason = (): Error => new DroverError("unavailable", `no answer within ${CONSULTATION_MS / 1000}s`);
  await withDeadline({ clock, signal, timeoutMs: CONSULTATION_MS, reason }, async (inTime) => {
    for (const step of due)
      await step.run(job, tokens, context, inTime).catch((cause: unknown) => {
        signal.throwIfAborted();
        // "unavailable" would be taken for the want of a leader, and tried again.
        const code = hasCode(cause, "forbidden", "invalid") ? cause.code : "internal";
        const hint = cause instanceof DroverError ? cause.hint : undefined;
        throw new DroverError(code, `${step.failure}: ${messageOf(cause)}`, { hint, cause });
      });
  });
}
