import type { TemplateSettings } from "@drover/client";
import type { AgentConfig } from "./schema/agent.js";

export function templateSettingsOf({ Client: { TemplateConfig: settings } }: AgentConfig): TemplateSettings {
  const lists = [settings.FunctionDenylist, settings.FunctionBlacklist].filter((list) => list !== null);
  return {
    deniedFunctions: lists.length > 0 ? lists.flat() : undefined,
    readsHostFiles: settings.DisableSandbox,
    wait: settings.Wait,
    waitBounds: settings.WaitBounds,
    blockingWait: settings.BlockQueryWaitTime,
    vaultPoll: settings.VaultPollInterval,
    lendsConsulToken: settings.UseClientConsulToken,
  };
}
