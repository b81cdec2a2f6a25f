// Asks a node for an operation's answer, down its session. Servers never dial clients.
import { changesAnything, type OperationName, type Request } from "@drover/api";
import {
  abortable,
  childOf,
  DroverError,
  unlessAborted,
  untilAborted,
  withDeadline,
  type World,
} from "@drover/base";
import { type AnswerPart, ERRAND, fromFailure, type InputPart, passInput, type Stream } from "@drover/rpc";
import type { Session } from "./sessions.js";

const ANSWER_TIMEOUT_MS = 10_000;

/** A user's operation, or the servers' own errand. */
export interface Asked extends Omit<Request, "name"> {
  readonly name: OperationName | typeof ERRAND;
}

export function isSafeToRepeat({ name }: Asked): boolean {
  return name === ERRAND || !changesAnything(name);
}

type AnswerStream = Stream<InputPart, AnswerPart>;

interface Answer {
  readonly stream: AnswerStream;
  readonly parts: AsyncIterator<AnswerPart>;
}

export class NodeCalls {
  readonly #world: World;
  readonly #waiting = new Map<string, (answer: Answer) => void>();

  constructor(world: World) {
    this.#world = world;
  }

  async *call(session: Session, asked: Asked, signal: AbortSignal): AsyncIterable<Uint8Array> {
    const { name, params, body, input } = asked;
    const { clock, random } = this.#world;
    const ID = random.uuid();
    const code = isSafeToRepeat(asked) ? "unavailable" : "outcome-unknown";
    const reason = (): Error => new DroverError(code, "The node did not answer.");
    const brokenOff = (): never => {
      throw new DroverError(code, "The connection to the node broke.");
    };
    const { controller: reading, release } = childOf(signal);
    try {
      const { stream, parts } = await withDeadline(
        { clock, signal, timeoutMs: ANSWER_TIMEOUT_MS, reason },
        (inTime) =>
          abortable<Answer>(inTime, (resolve) => {
            this.#waiting.set(ID, resolve);
            session.call({ ID, Operation: name, Params: params, Body: body });
            return () => this.#waiting.delete(ID);
          }),
      );
      if (input) passInput(stream, input, reading.signal);
      for (;;) {
        const part = await unlessAborted(parts.next().catch(brokenOff), signal);
        if (part.done) return brokenOff();
        if ("Chunk" in part.value) yield part.value.Chunk;
        else if ("Failure" in part.value) throw fromFailure(part.value.Failure);
        else if ("End" in part.value) return;
      }
    } finally {
      reading.abort();
      release();
      session.hangUp(ID);
    }
  }

  /** Hands a node's stream to the call that waits for it, and settles once the node has cancelled it. */
  async receive(stream: AnswerStream, cancelled: AbortSignal): Promise<void> {
    const parts = stream[Symbol.asyncIterator]();
    const first = await parts.next();
    const id = !first.done && "CallID" in first.value ? first.value.CallID : "";
    const deliver = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (!deliver) return;
    deliver({ stream, parts });
    await untilAborted(cancelled);
  }
}
