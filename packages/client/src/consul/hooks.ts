// Logs an allocation in to Consul before its tasks start, and gives those with an identity for it their tokens.
import { Backoff, DroverError, hasCode, isAbort, messageOf, quote } from "@drover/base";
import { consulIdentityOf, type Service } from "@drover/model";
import type { AllocationContext, TaskContext } from "../allocations/context.js";
import { hasBegun } from "../allocations/lifecycle.js";
import type { Hook } from "../hooks.js";
import { writeSecret } from "../identity/exposure.js";
import type { ConsulHolder } from "../store/records.js";
import { groupInterpolator } from "../tasks/environment.js";
import { insist } from "../tasks/insist.js";
import { circumstancesOf, taskInterpolator } from "../tasks/run-spec.js";
import type { Supervision } from "../tasks/supervision.js";

const TOKEN_FILE = "secrets/consul_token";
/** Enough to outlast an election among Consul's servers. */
const LOGIN_TRIES = 4;

/** One that runs already has its tokens in the store, and must not fail because Consul is away. */
export const consulLogins: Hook<AllocationContext> = {
  name: "consul",
  async setUp(allocation, signal) {
    if (!allocation.node.consul || allocation.job.ServesConsulNatively || allocation.tasks.some(hasBegun))
      return;
    for (const holder of holdersIn(allocation)) await logIn(allocation, holder, signal);
  },
  tearDown: (allocation) => allocation.consul.leave(),
};

export const consulToken: Hook<TaskContext> = { name: "consul token", setUp: writeToken };

/** For as long as the run lasts. It begins by writing, since the last agent may have died before it could. */
export async function keepTokenFile({ world, context }: Supervision, signal: AbortSignal): Promise<void> {
  const { consul } = context.allocation;
  for (;;) {
    const known = consul.tokenOfTask(context.task.Name);
    await insist(world, "write the task's Consul token", signal, () => writeToken(context, signal));
    await consul.changedFrom(context.task.Name, known, signal);
  }
}

async function writeToken(context: TaskContext, signal: AbortSignal): Promise<void> {
  const token = context.allocation.consul.tokenOfTask(context.task.Name);
  if (token) await writeSecret(context, TOKEN_FILE, token, signal);
}

function* holdersIn(allocation: AllocationContext): Iterable<ConsulHolder> {
  yield* holdersAmong(allocation.group.Services, "", () => groupInterpolator(circumstancesOf(allocation)));
  for (const context of allocation.tasks) {
    const { task } = context;
    const identity = consulIdentityOf(task);
    if (identity) yield { task: task.Name, name: identity.Name, service: "" };
    yield* holdersAmong(task.Services, task.Name, () => taskInterpolator(context));
  }
}

/** A service whose name waits for a template's variable logs in when it is registered. */
function* holdersAmong(
  services: readonly Service[],
  task: string,
  interpolator: () => (text: string) => string,
): Iterable<ConsulHolder> {
  for (const { Name, Provider, Identity } of services) {
    if (!Identity || Provider !== "consul") continue;
    const service = interpolator()(Name);
    if (service !== "" && !service.includes("${")) yield { task, name: Identity.Name, service };
  }
}

async function logIn(
  { node, assignment }: AllocationContext,
  holder: ConsulHolder,
  signal: AbortSignal,
): Promise<void> {
  const backoff = new Backoff(node.world, { firstMs: 1000, maxMs: 4000 });
  for (let tries = 1; ; tries++)
    try {
      return await node.consul?.logins.obtain(assignment.ID, holder, signal);
    } catch (cause) {
      if (isAbort(cause, signal)) throw cause;
      const who = holder.service ? `service ${quote(holder.service)}` : `task ${quote(holder.task)}`;
      if (tries === LOGIN_TRIES || !hasCode(cause, "unavailable"))
        throw new DroverError("invalid", `failed to derive Consul token for ${who}: ${messageOf(cause)}`, {
          cause,
        });
      await backoff.wait(signal);
    }
}
