import { type Introspection, permissionDenied } from "@drover/api";
import { type Clock, type LogControl, Turns } from "@drover/base";
import type { AgentConfig } from "../config/index.js";
import { hostReport } from "./host.js";
import { monitor } from "./monitor.js";

export function introspectionOf(clock: Clock, logging: LogControl, config: AgentConfig): Introspection {
  // V8 has one recorder of each kind.
  const recorders = new Turns();
  const requireLeave = (): void => {
    if (!config.ACL.Enabled && !config.EnableDebug)
      throw permissionDenied("Without ACLs, this needs enable_debug = true on that agent.");
  };
  return {
    "agent.monitor": (params, signal) => monitor(logging, params, signal),
    async *"agent.host"() {
      requireLeave();
      yield Buffer.from(JSON.stringify(await hostReport(config)));
    },
    async *"agent.profile"(params, signal) {
      requireLeave();
      const { takeProfile } = await import("./profiles.js");
      const profile = await recorders.take(params.profile, signal, () => takeProfile(clock, params, signal));
      const bytes = Buffer.from(JSON.stringify(profile));
      // A message between agents has a limit.
      for (let from = 0; from < bytes.length; from += 1 << 16) yield bytes.subarray(from, from + (1 << 16));
    },
  };
}
