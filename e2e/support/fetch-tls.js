import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:https";
import { Readable } from "node:stream";

/** As `fetch`, which cannot be given a certificate. */
export async function fetchTls(url, files, { body, ...options }) {
  const [ca, cert, key] = [files.ca, files.cert, files.key].map((path) => readFileSync(path));
  const outgoing = request(url, { ...options, ca, cert, key }).on("error", () => {});
  const [response] = await once(outgoing.end(body), "response");
  const { statusCode: status, headers } = response;
  return new Response(status === 204 ? null : Readable.toWeb(response), { status, headers });
}
