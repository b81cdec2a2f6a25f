// Keeps the route pointed at each term's leader, and runs the leader's duties when that is this server.
import { childOf, Notifier, type Scope, untilAborted } from "@drover/base";
import { dropStaged } from "../backups/restoring.js";
import type { ForwardedWrite, OperationAnswer } from "@drover/rpc";
import type { ServerContext } from "../context.js";
import { type LeaderRoute, notLeading, remoteLeader } from "../leader-route.js";
import { committer } from "./commit.js";
import { lead, type Leadership } from "./leadership.js";
import { Reign } from "./reign.js";
import { Standby } from "./standby.js";

export class Succession {
  readonly #context: ServerContext;
  readonly #route: LeaderRoute;
  readonly #standby: Standby;
  readonly #changes = new Notifier();
  #leadership: Leadership | undefined;
  #reign: Reign | undefined;
  /** Of whichever server leads, or of none. */
  #tenure: { readonly name: string; readonly end: () => void } | undefined;

  constructor(context: ServerContext, route: LeaderRoute, signal: AbortSignal) {
    this.#context = context;
    this.#route = route;
    this.#standby = new Standby(context.state);
    context.state.follow(this.#standby, signal);
  }

  get occupancy(): Standby["occupancy"] {
    return this.#standby.occupancy;
  }

  /** Throws "unavailable" on a follower. */
  get leadership(): Leadership {
    if (!this.#leadership) throw notLeading();
    return this.#leadership;
  }

  /** Followers hear of a new leader before it is ready. Turned away, they would sit out a pause. */
  async write(operation: ForwardedWrite, signal: AbortSignal): Promise<OperationAnswer> {
    if (!this.#leadership) await this.#changes.until(() => !this.#isAboutToLead, signal);
    return this.leadership.write(operation, signal);
  }

  /** Throws "unavailable" on a follower. */
  get reign(): Reign {
    if (!this.#reign) throw notLeading();
    return this.#reign;
  }

  async run(scope: Scope, ownAddress: string): Promise<void> {
    const cancel = this.#context.raft.watch(() => {
      this.#follow(scope, ownAddress);
      this.#changes.notify();
    });
    this.#follow(scope, ownAddress);
    await untilAborted(scope.signal);
    cancel();
  }

  get #isAboutToLead(): boolean {
    const { role, leadingTerm } = this.#context.raft.status;
    return role === "leader" && leadingTerm === undefined;
  }

  #follow(scope: Scope, ownAddress: string): void {
    const { raft, log } = this.#context;
    const { term, leader, leadingTerm, selfId } = raft.status;
    const name = `${term}/${leader?.rpcAddress}/${leadingTerm}`;
    if (name === this.#tenure?.name) return;
    this.#tenure?.end();
    const { controller, release } = childOf(scope.signal);
    this.#tenure = {
      name,
      end() {
        controller.abort();
        release();
      },
    };

    this.#reign = undefined;
    const isElsewhere = leader !== undefined && leader.id !== selfId;
    this.#route.leader = isElsewhere
      ? remoteLeader(this.#context, leader.rpcAddress, controller.signal)
      : undefined;
    if (leadingTerm === undefined) return;
    log.info({ term }, "taking up the leader's duties");
    const { signal } = controller;
    const commit = committer(this.#context, leadingTerm, signal);
    const reign = (this.#reign = new Reign({ ...this.#context, signal, commit }));
    scope.spawn("abandoned restore", () => dropStaged(reign.term));
    scope.spawn("leadership", () => reign.run((duties) => this.#takeUp(leadingTerm, ownAddress, duties)));
  }

  #takeUp(term: number, ownAddress: string, duties: Scope): void {
    this.#route.leader = this.#leadership = lead(this.#context, this.#standby, term, ownAddress, duties);
    const layDown = (): void => (this.#route.leader = this.#leadership = undefined);
    duties.signal.addEventListener("abort", layDown, { once: true });
  }
}
