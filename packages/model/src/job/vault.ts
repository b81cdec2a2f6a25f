// How a task comes by its Vault token, and what is done when it gets another.
import { constants } from "node:os";
import { quote } from "@drover/base";
import {
  about,
  block,
  bool,
  type Context,
  type Infer,
  one,
  oneOf,
  string,
  strings,
} from "../schema/index.js";
import { ONE_CLUSTER } from "./consul.js";
import type { Identity } from "./identity.js";

export const VAULT_IDENTITY = "vault_default";

export const Vault = block("vault", {
  /** To log in with, by workload identity. Empty for the auth method's default. */
  Role: string(),
  /** These two are for a token that servers make. */
  Policies: strings(),
  EntityAlias: string(),
  Namespace: string(),
  Cluster: string().refused().unless("default").because(ONE_CLUSTER),
  Env: bool().default(true).spelledAs(true),
  DisableFile: bool().default(false).spelledAs(false),
  ChangeMode: oneOf("noop", "restart", "signal").default("restart").spelledAs("restart"),
  ChangeSignal: string().rewritten(signalOf),
  /** Its token is neither renewed nor replaced while the task runs. */
  AllowTokenExpiration: bool().default(false),
}).check(function* ({ Policies, ChangeMode, ChangeSignal }) {
  // Vault folds the case of a policy's name, and trims it.
  const names = Policies.map((name) => name.trim().toLowerCase());
  if (names.includes("root")) yield about("Policies", 'Can not specify "root" policy.');
  if (names.includes("")) yield about("Policies", "A policy's name cannot be empty.");
  if (ChangeMode === "signal" && !Object.hasOwn(constants.signals, ChangeSignal))
    yield about("ChangeSignal", `change_signal ${quote(ChangeSignal)} is not a signal, such as "SIGHUP".`);
});
export type Vault = Infer<typeof Vault>;

/** In a job or a group. Reading HCL hands it down to their tasks, and JSON has no such field. */
export const vaultOfTasks = one(Vault).onlyInherited().refused().because("In JSON, set it in each task.");

function signalOf(context: Context): string {
  const { ChangeSignal } = context.enclosing("vault");
  return (typeof ChangeSignal === "string" && ChangeSignal.toUpperCase()) || "SIGHUP";
}

interface VaultUser {
  readonly Vault: Vault | null;
  readonly Identities: readonly Identity[];
}

export function vaultIdentityOf({ Identities }: VaultUser): Identity | undefined {
  return Identities.find(({ Name }) => Name === VAULT_IDENTITY);
}

/** A task's block, if servers make its token. With an identity for Vault, it logs in instead. */
export function derivedVaultOf(task: VaultUser): Vault | undefined {
  return task.Vault?.Policies.length && !vaultIdentityOf(task) ? task.Vault : undefined;
}

export function usesVault({ Tasks }: { readonly Tasks: readonly VaultUser[] }): boolean {
  return Tasks.some((task) => task.Vault);
}
