// Clears away what is on the machine for no allocation, as after a crash or a teardown that failed.
import { type Scope, sleep } from "@drover/base";
import { insist } from "../tasks/insist.js";
import type { Allocations } from "./allocations.js";
import type { NodeContext } from "./context.js";

const NETWORK_CHECK_MS = 5 * 60_000;

export function clearStrays(scope: Scope, { world, host }: NodeContext, allocations: Allocations): void {
  for (const driver of host.drivers)
    if (driver.tend)
      scope.spawn(driver.name, (signal) =>
        insist(world, `tend ${driver.name}`, signal, async () =>
          driver.tend?.((runId) => allocations.hasRun(runId), signal),
        ),
      );

  const { networks } = host;
  if (!networks) return;
  scope.spawn("networks", async (signal) => {
    for (;;) {
      for (const id of networks.allocationIds())
        if (!allocations.has(id) || allocations.find(id).ended.isSet)
          await networks
            .detach(id)
            .catch((err: unknown) => world.log.warn({ err, allocation: id }, "cannot remove a network"));
      await sleep(world.clock, NETWORK_CHECK_MS, signal);
    }
  });
}
