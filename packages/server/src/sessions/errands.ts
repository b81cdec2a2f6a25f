// What the servers themselves ask of a node. It takes the way of a user's request, but is no operation of the API.
import { childOf, DroverError, messageOf, quote, withDeadline } from "@drover/base";
import { isSilent } from "@drover/model";
import {
  CSI_CALL_MS,
  ERRAND,
  type ErrandCall,
  type ErrandName,
  type ErrandResult,
  type Errands,
  type ForwardedOperation,
  fromFailure,
} from "@drover/rpc";
import { askOtherServers, fromOwnSession, type NodeRoute } from "./node-route.js";

/** Longer than the node waits for a plugin, so that it is the node that says so. */
const PATIENCE_MS = CSI_CALL_MS + 10_000;

/** Throws the node's own error, or "unavailable" if no answer came, whether or not the errand was run. */
export type SendErrand = <N extends ErrandName>(
  nodeId: string,
  call: ErrandCall<N>,
  signal: AbortSignal,
) => Promise<Errands[N][1]>;

export function errandSender(route: () => NodeRoute): SendErrand {
  return async (nodeId, call, signal) => {
    const answer = await deliver(route(), nodeId, Buffer.from(JSON.stringify(call)), signal).catch(
      (cause: unknown) => {
        signal.throwIfAborted();
        throw new DroverError("unavailable", messageOf(cause), { cause });
      },
    );
    const result = JSON.parse(answer.toString()) as ErrandResult<typeof call.Name>;
    if ("Failure" in result) throw fromFailure(result.Failure);
    return result.Result;
  };
}

/** For another server. It shows the hash of the node's secret, which only servers hold. */
export function relayErrand(
  context: NodeRoute,
  { Params: { node_id: nodeId = "" }, Body: body, Credentials }: ForwardedOperation,
  signal: AbortSignal,
): AsyncIterable<Uint8Array> {
  const { nodes, nodeSecrets } = context.state.tables;
  const node = nodes.peek(nodeId);
  if (!node || nodeSecrets.peek(nodeId)?.Hash !== Credentials?.Token)
    throw new DroverError("forbidden", "Only servers send errands.");
  return fromOwnSession(context, node, { name: ERRAND, params: {}, body }, signal);
}

async function deliver(
  context: NodeRoute,
  nodeId: string,
  body: Uint8Array,
  wanted: AbortSignal,
): Promise<Buffer> {
  const { state, clock, sessions, calls } = context;
  const gone = (): Error => new DroverError("unavailable", `Node ${quote(nodeId)} is not heard from.`);
  const node = state.tables.nodes.peek(nodeId);
  if (!node || isSilent(node)) throw gone();

  const { controller, release } = childOf(wanted);
  const changed = (): void => {
    const latest = state.tables.nodes.peek(nodeId);
    if (!latest || isSilent(latest)) controller.abort(gone());
  };
  state.follow({ changed }, controller.signal);
  const credentials = { Token: state.tables.nodeSecrets.peek(nodeId)?.Hash ?? "", Source: "" };
  const request = { name: ERRAND, params: { node_id: nodeId }, body, credentials } as const;
  const reason = (): Error => new DroverError("unavailable", "The node did not answer.");
  try {
    return await withDeadline(
      { clock, signal: controller.signal, timeoutMs: PATIENCE_MS, reason },
      async (signal) => {
        const session = sessions.of(nodeId);
        const answer = session
          ? calls.call(session, request, signal)
          : askOtherServers(context, request, node, signal);
        const chunks: Uint8Array[] = [];
        for await (const chunk of answer) chunks.push(chunk);
        return Buffer.concat(chunks);
      },
    );
  } finally {
    controller.abort();
    release();
  }
}
