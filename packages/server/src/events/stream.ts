// One subscriber's stream: a line of JSON for each log entry that concerns it. Lines are rendered only as fast
// as they are read.
import type { Principal } from "@drover/acl";
import {
  ALL_NAMESPACES,
  ANY,
  type ClusterEvent,
  type EventFrame,
  type ParamsOf,
  denied,
  parseParams,
  type Request,
} from "@drover/api";
import { DroverError } from "@drover/base";
import type { Pass } from "../access/guard.js";
import { catchUp } from "../operations/reads.js";
import type { ServingContext } from "../operations/serving.js";
import type { Batch, EventBuffer, Reader } from "./buffer.js";
import { isShown, mayShow } from "./sight.js";
import { eventsIn, type Heading } from "./topics.js";

const HEARTBEAT_MS = 10_000;
const CHUNK_BYTES = 256 << 10;

type Subscription = ParamsOf<"events.stream">;

export async function* streamEvents(
  context: ServingContext,
  buffer: EventBuffer | undefined,
  request: Request<"events.stream">,
  signal: AbortSignal,
): AsyncIterable<Uint8Array> {
  if (!buffer)
    throw new DroverError(
      "invalid",
      "The event stream is turned off on this server, by enable_event_broker.",
    );
  const subscription = parseParams(request.name, request.params);
  const confirmed = subscription.stale ? undefined : await catchUp(context, context.route, signal);
  yield* context.guard.escort(request, signal, (pass) => {
    requireSight(pass.principal, subscription);
    return follow({ context, buffer, subscription, pass, confirmed }, signal);
  });
}

interface Following {
  readonly context: ServingContext;
  readonly buffer: EventBuffer;
  readonly subscription: Subscription;
  readonly pass: Pass;
  /** The signal of the leader that this server has caught up with. */
  readonly confirmed: AbortSignal | undefined;
}

async function* follow(following: Following, signal: AbortSignal): AsyncIterable<Uint8Array> {
  const { context, buffer, subscription, pass } = following;
  const { clock, route, state } = context;
  const isAsked = interestOf(subscription);
  const isWanted = (heading: Heading): boolean => isAsked(heading) && isShown(pass.principal.rights, heading);
  let { confirmed } = following;
  const reader = buffer.open(subscription.index);
  try {
    yield* chunksOf(line({}));
    for (let beatAtMs = clock.monotonicMs() + HEARTBEAT_MS; ;) {
      pass.signal.throwIfAborted();
      requireSight(pass.principal, subscription);
      const text = linesFrom(reader, (batch) => eventsIn(batch, isWanted, state.tables));
      if (text !== "" || clock.monotonicMs() >= beatAtMs) {
        // Heartbeats from a server that hears no news would pass for a quiet cluster.
        if (text === "" && confirmed?.aborted) confirmed = await catchUp(context, route, signal);
        beatAtMs = clock.monotonicMs() + HEARTBEAT_MS;
        yield* chunksOf(text || line({}));
      } else await buffer.news.nextWithin(clock, beatAtMs - clock.monotonicMs(), pass.signal);
    }
  } catch (error) {
    if (!(error instanceof DroverError) || signal.aborted) throw error;
    yield* chunksOf(line({ Error: { Code: error.code, Message: error.message } }));
  } finally {
    reader.close();
  }
}

/** A topic that is asked for by name must be one that can show something. */
function requireSight(principal: Principal, { namespace, topic: asked }: Subscription): void {
  for (const [topic = ""] of asked.map((one) => one.split(":")))
    if (!mayShow(principal.rights, topic, namespace))
      throw denied(principal, `the right to read ${topic === ANY ? "some topic" : `the topic ${topic}`}`);
}

function interestOf({ namespace, topic: asked }: Subscription): (heading: Heading) => boolean {
  const pairs = new Set(asked.map((one) => (one.includes(":") ? one : `${one}:${ANY}`)));
  return ({ Topic, Key, Namespace, FilterKeys }) => {
    if (Namespace !== "" && namespace !== ALL_NAMESPACES && Namespace !== namespace) return false;
    const isAsked = (key: string): boolean =>
      key !== "" && (pairs.has(`${Topic}:${key}`) || pairs.has(`${ANY}:${key}`));
    return isAsked(ANY) || isAsked(Key) || (FilterKeys?.some(isAsked) ?? false);
  };
}

/** About a chunk's worth, or "" if the reader has caught up. */
function linesFrom(reader: Reader, render: (batch: Batch) => ClusterEvent[]): string {
  let text = "";
  for (let batch; text.length < CHUNK_BYTES && (batch = reader.next());) {
    const Events = render(batch);
    if (Events.length > 0) text += line({ Index: batch.index, Events });
  }
  return text;
}

function line(frame: EventFrame): string {
  return `${JSON.stringify(frame)}\n`;
}

/** One entry's line can be larger than a message between agents may be. */
function* chunksOf(text: string): Iterable<Uint8Array> {
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
}
