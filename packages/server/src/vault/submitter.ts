// Servers make tasks' tokens with their own rights, so a job must show that its submitter has those that it asks for.
import { DroverError, failing, present, quote } from "@drover/base";
import { derivedVaultOf, type Job, type Vault } from "@drover/model";
import { allowsAlias, lookUpToken, readRole, type TokenInfo } from "@drover/vault";
import type { Vetting } from "../admission/vetting-step.js";
import type { OwnVaultToken } from "./own-token.js";

export const vaultSubmitter: Vetting = {
  failure: "the job's use of Vault is refused",
  concerns: (job, { vaultToken: own }) =>
    own !== undefined && (own.options.checksSubmitters || own.isMisconfigured) && blocksOf(job).length > 0,
  async run(job, { VaultToken }, { vaultToken }, signal) {
    const own = present(vaultToken, "it concerns only servers that have a token");
    if (own.options.checksSubmitters && VaultToken === "")
      throw new DroverError("forbidden", "Vault used in the job but missing Vault token", {
        hint: "Pass your Vault token with -vault-token, or in VAULT_TOKEN.",
      });
    const { role } = await own.standing(signal);
    if (!own.options.checksSubmitters) return;
    const blocks = blocksOf(job);
    const hint = "Either it is not valid, or the servers' token may not update auth/token/lookup.";
    const submitter = await lookUpToken(own.vault, own.as(), VaultToken, signal).catch(
      failing("failed to lookup Vault token", hint),
    );
    requirePolicies(submitter, blocks, own.vault.settings.namespace);
    const aliases = new Set(
      blocks.flatMap(({ EntityAlias }) => EntityAlias || own.options.entityAlias || []),
    );
    if (aliases.size === 0) return;
    await requireAliases(own, "the submitter's Vault token", submitter.role ?? "", [...aliases], signal);
    await requireAliases(own, "the servers' Vault token", role, [...aliases], signal);
  },
};

/** A task that logs in is judged by Vault's own roles. */
function blocksOf({ TaskGroups }: Job): Vault[] {
  return TaskGroups.flatMap(({ Tasks }) => Tasks.flatMap((task) => derivedVaultOf(task) ?? []));
}

/** A policy's name means something only in the namespace that has it. */
function requirePolicies(submitter: TokenInfo, blocks: readonly Vault[], usualNamespace: string): void {
  const held = new Set([...(submitter.policies ?? []), ...(submitter.identity_policies ?? [])]);
  if (held.has("root")) return;
  const bare = (namespace: string): string => namespace.split("/").filter(Boolean).join("/");
  const home = bare(submitter.namespace_path ?? "");
  const abroad = blocks.map(({ Namespace }) => bare(Namespace || usualNamespace)).find((one) => one !== home);
  if (abroad !== undefined)
    throw new DroverError("forbidden", `Vault token doesn't belong to the namespace ${quote(abroad)}`);
  const wanted = new Set(blocks.flatMap(({ Policies }) => Policies.map((name) => name.trim().toLowerCase())));
  const lacking = [...wanted].filter((name) => !held.has(name)).sort();
  if (lacking.length > 0)
    throw new DroverError(
      "forbidden",
      `Vault token doesn't allow access to the following policies: ${lacking.join(", ")}`,
    );
}

async function requireAliases(
  own: OwnVaultToken,
  whose: string,
  role: string,
  aliases: readonly string[],
  signal: AbortSignal,
): Promise<void> {
  if (role === "")
    throw new DroverError("forbidden", `${whose} must have a role, since the job uses entity aliases`);
  const rules = await readRole(own.vault, own.as(), role, signal).catch(
    failing(`cannot read the token role ${quote(role)}`, "The servers' token must be able to read it."),
  );
  const denied = aliases.filter((alias) => !allowsAlias(rules, alias)).sort();
  if (denied.length > 0)
    throw new DroverError(
      "forbidden",
      `${whose}: role doesn't allow access to the following entity aliases: ${denied.join(", ")}`,
    );
}
