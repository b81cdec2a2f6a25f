import { childOf, DroverError, isAbort, type World } from "@drover/base";
import { toFailure } from "../failure.js";
import { type Caller, type Endpoint, endpoint } from "../network.js";
import { batcher, type Call, type Reply, type SharedMethod } from "./batches.js";
import type { Farewell } from "./farewell.js";

/**
 * Starts each call in the order of arrival, and sends each answer when it is ready. A call's signal is made only if
 * it is asked for: on Node 20, each has a hidden class of its own, and thousands of those slow all other code.
 */
export function sharedEndpoint<Request, Response>(
  { clock, log, farewell }: World & { readonly farewell?: Farewell },
  method: SharedMethod<Request, Response>,
  answer: (request: Request, signal: () => AbortSignal, caller: Caller) => Promise<Response>,
  sizeOf?: (response: Response) => number,
): Endpoint {
  return endpoint(method, async (stream, caller) => {
    const running = new Map<number, () => AbortController>();
    const reply = batcher<Reply<Response>>(clock, (Replies) => stream.send({ Replies }));

    farewell?.admit(() => stream.send({ Replies: [], IsLast: true }), caller.signal);

    const run = async ({ ID, Request: request }: Call<Request>): Promise<void> => {
      let child: ReturnType<typeof childOf> | undefined;
      const controller = (): AbortController => (child ??= childOf(caller.signal)).controller;
      running.set(ID, controller);
      try {
        const response = await answer(request, () => controller().signal, caller);
        reply({ ID, Response: response, Failure: null }, sizeOf?.(response));
      } catch (error) {
        if (child && isAbort(error, child.controller.signal)) return;
        if (!(error instanceof DroverError)) log.error({ err: error, method: method.path }, "a call failed");
        reply({ ID, Response: null, Failure: toFailure(error) });
      } finally {
        running.delete(ID);
        child?.release();
      }
    };

    for await (const { Calls, Abandoned } of stream) {
      if (!farewell?.isBegun) for (const call of Calls) void run(call);
      for (const id of Abandoned) running.get(id)?.().abort();
    }
  });
}
