import { childOf, DroverError, isAbort, type World } from "@drover/base";
import { toFailure } from "../failure.js";
import { type Endpoint, endpoint } from "../network.js";
import { batcher, type Call, type Reply, type SharedMethod } from "./batches.js";

/** Starts each call in the order of arrival, and sends each answer when it is ready. */
export function sharedEndpoint<Request, Response>(
  { clock, log }: World,
  method: SharedMethod<Request, Response>,
  answer: (request: Request, signal: AbortSignal) => Promise<Response>,
  sizeOf?: (response: Response) => number,
): Endpoint {
  return endpoint(method, async (stream, caller) => {
    const running = new Map<number, AbortController>();
    const reply = batcher<Reply<Response>>(clock, (Replies) => stream.send({ Replies }));

    const run = async ({ ID, Request: request }: Call<Request>): Promise<void> => {
      const { controller, release } = childOf(caller.signal);
      running.set(ID, controller);
      try {
        const response = await answer(request, controller.signal);
        reply({ ID, Response: response, Failure: null }, sizeOf?.(response));
      } catch (error) {
        if (isAbort(error, controller.signal)) return;
        if (!(error instanceof DroverError)) log.error({ err: error, method: method.path }, "a call failed");
        reply({ ID, Response: null, Failure: toFailure(error) });
      } finally {
        running.delete(ID);
        release();
      }
    };

    for await (const { Calls, Abandoned } of stream) {
      for (const call of Calls) void run(call);
      for (const id of Abandoned) running.get(id)?.abort();
    }
  });
}
