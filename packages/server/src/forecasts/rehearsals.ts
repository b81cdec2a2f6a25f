// Rehearsals on a server that is serving: one at a time, of bounded size, and never holding up its other work.
import { REHEARSAL_MS } from "@drover/api";
import { DroverError, formatDuration, millis, politely, unixNanos, withDeadline } from "@drover/base";
import { Rehearsal } from "@drover/scheduler";
import { catchUp } from "../operations/reads.js";
import type { ServingContext } from "../operations/serving.js";
import { schedulerConfigOf } from "../scheduler-config/in-force.js";

/** A copy shares the rows, but has indexes of its own. */
const MOST_ALLOCATIONS = 250_000;

/** `hint` says what to do if the cluster is too large. */
export async function rehearse<T>(
  context: ServingContext,
  play: (rehearsal: Rehearsal) => Generator<void, T>,
  hint: string,
  signal: AbortSignal,
): Promise<T> {
  const { state, clock, route, inquiries } = context;
  await catchUp(context, route, signal);
  const { size } = state.tables.allocations;
  if (size > MOST_ALLOCATIONS)
    throw new DroverError(
      "too-large",
      `A server copies at most ${MOST_ALLOCATIONS} allocations, and there are ${size}.`,
      { hint },
    );
  const reason = (): Error =>
    new DroverError("too-large", `It was not played out within ${formatDuration(millis(REHEARSAL_MS))}.`, {
      hint,
    });
  return withDeadline({ clock, signal, timeoutMs: REHEARSAL_MS, reason }, (inTime) =>
    inquiries.take("rehearsal", inTime, async () => {
      const sandbox = await politely(clock, state.sandbox(), inTime);
      sandbox.now = unixNanos(Math.max(sandbox.now, clock.now()));
      return politely(clock, play(new Rehearsal(sandbox, schedulerConfigOf(context))), inTime);
    }),
  );
}
