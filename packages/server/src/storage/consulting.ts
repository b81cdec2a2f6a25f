// Asks a plugin's controller on behalf of a user, who waits for the answer.
import { STORAGE_CONSULTATION_MS } from "@drover/api";
import { Backoff, DroverError, hasCode, withDeadline } from "@drover/base";
import type { CsiControllerInfo } from "@drover/model";
import type { ControllerCalls, Errands } from "@drover/rpc";
import type { ServerContext } from "../context.js";
import { ShortOfTime, type WriteContext } from "../operations/writing.js";
import { controllerOf } from "./controllers.js";

/** For failures that may pass. It covers a node that must find another server. */
const RETRY_FOR_MS = 30_000;
const REPEATABLE = "The plugin may yet finish. It is safe to ask again.";

const NEEDS: Partial<Record<keyof ControllerCalls, keyof CsiControllerInfo>> = {
  create: "SupportsCreateDelete",
  delete: "SupportsCreateDelete",
  list: "SupportsListVolumes",
  snapshot: "SupportsCreateDeleteSnapshot",
  deleteSnapshot: "SupportsCreateDeleteSnapshot",
  listSnapshots: "SupportsListSnapshots",
};

/** No error of its is "unavailable" or "outcome-unknown", which would be taken for a lack of a leader. */
export type Consult = <M extends keyof ControllerCalls>(
  Name: M,
  Request: Errands[M][0],
) => Promise<Errands[M][1]>;

/** All that `work` asks shares one deadline. */
export function consulting<T>(
  context: ServerContext,
  signal: AbortSignal,
  work: (consult: Consult, inTime: AbortSignal) => Promise<T>,
): Promise<T> {
  const { clock, state, sendErrand } = context;
  const reason = (): Error =>
    new DroverError("internal", `The CSI plugin gave no answer within ${STORAGE_CONSULTATION_MS / 1000}s.`, {
      hint: REPEATABLE,
    });
  return withDeadline({ clock, signal, timeoutMs: STORAGE_CONSULTATION_MS, reason }, (inTime) =>
    work(async (Name, Request) => {
      const backoff = new Backoff(context, { firstMs: 500, maxMs: 4000 });
      for (let giveUpMs = Infinity; ;) {
        const controller = controllerOf(state.tables, Request.PluginID);
        const capability = NEEDS[Name];
        if (capability) controller.require(capability);
        try {
          return await sendErrand(controller.nodeId, { Name, Request }, inTime);
        } catch (error) {
          if (!hasCode(error, "unavailable")) throw error;
          giveUpMs = Math.min(giveUpMs, clock.monotonicMs() + RETRY_FOR_MS);
          if (clock.monotonicMs() >= giveUpMs)
            throw new DroverError("internal", error.message, { hint: REPEATABLE });
        }
        await backoff.wait(inTime);
      }
    }, inTime),
  );
}

export function consultingFor<T>(
  context: WriteContext,
  work: (consult: Consult, inTime: AbortSignal) => Promise<T>,
): Promise<T> {
  if (!context.isPatient) throw new ShortOfTime();
  return consulting(context, context.signal, work);
}
