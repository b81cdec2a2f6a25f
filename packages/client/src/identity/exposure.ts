// Gives a task the tokens that its `identity` blocks ask for, and keeps them current while it runs.
import { hasCode, waitAtMost } from "@drover/base";
import { type Identity, tokenFileOf } from "@drover/model";
import type { TaskContext } from "../allocations/context.js";
import { destinationOf } from "../files/destination.js";
import type { Hook } from "../hooks.js";
import { event, said } from "../tasks/events.js";
import { insist } from "../tasks/insist.js";
import { userOf } from "../tasks/run-spec.js";
import type { Supervision } from "../tasks/supervision.js";
import { exposedIdentities, refTo } from "./variables.js";

/** How long a task that has a token waits for a newer one before it starts. */
const PATIENCE_MS = 1000;

export const identities: Hook<TaskContext> = {
  name: "identity",
  async setUp(context, signal) {
    const exposed = exposedIdentities(context);
    await Promise.all(exposed.map((identity) => refresh(context, identity, signal)));
    for (const identity of exposed) await writeToken(context, identity, signal);
  },
};

/** A run starts with a whole life ahead of its token, and with one of a key that has not been removed. */
async function refresh(context: TaskContext, identity: Identity, signal: AbortSignal): Promise<void> {
  const { tokens, node } = context.allocation;
  const ref = refTo(context, identity);
  if (tokens.peek(ref) === undefined) {
    await tokens.renew(ref, signal);
    return;
  }
  const limit = { clock: node.world.clock, signal, timeoutMs: PATIENCE_MS };
  await waitAtMost(limit, (inTime) => tokens.renew(ref, inTime));
}

/** For as long as the run lasts. */
export async function keepRenewed(
  supervision: Supervision,
  identity: Identity,
  signal: AbortSignal,
): Promise<void> {
  const { world, context } = supervision;
  const { tokens } = context.allocation;
  const ref = refTo(context, identity);
  try {
    for (let known = tokens.peek(ref); ;) {
      known = await tokens.next(ref, known, signal);
      await insist(world, "write the task's token", signal, () => writeToken(context, identity, signal));
      await announce(supervision, identity);
    }
  } catch (err) {
    if (!hasCode(err, "invalid")) throw err;
    world.log.warn({ err, identity: identity.Name }, "the task's token will not be renewed");
  }
}

async function announce({ world, context, run, stopping }: Supervision, identity: Identity): Promise<void> {
  const { Name, ChangeMode, ChangeSignal } = identity;
  if (ChangeMode === "restart") {
    // A restart would cut short a shutdown's delay.
    if (stopping.isSet || context.allocation.stopping.isSet || context.record.isRestarting) return;
    context.restart(said("Restart Signaled", "restart_reason", `Identity[${Name}]: new token acquired`));
  } else if (ChangeMode === "signal") {
    const signal = ChangeSignal.toUpperCase();
    context.note(event("Signaling", `Identity[${Name}]: new Identity token acquired`, { signal }));
    await run.signal(signal).catch((err: unknown) => world.log.warn({ err }, "cannot signal the task"));
  }
}

async function writeToken(context: TaskContext, identity: Identity, signal: AbortSignal): Promise<void> {
  const jwt = context.allocation.tokens.peek(refTo(context, identity));
  if (identity.File && jwt !== undefined) await writeSecret(context, tokenFileOf(identity), jwt, signal);
}

/** For the task's user alone. The path is from the task's folder. */
export async function writeSecret(
  context: TaskContext,
  path: string,
  secret: string,
  signal: AbortSignal,
): Promise<void> {
  const { allocation, task, driver } = context;
  const { fileIsolation } = driver.capabilities;
  const { steps } = destinationOf(path, allocation.folder.pathsOf(task.Name), fileIsolation);
  const user = userOf(context);
  // An image has its own idea of whom a name means.
  const reader = fileIsolation === "image" && !/^\d+(:|$)/.test(user) ? "" : user;
  await allocation.folder.putSecret(steps, Buffer.from(secret), reader, signal);
}
