import type { OperationName, Signatures } from "@drover/api";
import { type Dictionary, lookUp } from "@drover/base";
import type { Call, Family, Output } from "../drover.js";
import { eventsIn } from "../events.js";
import { unframe } from "../frames.js";
import { fromBase64 } from "./base64.js";
import { ask, type BrowserCall, type BrowserCallOptions, type BrowserSettings, bytes } from "./exchange.js";
import { execute } from "./exec.js";

/** They send or give what only Node's client handles. */
type Lacking =
  | `${"snapshots" | "metrics" | "volumeSnapshots"}.${string}`
  | `agent.${"monitor" | "profile"}`
  | "allocations.snapshot"
  | "jobs.dispatchPayload"
  | "volumes.delete";
type Offered = Exclude<OperationName, Lacking>;

export type BrowserDrover = {
  readonly [F in Family<Offered>]: {
    readonly [N in Offered as N extends `${F}.${infer Verb}` ? Verb : never]: Call<
      N,
      Output<N>,
      BrowserCallOptions
    >;
  };
};

const framed = (call: BrowserCall): AsyncIterable<Uint8Array> =>
  unframe(bytes(call), call.onLoss, fromBase64);

const streams: Partial<Record<Offered, (call: BrowserCall) => AsyncIterable<unknown>>> = {
  "allocations.exec": execute,
  "events.stream": (call) => eventsIn(bytes(call)),
  "files.cat": bytes,
  "files.readAt": bytes,
  "files.stream": framed,
  "files.logs": framed,
  "jobs.runAction": execute,
};

export function connectFromBrowser(signatures: Signatures, settings: BrowserSettings): BrowserDrover {
  const families: Record<string, Record<string, unknown>> = {};
  for (const [name, signature] of Object.entries(signatures)) {
    const [family = "", verb = ""] = name.split(".");
    const perform = lookUp(streams, name) ?? ask;
    (families[family] ??= {})[verb] = (
      input: Dictionary<unknown> = {},
      options?: BrowserCallOptions,
    ): unknown => perform({ name, signature, input, ...settings, ...options });
  }
  return families as BrowserDrover;
}
