import { operations, type Request } from "@drover/api";
import { DroverError, withDeadline } from "@drover/base";
import type { NodeRoute } from "../sessions/node-route.js";
import { bearerOf } from "./bearers.js";

const PATIENCE_MS = 1000;

/**
 * Brings the tokens up to date if a leader answers soon. It is for operations that must work without one too:
 * they are how an outage is looked into and mended.
 */
export async function freshen(context: NodeRoute, request: Request, signal: AbortSignal): Promise<void> {
  const { guard, state } = context;
  if (!guard.isOn || operations[request.name].permission === "anyone") return;
  if ((await catchesUp(context, signal)) || bearerOf(state.tables, request.credentials?.Token ?? "")) return;
  // One that has just started has yet to replay its log. A refusal would be taken as final.
  throw new DroverError("unavailable", "No cluster leader.", {
    hint: "This server does not know the token, and cannot tell whether it is behind.",
  });
}

async function catchesUp({ route, raft, clock }: NodeRoute, signal: AbortSignal): Promise<boolean> {
  if (!route.leader) return false;
  const reason = (): Error => new DroverError("unavailable", "No cluster leader.");
  try {
    await withDeadline({ clock, signal, timeoutMs: PATIENCE_MS, reason }, (inTime) =>
      raft.readBarrier(inTime),
    );
    return true;
  } catch {
    signal.throwIfAborted();
    return false;
  }
}
