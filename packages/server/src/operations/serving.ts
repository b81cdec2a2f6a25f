// What the handlers of operations that any server answers, outside the state's queries, have in common.
import type { OperationName, ParamsOf, Request } from "@drover/api";
import type { Turns } from "@drover/base";
import type { Occupancy } from "@drover/scheduler";
import type { NodeRoute } from "../sessions/node-route.js";
import type { Returned } from "./answering.js";

export interface ServingContext extends NodeRoute {
  /** The room on each node, with no plans in flight. */
  readonly occupancy: () => Occupancy;
  /** Questions that run the scheduler wait for others of their kind. */
  readonly inquiries: Turns;
}

export type ServerHandlers<Names extends OperationName<"server"> = OperationName<"server">> = {
  readonly [N in Names]: (
    context: ServingContext,
    params: ParamsOf<N>,
    signal: AbortSignal,
    request: Request<N>,
  ) => Returned<N> | Promise<Returned<N>>;
};
