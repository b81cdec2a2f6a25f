// The user's own Consul and Vault tokens, for servers that check them.
import type { Dictionary } from "@drover/base";
import type { JobFile } from "@drover/jobspec";
import { type Submission, tokensIn, withoutTokens, type WrittenJob } from "@drover/model";
import { text, type ValuesOf } from "../command-line/flags.js";

export const submitterFlags = {
  "consul-token": text("token", "Your Consul token, if servers check it. Default: $CONSUL_HTTP_TOKEN."),
  "vault-token": text("token", "Your Vault token, if servers check it. Default: $VAULT_TOKEN."),
};

interface Circumstances {
  readonly flags: ValuesOf<typeof submitterFlags>;
  readonly env: Dictionary<string | undefined>;
}

/** One from the environment leaves this machine only for a job that can need it. Any can that is not known. */
export function submitterTokens(
  { flags, env }: Circumstances,
  job: WrittenJob | undefined,
): { ConsulToken?: string; VaultToken?: string } {
  const groups = job?.TaskGroups ?? [];
  const tasks = groups.flatMap(({ Tasks }) => Tasks ?? []);
  const usesConsul =
    !job ||
    tasks.some(({ Templates }) => Templates?.length) ||
    [...groups, ...tasks].some(({ Services }) => Services?.some(({ Provider }) => Provider !== "nomad"));
  const usesVault = !job || tasks.some(({ Vault }) => Vault?.Policies?.length);
  const ConsulToken = flags["consul-token"] || (usesConsul && env["CONSUL_HTTP_TOKEN"]);
  const VaultToken = flags["vault-token"] || (usesVault && env["VAULT_TOKEN"]);
  return { ...(ConsulToken && { ConsulToken }), ...(VaultToken && { VaultToken }) };
}

/** Servers take out the tokens that they are sent, but cannot know one of the file's that a flag has overridden. */
export function submissionOf({ job, submission }: JobFile): Submission {
  const { ConsulToken, VaultToken, ...rest } = job;
  return ConsulToken || VaultToken
    ? withoutTokens(submission, tokensIn(job), JSON.stringify(rest))
    : submission;
}
