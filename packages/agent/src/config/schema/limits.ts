import { millis } from "@drover/base";
import { about, block, duration, int } from "@drover/model";

/** For each, 0 is no limit. */
export const Limits = block("limits", {
  HTTPMaxConnsPerClient: int({ min: 0 }).default(100),
  RPCMaxConnsPerClient: int({ min: 0 }).default(100),
  HTTPSHandshakeTimeout: duration().default("5s"),
  RPCHandshakeTimeout: duration().default("5s"),
}).check(function* (limits) {
  // The floor catches a forgotten unit: a bare 5 would be nanoseconds.
  for (const key of ["HTTPSHandshakeTimeout", "RPCHandshakeTimeout"] as const)
    if (limits[key] > 0 && limits[key] < millis(1))
      yield about(key, 'It must be 0, or a duration of at least 1ms, as in "5s".');
});
