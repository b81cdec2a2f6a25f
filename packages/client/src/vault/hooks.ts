// Gives a task its Vault token, and tells it of each new one by its `change_mode`.
import { DroverError, quote } from "@drover/base";
import type { AllocationContext, TaskContext } from "../allocations/context.js";
import type { Hook } from "../hooks.js";
import { writeSecret } from "../identity/exposure.js";
import { event, said } from "../tasks/events.js";
import { insist } from "../tasks/insist.js";
import type { Supervision } from "../tasks/supervision.js";
import type { TaskVault } from "./task-vault.js";

const TOKEN_FILE = "secrets/vault_token";
const NEWS = "Vault: new Vault token acquired";

export const vaultToken: Hook<TaskContext> = {
  name: "vault",
  async setUp(context, signal) {
    const { vault } = context;
    if (!vault) return;
    const { driver } = context;
    if (vault.block.ChangeMode === "signal" && !driver.capabilities.signals)
      throw new DroverError(
        "invalid",
        `change_mode is "signal", but the driver ${quote(driver.name)} cannot send one`,
      );
    await vault.prepare(signal);
    vault.markTold(await writeToken(context, vault, signal));
  },
};

export const vaultRevocation: Hook<AllocationContext> = {
  name: "vault",
  async setUp() {},
  tearDown: async ({ node, assignment }) => node.vault?.release(assignment.ID),
};

/** For as long as the run lasts. */
export async function announceTokens(
  supervision: Supervision,
  vault: TaskVault,
  signal: AbortSignal,
): Promise<void> {
  const { world, context, run, stopping } = supervision;
  const { ChangeMode, ChangeSignal } = vault.block;
  for (;;) {
    await vault.until(() => !vault.isTold, signal);
    const token = await insist(world, "write the task's Vault token", signal, () =>
      writeToken(context, vault, signal),
    );
    // A restart would cut short a shutdown's delay.
    const isEnding = stopping.isSet || context.allocation.stopping.isSet || context.record.isRestarting;
    if (ChangeMode === "restart" && !isEnding)
      context.restart(said("Restart Signaled", "restart_reason", NEWS));
    if (ChangeMode === "signal") {
      context.note(event("Signaling", NEWS, { signal: ChangeSignal }));
      await run
        .signal(ChangeSignal)
        .catch((err: unknown) => world.log.warn({ err }, "cannot signal the task"));
    }
    vault.markTold(token);
  }
}

/** Gives the token that it wrote. */
async function writeToken(context: TaskContext, vault: TaskVault, signal: AbortSignal): Promise<string> {
  const { token } = vault.caller;
  // Otherwise the next agent would not know of a token that the task has.
  await context.allocation.node.store.written({ sync: false });
  if (!vault.block.DisableFile) await writeSecret(context, TOKEN_FILE, token, signal);
  return token;
}
