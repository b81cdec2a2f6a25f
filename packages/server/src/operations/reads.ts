// Answers a read from this server's own state: linearizable unless it is `stale`, and blocking if asked.
import { type InputOf, type OperationName, parseParams, parseRequest, type Request } from "@drover/api";
import { abortable, type Clock, DroverError, hasCode, once, toMillis, whenAborted } from "@drover/base";
import type { Observed, Tables } from "@drover/fsm";
import { type OperationAnswer, PLAIN_ANSWER } from "@drover/rpc";
import type { ServerContext } from "../context.js";
import { rightsReads } from "../access/operations.js";
import { aclPreparations, aclReads } from "../acl/index.js";
import { identityReads } from "../identity/operations.js";
import { keyringReads } from "../keyring/operations.js";
import type { LeaderRoute } from "../leader-route.js";
import { Page } from "../lists/listing.js";
import { rebalanceReads } from "../rebalance/operations.js";
import { replicaReads } from "../regions/replicas.js";
import { serviceReads } from "../services/operations.js";
import { volumeReads } from "../storage/reads.js";
import { variablePreparations, variableReads } from "../variables/reads.js";
import { clusterReads } from "./cluster-reads.js";
import { jobReads } from "./job-reads.js";
import { namespaceReads } from "./namespaces.js";
import { nodePoolReads } from "./node-pools.js";
import type { Reader, ReadHandlers, ReadPreparations } from "./reading.js";
import { remoteTaskReads } from "./remote-tasks.js";
import { Rendered } from "./renderings.js";
import { scalingReads } from "./scaling.js";
import { schedulingReads } from "./scheduling-reads.js";
import { searchReads } from "./search.js";

const handlers: ReadHandlers = {
  ...jobReads,
  ...scalingReads,
  ...schedulingReads,
  ...clusterReads,
  ...namespaceReads,
  ...nodePoolReads,
  ...remoteTaskReads,
  ...searchReads,
  ...serviceReads,
  ...variableReads,
  ...keyringReads,
  ...aclReads,
  ...rightsReads,
  ...identityReads,
  ...volumeReads,
  ...replicaReads,
  ...rebalanceReads,
};
const preparations: ReadPreparations = { ...variablePreparations, ...aclPreparations };

export async function runRead(
  context: ServerContext,
  route: LeaderRoute,
  request: Request<OperationName<"read">>,
  signal: AbortSignal,
): Promise<OperationAnswer> {
  const { state, clock, guard } = context;
  const { name, credentials } = request;
  const params = parseParams(name, request.params);
  const { index, wait, stale } = params;
  const input = once(() => parseRequest(request, params));
  const prepare = preparations[name];
  context.meter.counter("nomad.nomad.rpc.query").add(1);
  const endMs = clock.monotonicMs() + toMillis(wait);

  for (let confirmed: AbortSignal | undefined; ;) {
    // Without a leader this server could wait for ever on news that it will never get.
    if (!stale && (!confirmed || confirmed.aborted)) confirmed = await catchUp(context, route, signal);
    if (prepare) await prepare(context);
    const admission = guard.admit(request, input);
    const { principal } = admission;
    const reader = { principal, rights: principal.rights, token: credentials?.Token ?? "", server: context };
    const observed = state.observe((tables) => attempt(name, tables, input(), reader));
    const leftMs = endMs - clock.monotonicMs();
    if (observed.index > index || leftMs <= 0) return answerOf(observed, route);
    await change([observed, admission], { clock, leftMs, confirmed }, signal);
  }
}

/** Resolves once all that was committed before the call is applied here, with that leader's signal. */
export function catchUp(
  { raft }: ServerContext,
  route: LeaderRoute,
  signal: AbortSignal,
): Promise<AbortSignal> {
  return route
    .reach(signal, (leader, inTime) => raft.readBarrier(inTime).then(() => leader.signal))
    .catch((error: unknown) => {
      // A read has no effect to be in doubt about.
      throw hasCode(error, "outcome-unknown")
        ? new DroverError("unavailable", "No cluster leader.", error)
        : error;
    });
}

/** That something is missing is an answer too, and one that can be waited on. */
function attempt<N extends OperationName<"read">>(
  name: N,
  tables: Tables,
  input: InputOf<N>,
  reader: Reader,
): unknown {
  try {
    return handlers[name](tables, input, reader);
  } catch (error) {
    if (hasCode(error, "not-found")) return error;
    throw error;
  }
}

function answerOf({ value, index: Index }: Observed<unknown>, route: LeaderRoute): OperationAnswer {
  const about = {
    ...PLAIN_ANSWER,
    Index,
    KnownLeader: route.leader !== undefined,
    LastContactMs: route.leaderlessMs,
  };
  if (value instanceof DroverError) return { ...about, NotFound: value.message };
  if (value instanceof Rendered) return { ...about, Json: value.json };
  if (value instanceof Page)
    return { ...about, Json: JSON.stringify(value.items), NextToken: value.nextToken };
  return { ...about, Json: JSON.stringify(value) };
}

/** Resolves when the answer or the right to it may have changed, the time is up, or the leader is lost. */
function change(
  grounds: readonly Pick<Observed<unknown>, "watch">[],
  { clock, leftMs, confirmed }: { clock: Clock; leftMs: number; confirmed: AbortSignal | undefined },
  signal: AbortSignal,
): Promise<void> {
  return abortable(signal, (resolve) => {
    const wake = (): void => {
      cancel();
      resolve();
    };
    const cancels = [
      ...grounds.map((one) => one.watch(wake)),
      clock.after(confirmed?.aborted ? 0 : leftMs, wake),
    ];
    if (confirmed) cancels.push(whenAborted(confirmed, wake));
    const cancel = (): void => {
      for (const one of cancels) one();
    };
    return cancel;
  });
}
