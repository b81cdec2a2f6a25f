// The way of an archive to the leader. It can be read only once, so it waits until a leader is ready for it.
import { parseParams, type Request } from "@drover/api";
import { childOf, DroverError, unlessAborted } from "@drover/base";
import { restoreAt, restoreAtLeader, type Upload } from "@drover/rpc";
import type { ServerContext } from "../context.js";
import { type Leader, type LeaderRoute, notLeading } from "../leader-route.js";
import type { Succession } from "../leadership/succession.js";
import { restore } from "./restoring.js";

type Restore = Request<"snapshots.restore">;

export class RestoreRoute {
  readonly #context: ServerContext;
  readonly #route: LeaderRoute;
  readonly #succession: Succession;
  #isRestoring = false;

  constructor(context: ServerContext, route: LeaderRoute, succession: Succession) {
    this.#context = context;
    this.#route = route;
    this.#succession = succession;
  }

  open(request: Restore, signal: AbortSignal): Promise<Upload> {
    return this.#route.reach(signal, async (leader, inTime) => {
      if (leader.isHere) return this.openHere(request, inTime);
      // The leader may have ACLs off, while servers are being restarted to turn them on.
      await this.#admit(request, inTime);
      return this.#openAt(leader, request, signal, inTime);
    });
  }

  /** Throws "unavailable" on a follower. */
  async openHere(request: Restore, signal: AbortSignal): Promise<Upload> {
    const { reign } = this.#succession;
    await this.#admit(request, signal);
    const options = { WithoutVariables: parseParams(request.name, request.params).without_variables };
    return (archive) =>
      this.#context.guard.audited(request, async () => {
        if (this.#isRestoring) throw new DroverError("conflict", "Another snapshot is being restored.");
        this.#isRestoring = true;
        try {
          return await restore(reign, archive, options);
        } finally {
          this.#isRestoring = false;
        }
      });
  }

  async #admit(request: Restore, signal: AbortSignal): Promise<void> {
    const { guard, raft } = this.#context;
    if (guard.isOn) await raft.readBarrier(signal);
    try {
      guard.admit(request);
    } catch (refusal) {
      await guard.audited(request, () => Promise.reject(refusal));
    }
  }

  async #openAt(
    leader: Leader,
    { params: Params, credentials: Credentials }: Restore,
    wanted: AbortSignal,
    inTime: AbortSignal,
  ): Promise<Upload> {
    const { raft, network } = this.#context;
    const address = raft.status.leader?.rpcAddress;
    if (address === undefined) throw notLeading();
    const connection = network.connect(address);
    const { controller, release } = childOf(wanted);
    // A frozen leader would never say that it has been replaced.
    const hangUp = (): void => {
      controller.abort(new DroverError("unavailable", "The leader changed."));
      release();
      leader.signal.removeEventListener("abort", hangUp);
      connection.close();
    };
    leader.signal.addEventListener("abort", hangUp);
    try {
      const upload = await unlessAborted(
        restoreAt(connection, restoreAtLeader, { Params, Credentials }, controller.signal),
        inTime,
      );
      return (archive) => upload(archive).finally(hangUp);
    } catch (error) {
      hangUp();
      throw error;
    }
  }
}
