// What a server offers on its RPC port.
import { isInteractive, isOperation, type OperationName } from "@drover/api";
import {
  type Endpoint,
  endpoint,
  forwardOperation,
  nodeAnswer,
  nodeRelay,
  nodeSession,
  restoreEndpoint,
  saveEndpoint,
  sharedEndpoint,
  streamEndpoint,
  submitPlan,
} from "@drover/rpc";
import type { RestoreRoute } from "./backups/restore-route.js";
import { type ServerGateway, unknownOperation } from "./gateway.js";
import type { Succession } from "./leadership/succession.js";
import { askOwnNode, type NodeRoute } from "./sessions/node-route.js";

export function endpointsOf(
  context: NodeRoute,
  gateway: ServerGateway,
  succession: Succession,
  restores: RestoreRoute,
): Endpoint[] {
  return [
    endpoint(nodeSession, (stream, { signal }) => context.sessions.serve(stream, signal)),
    endpoint(nodeAnswer, (stream, { signal }) => context.calls.receive(stream, signal)),
    sharedEndpoint(context, nodeRelay, (message, signal) => succession.leadership.relay(message, signal())),
    sharedEndpoint(context, submitPlan, (submission) => succession.leadership.applier.submit(submission)),
    sharedEndpoint(
      context,
      forwardOperation,
      (operation, signal) => {
        // A write that has an ID is already being seen through by the server that sent it.
        if (operation.RequestID !== "") return succession.write(operation, signal());
        const { Name, Params: params, Body: body } = operation;
        return gateway.answer({ name: Name as OperationName, params, body }, signal());
      },
      ({ Json }) => Json.length,
    ),
    saveEndpoint((stale, signal) => gateway.save(stale, signal)),
    restoreEndpoint(async ({ Direct, ...how }, signal) =>
      Direct ? restores.openHere(how) : restores.open(how, signal),
    ),
    streamEndpoint(context.log, ({ Name: name, Params: params, Body: body, Direct }, said, signal) => {
      if (!isOperation(name, "node", "feed")) throw unknownOperation(name);
      const input = isInteractive(name) ? said : undefined;
      return Direct && isOperation(name, "node")
        ? askOwnNode(context, { name, params, body, input }, signal)
        : gateway.stream({ name, params, body, input }, signal);
    }),
  ];
}
