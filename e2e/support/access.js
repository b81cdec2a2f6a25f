// Tokens with chosen rights, and requests made with them.
import { once } from "node:events";
import { WebSocket } from "ws";

let made = 0;

/** A new token with a policy of its own. `policy` is the policy's name. */
export async function holderOf({ server }, rules, token = {}) {
  const policy = `policy-${made++}`;
  await server.api("PUT", `/v1/acl/policy/${policy}`, { Name: policy, Rules: rules });
  const created = await server.api("PUT", "/v1/acl/token", { Type: "client", Policies: [policy], ...token });
  return { policy, ...created };
}

/** Sends a request with exactly that token, or with none for "". */
export function fetchAs(token, agent, path, { method = "GET", body, headers, signal } = {}) {
  return fetch(agent.url + path, {
    method,
    headers: { ...(token && { "X-Nomad-Token": token }), ...headers },
    signal: signal ?? AbortSignal.timeout(20_000),
    ...(body !== undefined && { body: JSON.stringify(body) }),
  });
}

/** Opens a websocket, and sends `frames`. `ended` resolves with all that it said and how it closed. */
export async function socketAs(token, agent, path, frames = []) {
  const socket = new WebSocket(agent.url.replace("http", "ws") + path, {
    headers: token ? { "X-Nomad-Token": token } : {},
  });
  let heard = "";
  socket.on("message", (frame) => (heard += Buffer.from(frame).toString()));
  const ended = once(socket, "close").then(([code, reason]) => ({ heard, code, reason: String(reason) }));
  await once(socket, "open");
  for (const frame of frames) socket.send(JSON.stringify(frame));
  return { socket, ended };
}
