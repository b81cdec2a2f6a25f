import { DroverError } from "@drover/base";
import { shown } from "./address.js";
import { type Call, exchange } from "./exchange.js";

/** It throws after the last chunk unless they add up to the digest that came before them. */
export async function* digested(call: Call): AsyncIterable<Uint8Array> {
  const [{ headers, body }, { createHash }] = await Promise.all([exchange(call), import("node:crypto")]);
  const hash = createHash("sha256");
  for await (const chunk of body) {
    hash.update(chunk);
    yield chunk;
  }
  if (headers.digest === `sha-256=${hash.digest("base64")}`) return;
  const message = `The snapshot from ${shown(call.settings.address)} does not match its Digest header.`;
  throw new DroverError("unavailable", message, { hint: "It was changed on the way. Save it again." });
}
