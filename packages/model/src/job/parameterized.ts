// A job that is run on request, and what a request may pass to it.
import { posix } from "node:path";
import { type Dictionary, quote } from "@drover/base";
import { about, block, type Infer, int, oneOf, string, strings } from "../schema/index.js";

export const MOST_PAYLOAD_BYTES = 16 << 10;

export const Parameterized = block("parameterized", {
  Payload: oneOf("optional", "required", "forbidden").default("optional"),
  MetaRequired: strings(),
  MetaOptional: strings(),
  /** Further dispatches wait their turn. 0 is no limit. */
  MaxConcurrent: int({ min: 0 }).since(3),
}).check(function* ({ MetaRequired, MetaOptional }) {
  const required = new Set(MetaRequired);
  const both = MetaOptional.filter((key) => required.has(key));
  if (both.length > 0)
    yield about(
      "MetaOptional",
      `Required and optional meta keys should be disjoint; both have ${listed(both)}.`,
    );
});
export type Parameterized = Infer<typeof Parameterized>;

export const DispatchPayload = block("dispatch_payload", {
  /** Within the task's `local` folder. Empty writes none. */
  File: string(),
}).check(function* ({ File }) {
  if (File !== "" && !payloadSteps(File))
    yield about("File", `file must name a file within the task's local folder; ${quote(File)} does not.`);
});

/** The names that lead from the task's `local` folder to the file. Undefined if no file there can be meant. */
export function payloadSteps(file: string): string[] | undefined {
  const [top, ...steps] = posix.join("local", file).split("/");
  const isName = (step: string): boolean =>
    step !== "" && !step.includes("\0") && Buffer.byteLength(step) < 256;
  return top === "local" && steps.length > 0 && steps.every(isName) ? steps : undefined;
}

/** Why a dispatch with these inputs is refused, if it is. Tools look for Nomad's words. */
export function dispatchRefusal(
  { Payload, MetaRequired, MetaOptional }: Parameterized,
  given: { readonly hasPayload: boolean; readonly meta: Dictionary<string> },
): string | undefined {
  if (Payload === "required" && !given.hasPayload)
    return "Payload is not provided but required by parameterized job";
  if (Payload === "forbidden" && given.hasPayload)
    return "Payload provided but forbidden by parameterized job";
  const permitted = new Set([...MetaRequired, ...MetaOptional]);
  const unpermitted = Object.keys(given.meta).filter((key) => !permitted.has(key));
  if (unpermitted.length > 0)
    return `Dispatch request included unpermitted metadata keys: ${listed(unpermitted)}`;
  const missing = MetaRequired.filter((key) => !Object.hasOwn(given.meta, key));
  return missing.length > 0 ? `Dispatch did not provide required meta keys: ${listed(missing)}` : undefined;
}

function listed(keys: readonly string[]): string {
  return `[${keys.map((key) => (/^[\w.-]+$/.test(key) ? key : quote(key))).join(" ")}]`;
}
