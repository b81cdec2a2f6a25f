// The way to a node, through whichever server holds its session.
import { destinationOf, type OperationName, type Request } from "@drover/api";
import { childOf, DroverError, quote, unlessAborted, withDeadline } from "@drover/base";
import { isSilent, type Node } from "@drover/model";
import { inDoubt, type SharedConnections, streamFrom, streamFromSession } from "@drover/rpc";
import { freshen } from "../access/freshen.js";
import type { ServerContext } from "../context.js";
import type { LeaderRoute } from "../leader-route.js";
import { catchUp } from "../operations/reads.js";
import { type Asked, isSafeToRepeat, type NodeCalls } from "./node-calls.js";
import type { Sessions } from "./sessions.js";

const SEARCH_TIMEOUT_MS = 5000;
/** The first chunk between servers, which only says that the session is held there. */
const HELD_HERE = new Uint8Array();

type NodeRequest = Request<OperationName<"node">>;
type Destination = Pick<Node, "ID" | "Name" | "Status">;

export interface NodeRoute extends ServerContext {
  readonly route: LeaderRoute;
  readonly sessions: Sessions;
  readonly calls: NodeCalls;
  /** To the other servers. A TLS handshake for every request would stall them in a burst. */
  readonly peers: SharedConnections;
}

export function askNode(
  context: NodeRoute,
  request: NodeRequest,
  signal: AbortSignal,
): AsyncIterable<Uint8Array> {
  return admitted(context, request, signal, (node, allowed) => {
    const session = context.sessions.of(node.ID);
    return session
      ? context.calls.call(session, request, allowed)
      : askOtherServers(context, request, node, allowed);
  });
}

/** For another server, which is asking all of them. */
export function askOwnNode(
  context: NodeRoute,
  request: NodeRequest,
  signal: AbortSignal,
): AsyncIterable<Uint8Array> {
  return admitted(context, request, signal, (node, allowed) =>
    fromOwnSession(context, node, request, allowed),
  );
}

export async function* fromOwnSession(
  { sessions, calls }: NodeRoute,
  node: Destination,
  request: Asked,
  signal: AbortSignal,
): AsyncIterable<Uint8Array> {
  const session = sessions.of(node.ID);
  if (!session) throw unreachable(node);
  yield HELD_HERE;
  yield* calls.call(session, request, signal);
}

/** The node trusts what comes down its session, so this is where a request is judged. */
async function* admitted(
  context: NodeRoute,
  request: NodeRequest,
  signal: AbortSignal,
  ask: (node: Destination, allowed: AbortSignal) => AsyncIterable<Uint8Array>,
): AsyncIterable<Uint8Array> {
  await freshen(context, request, signal);
  // Before the search, so that a stranger learns nothing of what exists; and after it, when the namespace is known.
  context.guard.admit(request);
  const node = await find(context, request, signal);
  yield* context.guard.escort(request, signal, (pass) => ask(node, pass.signal));
}

async function find(context: NodeRoute, request: NodeRequest, signal: AbortSignal): Promise<Destination> {
  const to = destinationOf(request);
  if ("nodeId" in to && to.nodeId === "")
    throw new DroverError("invalid", "No local Node and node_id not provided");
  const look = (): Destination | undefined => {
    const { allocations, nodes } = context.state.tables;
    if ("nodeId" in to) return nodes.get(to.nodeId);
    const { NodeID: ID, NodeName: Name } = allocations.get(to.allocationId) ?? {};
    // An allocation can outlast the record of its node.
    return ID === undefined ? undefined : (nodes.get(ID) ?? { ID, Name: Name ?? "", Status: "down" });
  };
  if (!look()) await catchUp(context, context.route, signal);
  const found = look();
  if (found) return found;
  throw new DroverError(
    "not-found",
    "nodeId" in to ? `Unknown node ${quote(to.nodeId)}` : `Unknown allocation ${quote(to.allocationId)}`,
  );
}

/** All at once, so that a frozen server holds nothing up. */
export async function* askOtherServers(
  { raft, peers, clock }: NodeRoute,
  request: Asked,
  node: Destination,
  signal: AbortSignal,
): AsyncIterable<Uint8Array> {
  const { name: Name, params: Params, body: Body, credentials: Credentials, input } = request;
  const { members, selfId } = raft.status;
  const asked = members
    .filter(({ id }) => id !== selfId)
    .map(({ rpcAddress }) => {
      const { controller, release } = childOf(signal);
      const connection = peers.connect(rpcAddress);
      const hangUp = (): void => {
        controller.abort();
        release();
        connection.close();
      };
      return {
        chunks: streamFrom(
          connection,
          streamFromSession,
          { Name, Params, Body, Credentials },
          controller.signal,
          input,
        ),
        hangUp,
      };
    });
  try {
    const reason = (): Error => unreachable(node);
    const holder = Promise.any(asked.map((one) => one.chunks.next().then(() => one))).catch(() =>
      Promise.reject(reason()),
    );
    const chosen = await withDeadline({ clock, signal, timeoutMs: SEARCH_TIMEOUT_MS, reason }, (inTime) =>
      unlessAborted(holder, inTime),
    );
    for (const other of asked) if (other !== chosen) other.hangUp();
    try {
      yield* chosen.chunks;
    } catch (error) {
      throw isSafeToRepeat(request) ? error : inDoubt(error);
    }
  } finally {
    for (const { hangUp } of asked) hangUp();
  }
}

/** Only a node that is not known to be gone is worth asking for again. */
function unreachable(node: Destination): DroverError {
  const [code, why] = isSilent(node)
    ? (["not-found", node.Status] as const)
    : (["unavailable", "not connected to any server"] as const);
  return new DroverError(code, `No path to node ${quote(node.Name)} (${node.ID}): it is ${why}.`);
}
