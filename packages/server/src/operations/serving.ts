// What the handlers of operations about the servers themselves have in common.
import type { OperationName, ParamsOf, Request } from "@drover/api";
import type { ServerContext } from "../context.js";
import type { LeaderRoute } from "../leader-route.js";
import type { Returned } from "./answering.js";

export interface ServingContext extends ServerContext {
  readonly route: LeaderRoute;
}

export type ServerHandlers<Names extends OperationName<"server"> = OperationName<"server">> = {
  readonly [N in Names]: (
    context: ServingContext,
    params: ParamsOf<N>,
    signal: AbortSignal,
    request: Request<N>,
  ) => Returned<N> | Promise<Returned<N>>;
};
