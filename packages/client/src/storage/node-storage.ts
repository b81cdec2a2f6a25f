// A node's plugins and volumes, and its answers to the errands that servers send about them.
import {
  Backoff,
  DroverError,
  hasCode,
  lookUp,
  quote,
  type Scope,
  Turns,
  unlessAborted,
  whenAborted,
} from "@drover/base";
import { hostVolumesOf } from "@drover/model";
import {
  type ClaimRequest,
  type ControllerCalls,
  type ErrandCall,
  type ErrandName,
  type ErrandResult,
  type Errands,
  toFailure,
} from "@drover/rpc";
import type { AllocationRunner } from "../allocations/allocation-runner.js";
import type { NodeContext } from "../allocations/context.js";
import type { Assignments } from "../session/assignments.js";
import { Fence } from "./fence.js";
import { HostVolumes } from "./host-volumes.js";
import { Mounts, turnKey } from "./mounts.js";
import { Plugins } from "./plugins.js";

interface Parts extends Pick<NodeContext, "world" | "host" | "store" | "claim"> {
  /** Has the fingerprint sent again. */
  readonly announce: () => void;
  /** Those that have not ended. */
  readonly live: () => readonly AllocationRunner[];
}

type Handler<N extends ErrandName> = (
  request: Errands[N][0],
  inTurn: <T>(subject: string, work: () => Promise<T>) => Promise<T>,
) => Promise<Errands[N][1]>;

export class NodeStorage {
  readonly plugins: Plugins;
  readonly mounts: Mounts;
  readonly hostVolumes: HostVolumes;
  readonly #parts: Parts;
  readonly #turns = new Turns();
  readonly #fence = new Fence();
  #scope: Scope | undefined;

  readonly #handlers: { readonly [N in ErrandName]: Handler<N> } = {
    create: this.#ofController("create", ({ Name }) => Name),
    delete: this.#ofController("delete", ({ ExternalID }) => ExternalID, { ifGone: null }),
    validate: this.#ofController("validate", ({ ExternalID }) => ExternalID),
    list: this.#ofController("list", () => ""),
    attach: this.#ofController("attach", ({ ExternalID }) => ExternalID),
    detach: this.#ofController("detach", ({ ExternalID }) => ExternalID, { ifGone: null }),
    snapshot: this.#ofController("snapshot", ({ ExternalID }) => ExternalID),
    deleteSnapshot: this.#ofController("deleteSnapshot", ({ SnapshotID }) => SnapshotID, { ifGone: null }),
    listSnapshots: this.#ofController("listSnapshots", () => ""),
    unmount: async ({ AllocationID, VolumeID }) => {
      if (this.#isLive(AllocationID))
        throw new DroverError("conflict", "The allocation's tasks have yet to stop.");
      await this.mounts.unmount(AllocationID, VolumeID);
      return null;
    },
    offerHostVolume: (request, inTurn) => inTurn(request.Name, () => this.hostVolumes.offer(request)),
    removeHostVolume: (request, inTurn) => inTurn(request.Name, () => this.hostVolumes.remove(request)),
  };

  constructor(parts: Parts) {
    const { world, store, announce, live } = parts;
    const host = parts.host.storage;
    this.#parts = parts;
    this.plugins = new Plugins(world, announce);
    this.mounts = new Mounts({
      world,
      host,
      store,
      plugins: this.plugins,
      turns: this.#turns,
      isLive: (id) => this.#isLive(id),
    });
    const isInUse = (name: string): boolean =>
      live().some(({ group }) => hostVolumesOf(group).some(({ Source }) => Source === name));
    this.hostVolumes = new HostVolumes({ host, store, announce, isInUse });
  }

  /** Once the stored allocations are in hand. */
  start(scope: Scope): void {
    this.#scope = scope;
    whenAborted(scope.signal, () => this.plugins.close());
    scope.spawn("unmounts", (signal) => this.mounts.sweep(signal));
  }

  /** Before the store has taken its position. */
  heard({ full, asOf }: Assignments): void {
    if (full) this.#fence.startAt(asOf.Index);
    if (asOf.Epoch === this.#parts.store.seen.Epoch) return;
    for (const { allocationId: AllocationID, volumeId: VolumeID } of this.mounts.all)
      this.#scope?.spawn("claim", (signal) => this.#claimAgain({ AllocationID, VolumeID }, signal));
  }

  async *answer(body: Uint8Array, signal: AbortSignal): AsyncIterable<Uint8Array> {
    const running = this.#run(JSON.parse(Buffer.from(body).toString()) as ErrandCall, signal);
    // A plugin's call goes on to its end, and a session that has broken must not wait for that.
    const result: ErrandResult = await unlessAborted(running, signal).then(
      (Result) => ({ Result }),
      (error: unknown) => ({ Failure: toFailure(error) }),
    );
    yield Buffer.from(JSON.stringify(result));
  }

  async #run<N extends ErrandName>(
    { Name, Request, AsOf }: ErrandCall<N>,
    signal: AbortSignal,
  ): Promise<Errands[N][1]> {
    if (!lookUp<unknown>(this.#handlers, Name))
      throw new DroverError(
        "unavailable",
        `This node does not know the errand ${quote(Name)}. Upgrade its agent.`,
      );
    return this.#handlers[Name](Request, (subject, work) => {
      if (AsOf !== undefined) this.#fence.pass(subject, AsOf);
      return this.#turns.take(subject, signal, work);
    });
  }

  #ofController<M extends keyof ControllerCalls>(
    method: M,
    subjectOf: (request: ControllerCalls[M][0]) => string,
    lenience?: { readonly ifGone: ControllerCalls[M][1] },
  ): (
    request: ControllerCalls[M][0] & { readonly PluginID: string },
    inTurn: Parameters<Handler<M>>[1],
  ) => Promise<ControllerCalls[M][1]> {
    return (request, inTurn) =>
      inTurn(turnKey(request.PluginID, subjectOf(request)), async () => {
        try {
          return await this.plugins.call(
            this.plugins.require(request.PluginID, "controller"),
            method,
            request,
          );
        } catch (error) {
          if (lenience && hasCode(error, "not-found")) return lenience.ifGone;
          throw error;
        }
      });
  }

  /** A backup that has been restored may be from before the claim. */
  async #claimAgain(request: ClaimRequest, signal: AbortSignal): Promise<void> {
    const backoff = new Backoff(this.#parts.world, { firstMs: 1000, maxMs: 60_000 });
    while (this.#isLive(request.AllocationID)) {
      const reply = await this.#parts.claim(request, signal);
      if ("Grant" in reply || "Refusal" in reply) return;
      await backoff.wait(signal);
    }
  }

  #isLive(allocationId: string): boolean {
    return this.#parts.live().some(({ assignment }) => assignment.ID === allocationId);
  }
}
