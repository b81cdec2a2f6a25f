// Which identities a task is given, and what they add to its environment.
import type { Dictionary } from "@drover/base";
import { type Identity, isExposed, signableIdentities, tokenVariableOf } from "@drover/model";
import type { TaskContext } from "../allocations/context.js";
import { socketAddress } from "../task-api/sockets.js";
import type { TokenRef } from "./tokens.js";

/** `secrets` is the folder as the task sees it. As in Nomad, the socket is named only beside a token. */
export function identityVariables(context: TaskContext, secrets: string): Dictionary<string> {
  const tokens = exposedIdentities(context).flatMap((identity) => {
    const jwt = identity.Env && context.allocation.tokens.peek(refTo(context, identity));
    return jwt ? [[tokenVariableOf(identity), jwt] as const] : [];
  });
  return tokens.length === 0
    ? {}
    : { ...Object.fromEntries(tokens), NOMAD_UNIX_ADDR: socketAddress(secrets) };
}

export function exposedIdentities(context: TaskContext): Identity[] {
  const exposed = signableIdentities(context.task).filter(isExposed);
  return exposed.length > 0 && context.driver.capabilities.remoteTasks ? [] : exposed;
}

export function refTo({ task }: TaskContext, { Name }: Identity): TokenRef {
  return { task: task.Name, name: Name };
}
