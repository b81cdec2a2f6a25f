import type { Introspection } from "@drover/api";
import type { Clock, LogControl } from "@drover/base";
import type { AgentConfig } from "../config/index.js";
import { hostReport } from "./host.js";
import { monitor } from "./monitor.js";

export function introspectionOf(clock: Clock, logging: LogControl, config: AgentConfig): Introspection {
  return {
    "agent.monitor": (params, signal) => monitor(logging, params, signal),
    async *"agent.host"() {
      yield Buffer.from(JSON.stringify(await hostReport(config)));
    },
    async *"agent.profile"(params, signal) {
      const { takeProfile } = await import("./profiles.js");
      const bytes = Buffer.from(JSON.stringify(await takeProfile(clock, params, signal)));
      // A message between agents has a limit.
      for (let from = 0; from < bytes.length; from += 1 << 16) yield bytes.subarray(from, from + (1 << 16));
    },
  };
}
