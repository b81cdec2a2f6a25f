import { abortable, waitAtMost } from "@drover/base";
import type { Tables } from "@drover/fsm";
import type { Term } from "../leadership/commit.js";

/** Resolves once `holds`, or when the time is up. */
export function awaitState(
  { state, clock, signal }: Pick<Term, "state" | "clock" | "signal">,
  timeoutMs: number,
  holds: (tables: Tables) => boolean,
): Promise<void> {
  return waitAtMost({ clock, signal, timeoutMs }, async (inTime) => {
    for (;;) {
      const observed = state.observe(holds);
      if (observed.value) return;
      await abortable<void>(inTime, (resolve) => observed.watch(resolve));
    }
  });
}
