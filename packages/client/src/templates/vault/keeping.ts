// Asking Vault again would give a task other credentials, and restart it. So what was leased or issued is kept for
// the next agent: among the task's secrets, which are in memory and go with the allocation.
import { isDictionary } from "@drover/base";
import type { TaskContext } from "../../allocations/context.js";
import { SECRETS_FOLDER } from "../../files/layout.js";
import { digestOf } from "../digest.js";
import type { Holding } from "./holding.js";

const LARGEST_BYTES = 256 << 10;

export async function keep(context: TaskContext, key: string, holding: Holding): Promise<void> {
  const { folder, node } = context.allocation;
  await folder
    .putFile(stepsOf(context, key), Buffer.from(JSON.stringify(holding)), { mode: 0o600 })
    .catch((err: unknown) =>
      node.world.log.warn({ err }, "cannot keep a lease, so the next agent will take another"),
    );
}

/** The task can have changed the file. That misleads only its own templates, which have only its own token. */
export async function recall(context: TaskContext, key: string): Promise<Holding | undefined> {
  const { allocation, task } = context;
  try {
    const { data } = await allocation.folder.readAs(
      task.Name,
      stepsOf(context, key).join("/"),
      LARGEST_BYTES,
    );
    const holding = JSON.parse(Buffer.from(data).toString()) as Holding;
    const { fullLife, endsAt, dueAt } = holding.term;
    return isDictionary(holding.secret) && [fullLife, endsAt, dueAt].every(Number.isFinite)
      ? holding
      : undefined;
  } catch {
    return undefined;
  }
}

function stepsOf({ task }: TaskContext, key: string): string[] {
  return [task.Name, SECRETS_FOLDER, ".leases", digestOf(key)];
}
