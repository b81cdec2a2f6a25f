// Calls ECS, and tries again after what may pass. Every action here is safe to repeat.
import { Backoff, messageOf, type World } from "@drover/base";
import type { AwsAccount } from "../../aws/account.js";
import { type HttpReply, type HttpRequest, jsonObject, NoReplyError, quotable } from "../../aws/http.js";
import { sendSigned } from "../../aws/signing.js";
import type { Actions, Failure } from "./shapes.js";

const BACKOFF = { firstMs: 500, maxMs: 8000 };
const THROTTLED = ["ThrottlingException", "Throttling", "TooManyRequestsException", "RequestLimitExceeded"];
const STALE_CREDENTIALS = [
  "ExpiredTokenException",
  "UnrecognizedClientException",
  "InvalidSignatureException",
];

interface Trouble {
  /** ECS's name for it. Empty if ECS did not say. */
  readonly type: string;
  readonly text: string;
  readonly mayPass: boolean;
  readonly mayHaveActed: boolean;
  /** With a ConflictException, the tasks that the token has already started. */
  readonly resourceIds?: readonly string[];
}

export class EcsError extends Error {
  /** The last attempt's. */
  readonly trouble: Trouble;

  constructor(action: string, trouble: Trouble) {
    super(trouble.type ? `ECS refused ${action}: ${trouble.type}: ${trouble.text}` : trouble.text);
    this.trouble = trouble;
  }
}

export function isRefusal(error: unknown, ...types: string[]): error is EcsError {
  return error instanceof EcsError && types.includes(error.trouble.type);
}

export function describeFailure({ reason = "no reason given", detail }: Failure): string {
  return quotable(detail ? `${reason} (${detail})` : reason);
}

export interface Call {
  readonly region: string;
  readonly signal: AbortSignal;
  readonly attempts?: number;
  /** Told when an attempt fails, but may have taken effect. */
  readonly onDoubt?: () => void;
}

export class EcsApi {
  readonly #world: World;
  readonly #account: AwsAccount;

  constructor(world: World, account: AwsAccount) {
    this.#world = world;
    this.#account = account;
  }

  /** Throws an `EcsError`, or the signal's reason. */
  async call<A extends keyof Actions>(
    action: A,
    request: Actions[A]["request"],
    call: Call,
  ): Promise<Actions[A]["reply"]> {
    const { signal, attempts = 4 } = call;
    const backoff = new Backoff(this.#world, BACKOFF);
    for (let attempt = 1; ; attempt++) {
      const outcome = await this.#attempt(action, request, call);
      if ("reply" in outcome) return outcome.reply;
      const { trouble } = outcome;
      if (trouble.mayHaveActed) call.onDoubt?.();
      if (STALE_CREDENTIALS.includes(trouble.type)) this.#account.credentials.forget();
      if (!trouble.mayPass || attempt >= attempts) throw new EcsError(action, trouble);
      await backoff.wait(signal);
    }
  }

  async #attempt(
    action: string,
    body: object,
    { region, signal }: Call,
  ): Promise<{ reply: object } | { trouble: Trouble }> {
    try {
      const request: HttpRequest = {
        method: "POST",
        url: this.#account.endpoint("ecs", region),
        headers: {
          "content-type": "application/x-amz-json-1.1",
          "x-amz-target": `AmazonEC2ContainerServiceV20141113.${action}`,
        },
        body: JSON.stringify(body),
      };
      const credentials = await this.#account.credentials.get(signal);
      const answer = await sendSigned(
        this.#world.clock,
        request,
        { service: "ecs", region, credentials },
        signal,
      );
      const reply = answer.status === 200 && jsonObject(answer.text);
      return reply ? { reply } : { trouble: troubleIn(answer, request.url) };
    } catch (error) {
      signal.throwIfAborted();
      const mayPass = error instanceof NoReplyError;
      return {
        trouble: { type: "", text: messageOf(error), mayPass, mayHaveActed: mayPass && error.mayHaveArrived },
      };
    }
  }
}

function troubleIn({ status, text }: HttpReply, url: URL): Trouble {
  const { __type, Message, message = Message, resourceIds } = jsonObject(text) ?? {};
  const type = typeof __type === "string" ? quotable(__type.replace(/^.*#/, "")) : "";
  const isThrottled = status === 429 || THROTTLED.includes(type);
  const isTurnedAway =
    isThrottled || (status >= 400 && status < 500 && type !== "" && type !== "ServerException");
  return {
    type,
    text:
      typeof message === "string" ? quotable(message) : `${url.origin} answered ${status}, with no reason`,
    mayPass: isThrottled || status >= 500 || type === "ServerException" || type === "ExpiredTokenException",
    mayHaveActed: !isTurnedAway,
    ...(Array.isArray(resourceIds) && { resourceIds: resourceIds.map(String) }),
  };
}
