// Answers in JSON: one at a time, or followed through blocking queries.
import { text } from "node:stream/consumers";
import { Backoff, DroverError, hasCode, systemClock, systemRandom } from "@drover/base";
import { shown } from "./address.js";
import type { Answer } from "./drover.js";
import { ADDRESS_HINT } from "./errors.js";
import { type Call, exchange } from "./exchange.js";

/** Long enough for an election, or for an agent to restart. */
const OUTAGE_PATIENCE_MS = 30_000;
const USUAL_PAGE = 500;

export async function ask(call: Call): Promise<Answer<unknown>> {
  const { status, headers, body } = await exchange(call);
  const json = await text(body);
  try {
    return {
      value: status === 204 ? null : JSON.parse(json),
      index: Number(headers["x-nomad-index"] ?? 0),
      // Node reads headers as Latin-1, and a token can hold a job's ID.
      nextToken: Buffer.from(String(headers["x-nomad-nexttoken"] ?? ""), "latin1").toString() || undefined,
    };
  } catch (cause) {
    const message = `The answer from ${shown(call.settings.address)} is not JSON.`;
    throw new DroverError("internal", message, { hint: ADDRESS_HINT, cause });
  }
}

/** Each page is read when the one before has been used up. */
export async function* everyItem(call: Call): AsyncIterable<unknown> {
  let { next_token } = call.input;
  do {
    const { value, nextToken } = await ask({
      ...call,
      input: { ...call.input, per_page: call.input.per_page ?? USUAL_PAGE, next_token },
    });
    yield* (value ?? []) as unknown[];
    next_token = nextToken;
  } while (next_token !== undefined);
}

export async function* watch(call: Call): AsyncIterable<unknown> {
  let answer = await ask(call);
  let seen = call.input.index;
  for (;;) {
    if (answer.index !== seen) yield answer.value;
    seen = answer.index;
    // An index of 0 would not block.
    answer = await askThroughOutage({ ...call, input: { ...call.input, index: Math.max(answer.index, 1) } });
  }
}

async function askThroughOutage(call: Call): Promise<Answer<unknown>> {
  const backoff = new Backoff({ clock: systemClock, random: systemRandom }, { firstMs: 50, maxMs: 1000 });
  let deadlineMs: number | undefined;
  for (;;) {
    try {
      // A retry does not block, so that a later outage is not counted as part of this one.
      return await ask(
        deadlineMs === undefined ? call : { ...call, input: { ...call.input, index: undefined } },
      );
    } catch (error) {
      deadlineMs ??= systemClock.monotonicMs() + OUTAGE_PATIENCE_MS;
      if (!hasCode(error, "unavailable") || systemClock.monotonicMs() > deadlineMs) throw error;
    }
    await backoff.wait(call.signal ?? new AbortController().signal);
  }
}
