// What a server offers on its RPC port.
import { isChange, isInteractive, isOperation, type OperationName, type Request } from "@drover/api";
import {
  type BackupRequest,
  type Caller,
  type Endpoint,
  endpoint,
  ERRAND,
  type Farewell,
  type ForwardedOperation,
  forwardOperation,
  forwardToRegion,
  forwardWrite,
  nodeAnswer,
  nodeRelay,
  nodeSession,
  type OperationAnswer,
  restoreAtLeader,
  restoreBackup,
  restoreEndpoint,
  saveEndpoint,
  sharedEndpoint,
  streamEndpoint,
  streamFromRegion,
  streamFromSession,
  streamOperation,
  submitPlan,
} from "@drover/rpc";
import type { RestoreRoute } from "./backups/restore-route.js";
import { type ServerGateway, unknownOperation } from "./gateway.js";
import type { Succession } from "./leadership/succession.js";
import { relayErrand } from "./sessions/errands.js";
import { askOwnNode, type NodeRoute } from "./sessions/node-route.js";
import { requireAddressee } from "./regions/destination.js";

export function endpointsOf(
  context: NodeRoute,
  gateway: ServerGateway,
  succession: Succession,
  restores: RestoreRoute,
  farewell: Farewell,
): Endpoint[] {
  /** Another region may have this address down for a third. Passing its request on could bring it back for ever. */
  const arrived = (method: unknown, operation: ForwardedOperation, caller: Caller): Request => {
    const isFromAbroad = method === forwardToRegion || method === streamFromRegion;
    if (isFromAbroad) requireAddressee(context, operation.Params["region"] ?? "");
    return requestOf(operation, caller);
  };
  return [
    endpoint(nodeSession, (stream, { signal }) => context.sessions.serve(stream, signal)),
    endpoint(nodeAnswer, (stream, { signal }) => context.calls.receive(stream, signal)),
    sharedEndpoint(context, nodeRelay, (message, signal) => succession.leadership.relay(message, signal())),
    sharedEndpoint(context, submitPlan, (submission) => succession.leadership.applier.submit(submission)),
    context.federation.endpoint,
    ...[forwardOperation, forwardToRegion].map((method) =>
      sharedEndpoint(
        { ...context, farewell },
        method,
        (operation, signal, caller) => {
          const answer = gateway.answer(arrived(method, operation, caller), signal());
          const { Name } = operation;
          return isOperation(Name, "write", "server") && isChange(Name)
            ? farewell.seeThrough(answer)
            : answer;
        },
        sizeOf,
      ),
    ),
    sharedEndpoint(context, forwardWrite, (write, signal) => succession.write(write, signal()), sizeOf),

    ...[streamOperation, streamFromRegion].map((method) =>
      streamEndpoint(context.log, method, (operation, said, caller) => {
        const { name, ...rest } = arrived(method, operation, caller);
        if (!isOperation(name, "node", "feed")) throw unknownOperation(name);
        return gateway.stream(
          { name, input: isInteractive(name) ? said : undefined, ...rest },
          caller.signal,
        );
      }),
    ),
    streamEndpoint(context.log, streamFromSession, (operation, said, caller) => {
      if (operation.Name === ERRAND) return relayErrand(context, operation, caller.signal);
      const { name, ...rest } = requestOf(operation, caller);
      if (!isOperation(name, "node")) throw unknownOperation(name);
      return askOwnNode(
        context,
        { name, input: isInteractive(name) ? said : undefined, ...rest },
        caller.signal,
      );
    }),

    saveEndpoint((head, caller) =>
      gateway.save(backupRequest("snapshots.save", head, caller), caller.signal),
    ),
    restoreEndpoint(restoreBackup, (head, caller) =>
      gateway.openRestore(backupRequest("snapshots.restore", head, caller), caller.signal),
    ),
    restoreEndpoint(restoreAtLeader, (head, caller) =>
      restores.openHere(backupRequest("snapshots.restore", head, caller), caller.signal),
    ),
  ];
}

function sizeOf({ Json }: OperationAnswer): number {
  return Json.length;
}

/** Where an agent says that a request came from is only its word, so its own address is kept too. */
function requestOf({ Name, Params, Body, Credentials }: ForwardedOperation, { address }: Caller): Request {
  const Source = Credentials?.Source ? `${address} for ${Credentials.Source}` : address;
  const credentials = { Token: Credentials?.Token ?? "", Source };
  return { name: Name as OperationName, params: Params, body: Body, credentials };
}

function backupRequest<N extends OperationName<"backup">>(
  name: N,
  head: BackupRequest,
  caller: Caller,
): Request<N> {
  return { ...requestOf({ Name: name, Body: new Uint8Array(), ...head }, caller), name };
}
