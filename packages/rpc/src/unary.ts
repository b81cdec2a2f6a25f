// A unary call is a stream with one message each way.
import { childOf, DroverError } from "@drover/base";
import { type Caller, type Connection, type Endpoint, endpoint, type Method } from "./network.js";

export async function call<Out, In>(
  connection: Connection,
  method: Method<Out, unknown, never, In>,
  request: Out,
  signal: AbortSignal,
): Promise<In> {
  const { controller, release } = childOf(signal);
  try {
    const stream = connection.open(method, controller.signal);
    stream.send(request);
    for await (const response of stream) return response;
    throw new DroverError("unavailable", `${method.path} ended without an answer.`);
  } finally {
    controller.abort();
    release();
  }
}

export function unaryEndpoint<In, Out>(
  method: Method<never, In, Out>,
  answer: (request: In, caller: Caller) => Out | Promise<Out>,
): Endpoint {
  return endpoint(method, async (stream, caller) => {
    for await (const request of stream) {
      stream.send(await answer(request, caller));
      return;
    }
  });
}
