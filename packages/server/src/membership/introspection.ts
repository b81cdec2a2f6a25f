// The way to a server's own logs and profiles, from any other.
import { type IntrospectionName, parseParams, type Request, runOnNode } from "@drover/api";
import { DroverError, quote } from "@drover/base";
import { streamFrom, streamOperation } from "@drover/rpc";
import { freshen } from "../access/freshen.js";
import type { NodeRoute } from "../sessions/node-route.js";
import { memberName } from "../views/members.js";

export async function* askServer(
  context: NodeRoute,
  request: Request<IntrospectionName>,
  signal: AbortSignal,
): AsyncIterable<Uint8Array> {
  const { raft, guard, peers, options } = context;
  const { name: Name, params, body: Body, credentials: Credentials } = request;
  await freshen(context, request, signal);
  guard.admit(request);
  const { server_id: wanted } = parseParams(Name, params);
  const { members, leader, selfId } = raft.status;
  const member =
    wanted === "leader"
      ? leader
      : members.find((one) => [one.id, one.name, memberName(one)].includes(wanted));
  if (wanted === "" || wanted === selfId || member?.id === selfId) {
    const { introspection } = options;
    if (!introspection)
      throw new DroverError("not-found", "This server has no process of its own to look into.");
    yield* guard.escort(request, signal, (pass) => runOnNode(introspection, request, pass.signal));
    return;
  }
  if (!member) throw new DroverError("not-found", `Unknown server ${quote(wanted)}`);
  const connection = peers.connect(member.rpcAddress);
  try {
    yield* streamFrom(
      connection,
      streamOperation,
      { Name, Params: { ...params, server_id: "" }, Body, Credentials },
      signal,
    );
  } finally {
    connection.close();
  }
}
