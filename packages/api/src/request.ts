// A request travels between agents as it was received, and is parsed by the one that answers it.
import { type Dictionary, DroverError, messageOf, quote } from "@drover/base";
import { accepted, type Block, type Job, type Parsed, parseJob, parser } from "@drover/model";
import type { Operation } from "./operation.js";
import { readParams } from "./params.js";
import { type InputOf, type NodeHandlers, type OperationName, operations, type ParamsOf } from "./table.js";

export const MOST_BODY_BYTES = 4 << 20;

export interface Request<N extends OperationName = OperationName> {
  readonly name: N;
  /** Of the path and the query. */
  readonly params: Dictionary<string>;
  readonly body: Uint8Array;
  /** The caller's frames, if it is interactive. None is read until the way to the node is found. */
  readonly input?: AsyncIterable<Uint8Array> | undefined;
}

const bodyParsers = new Map<Block, (json: unknown) => Parsed<unknown>>(
  Object.values<Operation>(operations).flatMap(({ body }) => (body ? [[body, parser(body)] as const] : [])),
);

export function parseParams<N extends OperationName>(name: N, params: Dictionary<string>): ParamsOf<N> {
  return readParams(operations[name].params, params) as ParamsOf<N>;
}

export function parseRequest<N extends OperationName>({ name, params, body }: Request<N>): InputOf<N> {
  const { body: block, isBodyOptional, upload }: Operation = operations[name];
  if (upload) return { params: parseParams(name, params), body } as InputOf<N>;
  const parse = block && bodyParsers.get(block);
  return {
    params: parseParams(name, params),
    body: parse && accepted("The request", parse(isBodyOptional && body.length === 0 ? {} : parseJson(body))),
  } as InputOf<N>;
}

/** Any region answers to "global", which is what a job says when it does not care. */
export function requireRegion(wanted: string | undefined, own: string): void {
  if (!wanted || wanted === own || wanted === "global") return;
  throw new DroverError("invalid", `No path to region ${quote(wanted)}: this cluster is ${quote(own)}.`);
}

export function parseCarriedJob(body: { readonly Job: unknown }): Parsed<Job> {
  if (!body.Job) throw new DroverError("invalid", "Job must be specified");
  return parseJob(body.Job);
}

/** Whom a request for a node is for. An empty `nodeId` means the agent that was asked. */
export function destinationOf(
  request: Request<OperationName<"node">>,
): { readonly allocationId: string } | { readonly nodeId: string } {
  const params = parseParams(request.name, request.params);
  if ("allocID" in params) return { allocationId: params.allocID };
  if ("id" in params) return { allocationId: params.id };
  const { name } = request;
  const inBody = name === "nodeMeta.apply" ? parseRequest({ ...request, name }).body.NodeID : "";
  return { nodeId: inBody || params.node_id };
}

/** Has a node answer one of its operations. */
export function runOnNode<N extends OperationName<"node">>(
  handlers: NodeHandlers,
  request: Request<N>,
  signal: AbortSignal,
): AsyncIterable<Uint8Array> {
  const { params, body } = parseRequest(request);
  return handlers[request.name](params, signal, body, request.input);
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** They have no UTF-8, so they would be stored as something other than what was checked. */
function refuseHalfCharacters(key: string, value: unknown): unknown {
  const isBroken = [key, value].some((text) => typeof text === "string" && /\p{Surrogate}/u.test(text));
  if (isBroken) throw new Error("it holds half of a surrogate pair");
  return value;
}

function parseJson(body: Uint8Array): unknown {
  if (body.length === 0) throw new DroverError("invalid", "The request needs a JSON body.");
  try {
    const text = utf8.decode(body);
    return JSON.parse(text, /\\ud[89a-f]/i.test(text) ? refuseHalfCharacters : undefined);
  } catch (error) {
    throw new DroverError("invalid", `The request's body is not JSON: ${messageOf(error)}.`);
  }
}
