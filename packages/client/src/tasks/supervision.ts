// Watches one run until it ends, and ends it when its task is stopped or restarted.
import { type Duration, nanos, type Notifier, sleep, toMillis, withScope, type World } from "@drover/base";
import type { TaskContext } from "../allocations/context.js";
import { keepTokenFile } from "../consul/hooks.js";
import type { Run, RunExit } from "../drivers/driver.js";
import { keepRenewed } from "../identity/exposure.js";
import { exposedIdentities } from "../identity/variables.js";
import type { Latch } from "../latch.js";
import { placesOf } from "../storage/plugin-task.js";
import { watchPlugin } from "../storage/plugin-watch.js";
import { announceTokens } from "../vault/hooks.js";
import * as events from "./events.js";
import { insist } from "./insist.js";
import { shareOf } from "./run-spec.js";

export interface Supervision {
  readonly world: World;
  readonly context: TaskContext;
  readonly run: Run;
  /** What it was started on. Undefined if an earlier agent started it. */
  readonly cores: readonly number[] | undefined;
  readonly stopping: Latch;
  /** Set once no shutdown delay is to be waited out. */
  readonly hurried: Latch;
  /** Of the task's record. */
  readonly changed: Notifier;
}

/** `onExit` is called the moment that the end is known. */
export function supervise(
  supervision: Supervision,
  onExit: (exit: RunExit) => void,
  signal: AbortSignal,
): Promise<void> {
  const { world, context, run } = supervision;
  return withScope(signal, async (scope) => {
    scope.spawn("kill", (whileRunning) => killWhenStopped(supervision, whileRunning));
    scope.spawn("restart", (whileRunning) => killToRestart(supervision, whileRunning));
    if (run.moveTo && shareOf(context).Cpu.ReservedCores.length === 0)
      scope.spawn("cores", (whileRunning) => keepToSharedCores(supervision, whileRunning));
    for (const identity of exposedIdentities(context))
      if (identity.TTL > 0)
        scope.spawn("identity", (whileRunning) => keepRenewed(supervision, identity, whileRunning));
    if (context.allocation.consul.tokenOfTask(context.task.Name))
      scope.spawn("consul token", (whileRunning) => keepTokenFile(supervision, whileRunning));
    const { templates, vault } = context;
    if (vault) scope.spawn("vault token", (whileRunning) => announceTokens(supervision, vault, whileRunning));
    if (templates) scope.spawn("templates", (whileRunning) => templates.announce(supervision, whileRunning));
    const places = placesOf(context);
    if (places) scope.spawn("CSI plugin", (whileRunning) => watchPlugin(supervision, places, whileRunning));
    const exit = await insist(world, "watch the task", scope.signal, () => run.wait(scope.signal));
    scope.close();
    onExit(exit);
  });
}

async function killWhenStopped(supervision: Supervision, signal: AbortSignal): Promise<void> {
  const { world, context, stopping, hurried } = supervision;
  await stopping.wait(signal);
  await context.allocation.services?.seeOff(context.task.Name, signal);
  const { ShutdownDelay } = context.task;
  if (ShutdownDelay > 0) {
    context.note((hurried.isSet ? events.skippedShutdownDelay : events.shutdownDelay)(ShutdownDelay));
    await hurried.interrupts(signal, (patient) => sleep(world.clock, toMillis(ShutdownDelay), patient));
  }
  context.note(events.killing(killTimeoutOf(context)));
  await kill(supervision, signal);
}

async function killToRestart(supervision: Supervision, signal: AbortSignal): Promise<void> {
  const { world, context, changed } = supervision;
  await changed.until(() => context.record.isRestarting === true, signal);
  // Otherwise the next agent could take this end for a failure, or for finished work.
  await insist(world, "record the restart", signal, () =>
    context.allocation.node.store.written({ sync: false }),
  );
  if (context.task.Services.length > 0) await context.allocation.services?.settled(signal);
  await kill(supervision, signal);
}

function kill({ world, context, run }: Supervision, signal: AbortSignal): Promise<void> {
  const killSignal = context.task.KillSignal.toUpperCase() || undefined;
  const how = { killSignal, timeout: killTimeoutOf(context) };
  return insist(world, "stop the task", signal, () => run.stop(how, signal));
}

function killTimeoutOf({ task, allocation }: TaskContext): Duration {
  return nanos(Math.min(task.KillTimeout, allocation.node.maxKillTimeout));
}

async function keepToSharedCores(
  { world, context, run, cores }: Supervision,
  signal: AbortSignal,
): Promise<void> {
  const { sharedCores } = context.allocation.node;
  for (let known = cores; ;) {
    await sharedCores.changedFrom(known, signal);
    await insist(world, "move the task to other cores", signal, async () => {
      known = sharedCores.current;
      await run.moveTo?.(known);
    });
  }
}
