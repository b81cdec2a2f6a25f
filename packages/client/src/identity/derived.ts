import { DroverError } from "@drover/base";
import type { TokenIssuer } from "@drover/model";
import type { TokenGrant } from "@drover/rpc";
import type { TaskContext } from "../allocations/context.js";

/** Has the leader make a task a token. It waits for a leader, and throws "unavailable" if another try may succeed. */
export async function derivedToken(
  { allocation, task }: TaskContext,
  Issuer: TokenIssuer,
  signal: AbortSignal,
): Promise<TokenGrant> {
  const reply = await allocation.node.derive(
    { AllocationID: allocation.assignment.ID, Task: task.Name, Issuer },
    signal,
  );
  if ("Grant" in reply) return reply.Grant;
  throw "Delay" in reply
    ? new DroverError("unavailable", reply.Delay)
    : new DroverError("forbidden", reply.Refusal);
}
