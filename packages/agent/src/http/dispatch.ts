// Sends each request to whoever answers its kind of operation.
import type { IncomingMessage, ServerResponse } from "node:http";
import { isInteractive, isOperation, operations, parseParams, type Request } from "@drover/api";
import { DroverError, isAbort, lookUp } from "@drover/base";
import { answerLocally, statusOf } from "../local-operations.js";
import type { Roles } from "../roles.js";
import { carryBackup } from "./backups.js";
import { nodeStream } from "./node-stream.js";
import { admitRequest } from "./requests.js";
import { headersOf, sendError, sendFeed, sendJson, sendStream, sendText } from "./responses.js";
import { needsSocket } from "./upgrades.js";

const PAGE = /^\/(?:ui(?:[/?]|$)|\?|$)/;

export async function dispatch(
  roles: Roles,
  incoming: IncomingMessage,
  response: ServerResponse,
  gone: AbortSignal,
): Promise<void> {
  for (const [name, value] of Object.entries(roles.config.HTTPAPIResponseHeaders))
    response.setHeader(name, value);
  try {
    if (PAGE.test(incoming.url ?? ""))
      return await (await import("./pages.js")).servePage(roles.config, incoming, response);
    await respond(roles, await admitRequest(roles, incoming), response, gone);
  } catch (err) {
    if (isAbort(err, gone)) return;
    if (!(err instanceof DroverError))
      roles.log.error({ err, path: incoming.url?.split("?")[0] }, "a request failed");
    sendError(response, err);
  }
}

async function respond(
  roles: Roles,
  request: Request,
  response: ServerResponse,
  signal: AbortSignal,
): Promise<void> {
  const { name, params } = request;
  const pretty = !["0", "false"].includes(lookUp(params, "pretty") ?? "false");

  if (isInteractive(name)) throw needsSocket();
  if (isOperation(name, "node")) {
    const isPlain = (name === "files.logs" || name === "agent.monitor") && parseParams(name, params).plain;
    const { contentType } = operations[isPlain ? "files.cat" : name].returns;
    await sendStream(response, contentType, nodeStream(roles, { ...request, name }, signal), signal);
  } else if (isOperation(name, "feed")) {
    await sendFeed(roles.clock, response, roles.gateway.stream({ ...request, name }, signal), signal);
  } else if (isOperation(name, "backup")) {
    await carryBackup(roles, { ...request, name }, response, signal);
  } else if (isOperation(name, "agent")) {
    const result = await roles.doorkeeper.answer(request, signal, () =>
      answerLocally(roles, { ...request, name }),
    );
    if (typeof result === "string") sendText(response, operations[name].returns.contentType, result);
    else sendJson(response, JSON.stringify(result), { pretty, status: statusOf(name, result) });
  } else {
    const answer = await roles.gateway.answer(request, signal);
    const headers = headersOf(answer);
    if (answer.NotFound === "") sendJson(response, answer.Json, { pretty, headers, status: answer.Status });
    else sendError(response, new DroverError("not-found", answer.NotFound), headers);
  }
}
