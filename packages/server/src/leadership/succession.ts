// Keeps the route pointed at each term's leader, and runs the leader's duties when that is this server.
import { childOf, type Scope, untilAborted, withScope } from "@drover/base";
import type { ServerContext } from "../context.js";
import { type LeaderRoute, notLeading, remoteLeader } from "../leader-route.js";
import { isDeposal } from "./commit.js";
import { lead, type Leadership } from "./leadership.js";

export class Succession {
  readonly #context: ServerContext;
  readonly #route: LeaderRoute;
  #leadership: Leadership | undefined;
  #reign: { readonly name: string; readonly end: () => void } | undefined;

  constructor(context: ServerContext, route: LeaderRoute) {
    this.#context = context;
    this.#route = route;
  }

  /** Throws "unavailable" on a follower. */
  get leadership(): Leadership {
    if (!this.#leadership) throw notLeading();
    return this.#leadership;
  }

  async run(scope: Scope, ownAddress: string): Promise<void> {
    const cancel = this.#context.raft.watch(() => this.#follow(scope, ownAddress));
    this.#follow(scope, ownAddress);
    await untilAborted(scope.signal);
    cancel();
  }

  #follow(scope: Scope, ownAddress: string): void {
    const { raft, log } = this.#context;
    const { term, leader, leadingTerm, selfId } = raft.status;
    const name = `${term}/${leader?.rpcAddress}/${leadingTerm}`;
    if (name === this.#reign?.name) return;
    this.#reign?.end();
    const { controller, release } = childOf(scope.signal);
    this.#reign = {
      name,
      end() {
        controller.abort();
        release();
      },
    };

    this.#leadership = undefined;
    const isElsewhere = leader !== undefined && leader.id !== selfId;
    this.#route.leader = isElsewhere
      ? remoteLeader(this.#context, leader.rpcAddress, controller.signal)
      : undefined;
    if (leadingTerm === undefined) return;
    log.info({ term }, "taking up the leader's duties");
    scope.spawn("leadership", () =>
      withScope(controller.signal, (duties) => {
        this.#route.leader = this.#leadership = lead(this.#context, leadingTerm, ownAddress, duties);
      }).catch((error: unknown) => {
        if (!isDeposal(error)) throw error;
      }),
    );
  }
}
