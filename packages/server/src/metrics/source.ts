import type { MetricsSource } from "@drover/base";
import type { ServerContext } from "../context.js";
import type { LeaderRoute } from "../leader-route.js";
import type { Succession } from "../leadership/succession.js";
import { dutyGauges } from "./duties.js";
import { RaftMetrics } from "./raft.js";

/** Needs no leader: a server without one is when its figures are most wanted. */
export function serverMetrics(
  context: ServerContext & { readonly route: LeaderRoute },
  succession: Succession,
  signal: AbortSignal,
): MetricsSource {
  const { state, route, meter, vaultToken } = context;
  const raft = new RaftMetrics(context);
  raft.countElections(signal);
  return {
    gauges: async () => [
      ...(await raft.gauges()),
      ...dutyGauges(state.tables, route.leader?.isHere ? succession.leadership : undefined),
      ...(vaultToken?.gauges() ?? []),
    ],
    async takeMeasurements() {
      await raft.sample();
      return meter.take();
    },
  };
}
