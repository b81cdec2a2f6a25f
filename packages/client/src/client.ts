// The node agent: its store, its allocations and its session, wired together.
import { nodeToken } from "@drover/acl";
import {
  type Gateway,
  type IntrospectionName,
  isOperation,
  type NodeHandlers,
  type OperationName,
  runOnNode,
} from "@drover/api";
import {
  type Dictionary,
  DroverError,
  formatDuration,
  gauge,
  type MetricsSource,
  millis,
  nanos,
  once,
  quote,
  type Scope,
  seconds,
  withScope,
} from "@drover/base";
import type { DrainSpec, Fingerprint } from "@drover/model";
import { ERRAND, type NodeCall } from "@drover/rpc";
import { RemoteGateway } from "@drover/rpc/gateway";
import type { AllocationRunner } from "./allocations/allocation-runner.js";
import { Allocations } from "./allocations/allocations.js";
import type { NodeContext } from "./allocations/context.js";
import { CutOff } from "./allocations/cut-off.js";
import { execHandlers } from "./allocations/exec.js";
import { DEFAULT_LIMITS } from "./allocations/garbage.js";
import { taskHandlers } from "./allocations/handlers.js";
import { SharedCores } from "./allocations/shared-cores.js";
import { snapshotHandlers } from "./allocations/sticky-disk.js";
import { clearStrays } from "./allocations/strays.js";
import { usageHandlers } from "./allocations/usage.js";
import { NodeConsul } from "./consul/node-consul.js";
import { DynamicMeta } from "./dynamic-meta.js";
import { fileHandlers } from "./files/handlers.js";
import { Equipment } from "./fingerprint/equipment.js";
import { together } from "./fingerprint/host.js";
import { describeNode } from "./fingerprint/node.js";
import type { Host } from "./host/host.js";
import { Latch } from "./latch.js";
import { allocationGauges, nodeLabels } from "./metrics/node.js";
import { hostGauges, taskGauges } from "./metrics/usage-gauges.js";
import type { ClientOptions } from "./options.js";
import { Reaper } from "./remote/reaper.js";
import { SelfDrain } from "./self-drain.js";
import { checkHandlers } from "./services/handlers.js";
import type { Member } from "./session/conversation.js";
import { type ClientWorld, Session } from "./session/session.js";
import { NodeStorage } from "./storage/node-storage.js";
import { ClientStore } from "./store/client-store.js";
import { NodeVault } from "./vault/node-vault.js";

/** How long an agent that has just started counts as connected. */
const FIRST_CONTACT_MS = 10_000;
const DEFAULT_MAX_KILL_TIMEOUT = seconds(30);

export interface Client {
  readonly nodeId: string;
  /** They throw "not-found" for an allocation that is not on this node. */
  readonly handlers: NodeHandlers<Exclude<OperationName<"node">, IntrospectionName>>;
  readonly metrics: MetricsSource;
  /** To whichever server answers. */
  readonly gateway: Gateway;
  hasAllocation(id: string): boolean;
  /** What a request about an allocation is judged by. `drivers` is by task. */
  outlineOf(id: string): { readonly namespace: string; readonly drivers: ReadonlyMap<string, string> };
  /** Whether the servers last said that they have ACLs on. */
  isGuarded(): boolean;
  /** Each server's `host:port`, as the cluster last listed them, or else as configured. */
  servers(): readonly string[];
  /** More servers to try, each `host:port`. */
  hearOf(servers: readonly string[]): void;
  /** Whether it holds a lease that has not run out. */
  isConnected(): boolean;
  /** The `client` section of `agent-info`. */
  stats(): Dictionary<string>;
  /** Resolves after `stop`. Rejects if the client fails by itself, which leaves its tasks running. */
  readonly ended: Promise<void>;
  /** Has the node drained, and waits for that as long as it may take. It gives up if no server answers. */
  drain(spec: DrainSpec): Promise<void>;
  /** Lets go of the tasks, or with `stopTasksOnExit` ends them. Safe to repeat. The host stays open. */
  stop(): Promise<void>;
}

/** Resolves once the stored allocations are in hand. It does not wait for a server. */
export async function startClient(outer: ClientWorld, host: Host, options: ClientOptions): Promise<Client> {
  const world = { ...outer, log: outer.log.child({ module: "client" }) };
  const session = new Session(world, options.servers);
  const gateway = new RemoteGateway(world, () => session.servers);
  const [{ store, found }, equipment] = await Promise.all([
    ClientStore.open(world, host.store),
    Equipment.survey(world.clock, host),
  ]);
  const { nodeId, secret } = store.identity;
  const meta = new DynamicMeta(options.meta ?? {}, store);
  const consul: NodeConsul | undefined =
    host.consul &&
    new NodeConsul({
      world,
      store,
      api: host.consul,
      isExpected: options.expectsConsul ?? false,
      tenantOf: (id) => (allocations.has(id) ? allocations.find(id).consul : undefined),
    });
  const vault = host.vault && new NodeVault(world, store, host.vault);
  const claim: NodeContext["claim"] = (request, signal) => session.claim(request, signal);
  const live = (): AllocationRunner[] => [...allocations.runners].filter(({ ended }) => !ended.isSet);
  const storage: NodeStorage = new NodeStorage({ world, host, store, claim, announce, live });
  await consul?.presence.survey(found.some(({ record }) => !record.ended));
  const describe = (): Fingerprint =>
    describeNode(
      nodeId,
      { ...options, meta: meta.view.Meta },
      {
        ...[consul?.presence.facts, vault?.facts].reduce(together, host.facts),
        devices: equipment.devices,
        networkModes: host.networks?.modes,
        dynamicVolumes: storage.hostVolumes.offered,
        csi: storage.plugins.fingerprint,
      },
      equipment.drivers,
    );
  let fingerprint = describe();
  function announce(): void {
    fingerprint = describe();
    session.helloChanged();
  }

  const leaving = new Latch();
  const node: NodeContext = {
    world,
    host,
    store,
    consul,
    vault,
    storage,
    claim,
    region: options.region || "global",
    maxKillTimeout: options.maxKillTimeout || DEFAULT_MAX_KILL_TIMEOUT,
    sharedCores: new SharedCores(host.facts.cpu?.cores ?? [], options.reserved?.cores ?? []),
    fingerprint: () => fingerprint,
    askNode: (request, signal) =>
      session.askNode({ credentials: { Token: nodeToken(nodeId, secret), Source: "" }, ...request }, signal),
    line: (signal) =>
      options.stopTasksOnExit
        ? leaving.interrupts(signal, (staying) => session.line(staying))
        : session.line(signal),
    credentialsFor: (ward) => ({ Token: nodeToken(nodeId, secret, ward), Source: "" }),
    templating: once(() => host.templating(node, options.templates ?? {})),
    sign: (request, signal) => session.sign(request, signal),
    derive: (request, signal) => session.derive(request, signal),
    report: (report) => session.report(report),
    awaitReceipt: (id, patienceMs, signal) =>
      leaving.interrupts(signal, (staying) => session.awaitReceipt(id, patienceMs, staying)),
    // An agent that ends its tasks as it leaves is its own only server, and takes all record of them with it.
    async petition(petition, signal) {
      if (!options.stopTasksOnExit) return session.petition(petition, signal);
      const ruling = await leaving.interrupts(signal, (staying) => session.petition(petition, staying));
      return ruling ?? { IsGranted: true, Task: null };
    },
  };
  const allocations: Allocations = new Allocations(node, { ...DEFAULT_LIMITS, ...options.garbage });
  const reaper = new Reaper(node);
  const find = (id: string): AllocationRunner => allocations.find(id);
  const findKept = (id: string): AllocationRunner => allocations.findKept(id);
  const handlers = {
    ...fileHandlers(world.clock, findKept),
    ...snapshotHandlers(world.clock, findKept),
    ...execHandlers(find, { isDisabled: options.disableRemoteExec ?? false }),
    ...allocations.collector.handlers(find),
    ...taskHandlers(find),
    ...checkHandlers(find),
    ...usageHandlers(node, allocations),
    ...meta.handlers(announce),
    ...options.introspection,
  };
  const selfDrain = new SelfDrain({
    world,
    announce: () => session.helloChanged(),
    longestStopMs: () => allocations.longestStopMs,
  });
  const member: Member = {
    hello: () => ({
      Fingerprint: fingerprint,
      Secret: secret,
      Seen: store.seen,
      ...(selfDrain.request && { Drain: selfDrain.request }),
    }),
    assign(assignments) {
      storage.heard(assignments);
      allocations.apply(assignments);
      if (assignments.orphans) reaper.assign(assignments.orphans);
      if (assignments.standing) selfDrain.heard(assignments.standing);
    },
    answer: (call, input, signal) =>
      call.Operation === ERRAND ? storage.answer(call.Body, signal) : answer(handlers, call, input, signal),
  };

  async function watchContact(signal: AbortSignal): Promise<void> {
    const cutOff = new CutOff(world.clock, () => allocations.runners);
    try {
      cutOff.renew(world.clock.monotonicMs() + FIRST_CONTACT_MS);
      for (;;) cutOff.renew((await session.nextContact(signal)).lapsesAtMs);
    } finally {
      cutOff.cancel();
    }
  }

  async function serve(scope: Scope): Promise<void> {
    allocations.resume(scope, found);
    equipment.watch(scope, announce);
    storage.start(scope);
    consul?.start(scope, {
      isBusy: () => live().length > 0,
      announce,
    });
    vault?.start(scope, (id) => allocations.has(id) && !find(id).ended.isSet, announce);
    clearStrays(scope, node, allocations);
    scope.spawn("orphans", (signal) => reaper.run(signal));
    scope.spawn("contact", watchContact);
    await leaving.interrupts(scope.signal, (signal) => session.run(member, signal));
    if (options.stopTasksOnExit) await allocations.stopAll(scope.signal);
    scope.close();
  }
  const ended = withScope(new AbortController().signal, serve).finally(() => {
    leaving.set();
    gateway.close();
    return store.close();
  });

  const { publishes = { host: true, tasks: true } } = options;
  const machineUse = publishes.host ? hostGauges(node) : undefined;
  const tasksUse = publishes.tasks ? taskGauges(node, () => allocations.runners) : undefined;

  const silentMs = (): number => world.clock.monotonicMs() - (session.lastContact?.atMs ?? -Infinity);
  return {
    nodeId,
    handlers,
    gateway,
    ended,
    metrics: {
      async gauges() {
        const [ofMachine = [], ofTasks = []] = await Promise.all([machineUse?.(), tasksUse?.()]);
        const ofNode = [...allocationGauges(fingerprint, allocations.runners), ...ofMachine];
        const eligibility = selfDrain.standing?.Eligibility ?? "eligible";
        const own = nodeLabels(fingerprint, session.lastContact !== undefined, eligibility);
        return [
          ...ofNode.map(({ name, value, labels }) => gauge(name, value, { ...own, ...labels })),
          ...ofTasks,
        ];
      },
    },
    hasAllocation: (id) => allocations.has(id),
    outlineOf(id) {
      const { assignment, tasks } = find(id);
      return {
        namespace: assignment.Namespace,
        drivers: new Map(tasks.map(({ task }) => [task.Name, task.Driver])),
      };
    },
    isGuarded: () => session.lastContact?.lease.IsGuarded ?? false,
    servers: () => session.servers,
    hearOf: (servers) => session.hearOf(servers),
    isConnected: () => millis(silentMs()) < (session.lastContact?.lease.TTL ?? 0),
    stats: () => ({
      node_id: nodeId,
      known_servers: session.servers.join(","),
      num_allocations: String(allocations.size),
      last_heartbeat: session.lastContact ? formatDuration(millis(Math.round(silentMs()))) : "never",
      heartbeat_ttl: formatDuration(session.lastContact?.lease.TTL ?? nanos(0)),
    }),
    drain: (spec) =>
      leaving.interrupts(new AbortController().signal, (signal) => selfDrain.run(spec, signal)),
    stop() {
      leaving.set();
      // A failure is for whoever watches `ended`.
      return ended.catch(() => {});
    },
  };
}

function answer(
  handlers: Partial<NodeHandlers>,
  call: NodeCall,
  input: AsyncIterable<Uint8Array>,
  signal: AbortSignal,
): AsyncIterable<Uint8Array> {
  if (isOperation(call.Operation, "node") && call.Operation in handlers)
    return runOnNode(
      handlers as NodeHandlers,
      { name: call.Operation, params: call.Params, body: call.Body, input },
      signal,
    );
  throw new DroverError("invalid", `This node does not know the operation ${quote(call.Operation)}.`, {
    hint: "Upgrade its agent.",
  });
}
