import { DroverError } from "@drover/base";
import type { AllocationContext } from "../allocations/context.js";
import { hasBegun } from "../allocations/lifecycle.js";
import type { Hook } from "../hooks.js";
import { offersOf } from "./offers.js";

/** An allocation whose group could not be found by others does not start. One that runs already is left to. */
export const groupServices: Hook<AllocationContext> = {
  name: "group services",
  async setUp(allocation) {
    if (allocation.tasks.some(hasBegun)) return;
    for (const offer of offersOf(allocation, undefined))
      if ("problem" in offer) throw new DroverError("invalid", offer.problem);
  },
};
