import { text } from "node:stream/consumers";
import { isOperation, type OperationName, operations } from "@drover/api";
import { type Dictionary, lookUp } from "@drover/base";
import { DEFAULT_NAMESPACE } from "@drover/model";
import { ask, watch } from "./answers.js";
import type { CallOptions, Drover, Streamed } from "./drover.js";
import { eventsIn } from "./events.js";
import { execute } from "./exec.js";
import { type Call, exchange } from "./exchange.js";
import { unframe } from "./frames.js";
import { type ConnectOptions, type Settings, settingsOf } from "./settings.js";
import { digested } from "./snapshots.js";

type Method = (input?: Dictionary<unknown>, options?: CallOptions) => unknown;

async function* bytes(call: Call): AsyncIterable<Uint8Array> {
  yield* (await exchange(call)).body;
}

const framed = (call: Call): AsyncIterable<Uint8Array> => unframe(bytes(call));

async function whole(call: Call): Promise<unknown> {
  const isJson = operations[call.name].returns.contentType === "application/json";
  return isJson ? (await ask(call)).value : text(bytes(call));
}

const streams: Record<Streamed, (call: Call) => AsyncIterable<unknown>> = {
  "allocations.exec": execute,
  "allocations.snapshot": bytes,
  "events.stream": (call) => eventsIn(bytes(call)),
  "files.cat": bytes,
  "files.readAt": bytes,
  "files.stream": framed,
  "files.logs": framed,
  "jobs.runAction": execute,
  "snapshots.save": digested,
};

/** Makes a client. Nothing is sent until its first call, and it never needs closing. */
export function connect(options: ConnectOptions = {}): Drover {
  const settings = settingsOf(options, process.env);
  const families: Record<string, Record<string, Method>> = {};
  for (const name of Object.keys(operations) as OperationName[]) {
    const [family = "", verb = ""] = name.split(".");
    (families[family] ??= {})[verb] = methodFor(name, settings);
  }
  return { ...families, namespace: settings.namespace ?? DEFAULT_NAMESPACE } as Drover;
}

function methodFor(name: OperationName, settings: Settings): Method {
  const method =
    (perform: (call: Call) => unknown): Method =>
    (input = {}, { signal } = {}) =>
      perform({ settings, name, input, signal });
  const main = method(lookUp(streams, name) ?? whole);
  return isOperation(name, "read")
    ? Object.assign(main, { withMeta: method(ask), watch: method(watch) })
    : main;
}
