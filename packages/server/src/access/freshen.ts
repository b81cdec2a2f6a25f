import { operations, type Request } from "@drover/api";
import { DroverError, withDeadline } from "@drover/base";
import type { NodeRoute } from "../sessions/node-route.js";

const PATIENCE_MS = 1000;

/**
 * Brings the tokens up to date if a leader answers soon. It is for operations that must work without one too:
 * they are how an outage is looked into and mended.
 */
export async function freshen(
  { guard, route, raft, clock }: NodeRoute,
  { name }: Request,
  signal: AbortSignal,
): Promise<void> {
  if (!guard.isOn || !route.leader || operations[name].permission === "anyone") return;
  const reason = (): Error => new DroverError("unavailable", "No cluster leader.");
  await withDeadline({ clock, signal, timeoutMs: PATIENCE_MS, reason }, (inTime) =>
    raft.readBarrier(inTime),
  ).catch(() => signal.throwIfAborted());
}
