// All that exists only while this server leads. It is rebuilt from the tables for each term.
import { formatAddress, parseAddress, type Scope } from "@drover/base";
import { sharedCaller, submitPlan } from "@drover/rpc";
import { NodeIndex, Occupancy } from "@drover/scheduler";
import type { ServerContext } from "../context.js";
import { Revoker } from "../derived-tokens/revoker.js";
import { Housekeeper } from "../housekeeping/housekeeper.js";
import { tendKeyring } from "../keyring/upkeep.js";
import type { Leader } from "../leader-route.js";
import { runWrite } from "../operations/writes.js";
import { Rebalancer } from "../rebalance/rebalancer.js";
import { replicate } from "../regions/replicator.js";
import { schedulerConfigOf } from "../scheduler-config/in-force.js";
import { ClaimKeeper } from "../storage/claim-keeper.js";
import { HostVolumeKeeper } from "../storage/host-volume-keeper.js";
import { LevelKeeper } from "../upgrades/level-keeper.js";
import { Locks } from "../variables/locks.js";
import { Broker } from "./broker.js";
import { committer, type Term } from "./commit.js";
import { DeploymentWatcher } from "./deployment-watcher.js";
import { Drainer } from "./drainer.js";
import { Gatekeeper } from "./gatekeeper.js";
import { Heartbeats } from "./heartbeats.js";
import { attend } from "./node-desk.js";
import { PeriodicLauncher } from "./periodic-launcher.js";
import { NodeWatcher } from "./node-watcher.js";
import { OrphanKeeper } from "./orphan-keeper.js";
import { PlanApplier } from "./plan-applier.js";
import { ReportRecorder } from "./report-recorder.js";
import { runSchedulers, stepsIn } from "./scheduling.js";
import type { Standby } from "./standby.js";

export interface Leadership extends Leader {
  readonly applier: PlanApplier;
  readonly broker: Broker;
  readonly heartbeats: Heartbeats;
}

/** Starts the duties in `scope`, which must end with the term. `ownAddress` is where this server listens. */
export function lead(
  context: ServerContext,
  { occupancy }: Standby,
  raftTerm: number,
  ownAddress: string,
  scope: Scope,
): Leadership {
  const { state, clock, network } = context;
  const { signal } = scope;
  const term: Term = { ...context, signal, commit: committer(context, raftTerm, signal) };
  const nodes = new NodeIndex(state.tables, occupancy);
  const broker = new Broker(context, state.tables, () => schedulerConfigOf(context).PauseEvalBroker);
  const applier = new PlanApplier(term, broker, new Occupancy(state.tables, occupancy));
  const deployments = new DeploymentWatcher(term);
  const drainer = new Drainer(term);
  const gatekeeper = new Gatekeeper(term);
  const rebalancer = new Rebalancer(term, nodes);
  const launcher = new PeriodicLauncher(term);
  const nodeWatcher = new NodeWatcher(term, broker);
  const orphans = new OrphanKeeper(term);
  const heartbeats = new Heartbeats(term, scope);
  const recorder = new ReportRecorder(term);
  const locks = new Locks(term, scope);
  const revokers = [new Revoker(term, "vault"), new Revoker(term, "consul")];
  for (const follower of [
    nodes,
    applier,
    broker,
    deployments,
    drainer,
    rebalancer,
    gatekeeper,
    nodeWatcher,
    launcher,
    orphans,
    locks,
    ...revokers,
    new ClaimKeeper(term, scope),
    new HostVolumeKeeper(term, scope),
  ])
    state.follow(follower, signal);

  const housekeeper = new Housekeeper(term);
  const levels = new LevelKeeper(term);
  const writing = { ...term, nodes, locks, housekeeper, levels };
  const connection = network.connect(dialable(ownAddress));
  const submit = sharedCaller({
    connection,
    method: submitPlan,
    clock,
    signal,
    sizeOf: ({ Plan }) => 200 * stepsIn(Plan),
  });
  replicate(term, scope);
  scope.spawn("keyring", () => tendKeyring(term));
  scope.spawn("feature level", () => levels.run());
  scope.spawn("deployments", () => deployments.run(signal));
  scope.spawn("drains", () => drainer.run(signal));
  scope.spawn("rebalances", () => rebalancer.run(signal));
  scope.spawn("waiting jobs", () => gatekeeper.run(signal));
  scope.spawn("periodic jobs", () => launcher.run(signal));
  scope.spawn("system jobs", () => nodeWatcher.run(signal));
  scope.spawn("orphans", () => orphans.run(signal));
  for (const revoker of revokers) scope.spawn("revocations", () => revoker.run(signal));
  scope.spawn("garbage", () => housekeeper.run());
  scope.spawn("schedulers", () =>
    runSchedulers({ ...term, broker, nodes, applier, submit }, scope).finally(() => {
      broker.close();
      connection.close();
    }),
  );
  return {
    signal,
    applier,
    broker,
    heartbeats,
    write: (operation, wanted) => runWrite(writing, operation, wanted),
    isHere: true,
    relay: (message, wanted) => attend(term, heartbeats, recorder, message, wanted),
  };
}

function dialable(bound: string): string {
  const { host, port } = parseAddress(bound, 0);
  return formatAddress({ host: host === "0.0.0.0" ? "127.0.0.1" : host === "::" ? "::1" : host, port });
}
