// A server: the replicated state, the RPC port, and the leader's duties whenever it leads.
import type { Gateway, ServerMember } from "@drover/api";
import { childOf, type Dictionary, Meter, type MetricsSource, Turns, withScope } from "@drover/base";
import { ReplicatedState, type Verdict } from "@drover/fsm";
import type { Raft } from "@drover/raft";
import { Farewell, SharedConnections } from "@drover/rpc";
import { Guard } from "./access/guard.js";
import { RestoreRoute } from "./backups/restore-route.js";
import { captureState } from "./backups/saving.js";
import { type Captured, keepSchedule } from "./backups/schedule.js";
import type { ServerContext, ServerOptions, ServerWorld } from "./context.js";
import { endpointsOf } from "./endpoints.js";
import { EventBuffer } from "./events/buffer.js";
import { ServerGateway } from "./gateway.js";
import { Keyring } from "./keyring/keyring.js";
import { LeaderRoute } from "./leader-route.js";
import { Succession } from "./leadership/succession.js";
import { steerRaft } from "./membership/autopilot.js";
import { leave } from "./membership/peers.js";
import { serverMetrics } from "./metrics/source.js";
import { ownMember, serverStats } from "./operations/status.js";
import { Federation } from "./regions/federation.js";
import { errandSender } from "./sessions/errands.js";
import { NodeCalls } from "./sessions/node-calls.js";
import type { NodeRoute } from "./sessions/node-route.js";
import { Sessions } from "./sessions/sessions.js";
import { OwnVaultToken } from "./vault/own-token.js";
import { Renderings } from "./operations/renderings.js";

export interface Server {
  readonly gateway: Gateway;
  readonly metrics: MetricsSource;
  hasLeader(): boolean;
  member(): ServerMember;
  stats(): Promise<Dictionary<Dictionary<string>>>;
  /** Greets the servers at these serf addresses, unless it has been removed from its cluster. */
  meet(addresses: readonly string[], signal: AbortSignal): Promise<void>;
  /** If it leads, has another server take over, so that stopping it costs no election. */
  handOver(): Promise<void>;
  /** Gives up its membership, unless the cluster could not do without it. */
  leave(): Promise<void>;
  /** Resolves after `stop`, and rejects with a fault that the server cannot outlive. */
  readonly ended: Promise<void>;
  stop(): Promise<void>;
}

export async function startServer(
  world: ServerWorld,
  options: ServerOptions,
  startRaft: (state: ReplicatedState) => Promise<Raft<Verdict>>,
): Promise<Server> {
  const state = new ReplicatedState(options.self.featureLevel);
  const raft = await startRaft(state);
  const log = world.log.child({ module: "server" });
  const vaultToken =
    world.vault && options.vault?.token
      ? new OwnVaultToken({ ...world, log }, world.vault, options.vault)
      : undefined;
  const context: ServerContext = {
    ...world,
    log,
    vaultToken,
    options,
    state,
    raft,
    keyring: new Keyring(raft, world.random, world.rsa),
    guard: new Guard(state, world.clock, options),
    renderings: new Renderings(),
    federation: new Federation({ ...world, log, raft, options }),
    meter: new Meter(),
    sendErrand: errandSender(() => parts),
  };
  const route = new LeaderRoute(context);
  const parts: NodeRoute = {
    ...context,
    route,
    sessions: new Sessions(context, route),
    calls: new NodeCalls(context),
    peers: new SharedConnections(world.network),
  };
  const { controller: running } = childOf(new AbortController().signal);
  const succession = new Succession(context, route, running.signal);
  const restores = new RestoreRoute(context, route, succession);
  const events =
    options.eventBufferSize === undefined ? undefined : new EventBuffer(state, options.eventBufferSize);
  const serving = { ...parts, occupancy: () => succession.occupancy, inquiries: new Turns() };
  const gateway = new ServerGateway(serving, restores, events);
  const farewell = new Farewell(world.clock);
  const listener = await world.network
    .listen(options.bindAddress, endpointsOf(parts, gateway, succession, restores, farewell))
    .catch(async (error: unknown) => {
      await raft.stop();
      throw error;
    });

  const ended = withScope(running.signal, (scope) => {
    state.follow(parts.sessions, scope.signal);
    state.follow(gateway, scope.signal);
    if (events) state.follow(events, scope.signal);
    steerRaft(context, scope.signal);
    scope.spawn("succession", () => succession.run(scope, listener.address));
    if (options.snapshotSchedule) {
      const capture = (signal: AbortSignal): Promise<Captured> => captureState(parts, false, signal);
      const scheduled = { ...context, ...options.snapshotSchedule, serverId: raft.status.selfId, capture };
      scope.spawn("snapshots", (signal) => keepSchedule(scheduled, signal));
    }
    const { regions } = options;
    if (regions) scope.spawn("regions", (signal) => context.federation.run(regions, signal));
    if (vaultToken) scope.spawn("vault", (signal) => vaultToken.run(signal));
    scope.spawn("raft", () => raft.ended);
    const close = (): void => {
      listener.close();
      void raft.stop();
    };
    scope.signal.addEventListener("abort", close, { once: true });
  });

  return {
    gateway,
    ended,
    metrics: serverMetrics(parts, succession, running.signal),
    hasLeader: () => route.leader !== undefined,
    member: () => ownMember(context),
    stats: () => serverStats(context),
    async meet(addresses, signal) {
      if (raft.status.hasLeft) return;
      for (const { address, failure } of await raft.join(addresses, signal))
        if (failure) context.log.debug({ address, failure }, "could not meet a server");
    },
    handOver: () => raft.transferLeadership(running.signal).catch(() => {}),
    leave: () => leave(context, running.signal),
    async stop() {
      listener.shut?.();
      await farewell.bid(running.signal).catch(() => {});
      running.abort();
      // A failure is for whoever watches `ended`.
      return ended.catch(() => {});
    },
  };
}
