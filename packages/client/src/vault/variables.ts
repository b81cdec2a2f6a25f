import type { Dictionary } from "@drover/base";
import type { TaskContext } from "../allocations/context.js";

export function vaultVariables({ vault, allocation }: TaskContext): Dictionary<string> {
  if (!vault?.block.Env || !vault.token) return {};
  const namespace = vault.block.Namespace || allocation.node.vault?.api.settings.namespace;
  return { VAULT_TOKEN: vault.token, ...(namespace && { VAULT_NAMESPACE: namespace }) };
}
