// The work in the leader's hands. A follower has none, and says so with zeros, as Nomad's do.
import { type Gauge, gauge } from "@drover/base";
import type { Tables } from "@drover/fsm";
import { JOB_TYPES } from "@drover/model";
import type { Leadership } from "../leadership/leadership.js";
import { jobGauges, shortfallGauges } from "./jobs.js";

export function* dutyGauges(tables: Tables, leadership: Leadership | undefined): Iterable<Gauge> {
  const {
    ready = [],
    leased = [],
    behind = 0,
    delayed = 0,
    blocked = [],
  } = leadership?.broker.census() ?? {};
  for (const [stage, evaluations] of Object.entries({ ready, unacked: leased })) {
    yield gauge(`nomad.nomad.broker.total_${stage}`, evaluations.length);
    for (const type of leadership ? JOB_TYPES : [])
      yield gauge(
        `nomad.nomad.broker.${type}.${stage}`,
        evaluations.filter(({ Type }) => Type === type).length,
      );
  }
  yield gauge("nomad.nomad.broker.total_pending", behind);
  yield gauge("nomad.nomad.broker.total_waiting", delayed);
  yield gauge("nomad.nomad.blocked_evals.total_blocked", blocked.length);
  // Dashboards add these to it. drover has neither quotas nor classes of node to escape from.
  for (const kind of ["escaped", "quota_limit"]) yield gauge(`nomad.nomad.blocked_evals.total_${kind}`, 0);
  yield gauge("nomad.nomad.plan.queue_depth", leadership?.applier.inFlight ?? 0);
  yield gauge("nomad.nomad.heartbeat.active", leadership?.heartbeats.size ?? 0);
  yield* shortfallGauges(tables, blocked);
  if (leadership) yield* jobGauges(tables);
}
