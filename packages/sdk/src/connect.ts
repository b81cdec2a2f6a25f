import { text } from "node:stream/consumers";
import { isOperation, type OperationName, operations } from "@drover/api";
import { type Dictionary, lookUp } from "@drover/base";
import { DEFAULT_NAMESPACE } from "@drover/model";
import { shown } from "./address.js";
import { ask, everyItem, watch } from "./answers.js";
import type { CallOptions, Client, Drover, Streamed } from "./drover.js";
import { eventsIn } from "./events.js";
import { execute } from "./exec.js";
import { type Call, deliver, exchange } from "./exchange.js";
import { unframe } from "./frames.js";
import { Pool } from "./pool.js";
import { type ConnectOptions, type Settings, settingsOf } from "./settings.js";
import { digested } from "./snapshots.js";

type Method = (input?: Dictionary<unknown>, options?: CallOptions) => unknown;

async function* bytes(call: Call): AsyncIterable<Uint8Array> {
  yield* (await exchange(call)).body;
}

const framed = (call: Call): AsyncIterable<Uint8Array> => unframe(bytes(call), call.onLoss);

async function whole(call: Call): Promise<unknown> {
  const isJson = operations[call.name].returns.contentType === "application/json";
  return isJson ? (await ask(call)).value : text(bytes(call));
}

const streams: Record<Streamed, (call: Call) => AsyncIterable<unknown>> = {
  "agent.monitor": framed,
  "agent.profile": bytes,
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
  const settings = settingsOf(options, options.env ?? process.env);
  return clientOf(settings, new Pool(settings.address));
}

function clientOf(settings: Settings, pool: Pool): Drover {
  const families: Record<string, Record<string, Method>> = {};
  for (const name of Object.keys(operations) as OperationName[]) {
    const [family = "", verb = ""] = name.split(".");
    (families[family] ??= {})[verb] = methodFor(name, settings, pool);
  }
  const client: Client = {
    address: shown(settings.address),
    namespace: settings.namespace ?? DEFAULT_NAMESPACE,
    region: settings.region,
    within: ({ namespace = settings.namespace, region = settings.region }) =>
      clientOf({ ...settings, namespace, region }, pool),
    closeIdleConnections: () => pool.closeIdle(),
    request: ({ method = "GET", path: url, headers = {}, body: payload }, { signal } = {}) =>
      deliver({ settings, pool, signal }, { method, url, headers, payload, changes: method !== "GET" }),
  };
  return { ...families, ...client } as Drover;
}

function methodFor(name: OperationName, settings: Settings, pool: Pool): Method {
  const method =
    (perform: (call: Call) => unknown): Method =>
    (input = {}, { signal, onLoss } = {}) =>
      perform({ settings, pool, name, input, signal, onLoss });
  const main = method(lookUp(streams, name) ?? whole);
  if (!isOperation(name, "read")) return main;
  const paging = "next_token" in operations[name].params && { all: method(everyItem) };
  return Object.assign(main, { withMeta: method(ask), watch: method(watch), ...paging });
}
