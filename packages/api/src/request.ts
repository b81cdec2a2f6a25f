// A request travels between agents as it was received, and is parsed by the one that answers it.
import { type Dictionary, DroverError, messageOf } from "@drover/base";
import { accepted, type Block, type Job, type Parsed, parseJob, parser } from "@drover/model";
import { nestsDeeperThan } from "./nesting.js";
import type { Operation } from "./operation.js";
import { readParams } from "./params.js";
import { type InputOf, type NodeHandlers, type OperationName, operations, type ParamsOf } from "./table.js";

export const MOST_BODY_BYTES = 4 << 20;
/** Of a body that is parsed for someone who has no rights. The largest can take half a second. */
export const MOST_STRANGERS_BYTES = 128 << 10;
export const DEEPEST_BODY = 64;

/** They travel with a request to whichever agent answers it. */
export interface Credentials {
  /** Empty for none. */
  readonly Token: string;
  /** Where it came from, for the audit log. */
  readonly Source: string;
}

export interface Request<N extends OperationName = OperationName> {
  readonly name: N;
  /** Of the path and the query. */
  readonly params: Dictionary<string>;
  readonly body: Uint8Array;
  /** Without them, it is anonymous. */
  readonly credentials?: Credentials | undefined;
  /** The caller's frames, if it is interactive. None is read until the way to the node is found. */
  readonly input?: AsyncIterable<Uint8Array> | undefined;
}

const bodyParsers = new Map<Block, (json: unknown) => Parsed<unknown>>(
  Object.values<Operation>(operations).flatMap(({ body }) => (body ? [[body, parser(body)] as const] : [])),
);

export function parseParams<N extends OperationName>(name: N, params: Dictionary<string>): ParamsOf<N> {
  return readParams(operations[name].params, params) as ParamsOf<N>;
}

export function isOpenToStrangers(name: OperationName): boolean {
  const { permission }: Operation = operations[name];
  return permission === "anyone" || permission === "bearer";
}

/** `params` are its own, if they have been parsed already. */
export function parseRequest<N extends OperationName>(
  { name, params: sent, body }: Request<N>,
  params?: ParamsOf<N>,
): InputOf<N> {
  const { body: block, isBodyOptional, upload }: Operation = operations[name];
  if (upload) return { params: params ?? parseParams(name, sent), body } as InputOf<N>;
  const parse = block && bodyParsers.get(block);
  if (parse && isOpenToStrangers(name) && body.length > MOST_STRANGERS_BYTES)
    throw new DroverError(
      "too-large",
      `This request's body can be at most ${MOST_STRANGERS_BYTES >> 10} KiB.`,
    );
  return {
    params: params ?? parseParams(name, sent),
    body: parse && accepted("The request", parse(isBodyOptional && body.length === 0 ? {} : parseJson(body))),
  } as InputOf<N>;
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
  handlers: NodeHandlers<NoInfer<N>>,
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
  if (nestsDeeperThan(DEEPEST_BODY, body))
    throw new DroverError("invalid", `The request's body can nest at most ${DEEPEST_BODY} deep.`);
  try {
    const text = utf8.decode(body);
    return JSON.parse(text, /\\ud[89a-f]/i.test(text) ? refuseHalfCharacters : undefined);
  } catch (error) {
    // V8 quotes the text around a mistake, and a body may hold secrets.
    const problem = messageOf(error).replace(/, \.*".*"\.* is not valid JSON$/s, "");
    throw new DroverError("invalid", `The request's body is not JSON: ${problem}.`);
  }
}
