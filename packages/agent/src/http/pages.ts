// Serves the web pages. They hold nothing of the cluster's, so they need no token. It is loaded for the first visit.
import { readFile } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import { DroverError, lookUp, quote, systemCode } from "@drover/base";
import type { Ui } from "../config/schema/ui.js";
import { sendJson, sendText } from "./responses.js";

/** The build puts it beside this file. */
const FOLDER = new URL("./ui/", import.meta.url);
const CONTENT_TYPES = { js: "text/javascript", css: "text/css", svg: "image/svg+xml", html: "text/html" };

export async function servePage(
  { UI: ui, Region }: { readonly UI: Ui; readonly Region: string },
  { method, url = "" }: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const [path = ""] = url.split("?", 1);
  if (!ui.Enabled)
    throw new DroverError("not-found", "The web pages are turned off on this agent, in its ui block.");
  if (method !== "GET" && method !== "HEAD")
    throw new DroverError("wrong-method", `Invalid method: ${quote(path)} takes GET.`);
  if (!path.startsWith("/ui/"))
    return void response.writeHead(307, { Location: `/ui/${url.slice(path.length)}` }).end();

  response.setHeader("Content-Security-Policy", policyOf(ui)).setHeader("Referrer-Policy", "same-origin");
  if (path === "/ui/settings.json")
    return sendJson(
      response,
      JSON.stringify({ Region, Label: ui.Label, Consul: ui.Consul, Vault: ui.Vault }),
      {},
    );
  // Any other path is a page's, which the script draws.
  const isAsset = path.startsWith("/ui/assets/");
  const name = isAsset ? path.slice("/ui/assets/".length) : "index.html";
  const contentType = lookUp(
    CONTENT_TYPES,
    isAsset ? (/^[\w-]+\.(js|css|svg)$/.exec(name)?.[1] ?? "") : "html",
  );
  const missing = new DroverError("not-found", `There is no file at ${quote(path)}.`);
  if (!contentType) throw missing;
  const text = await readFile(new URL(name, FOLDER), "utf8").catch((error: unknown) => {
    throw systemCode(error) === "ENOENT" || systemCode(error) === "ENAMETOOLONG" ? missing : error;
  });
  // An asset's name holds a hash of its text.
  response.setHeader("Cache-Control", isAsset ? "max-age=31536000, immutable" : "no-cache");
  sendText(response, `${contentType}; charset=utf-8`, text);
}

function policyOf({ ContentSecurityPolicy: policy }: Ui): string {
  const directives = Object.entries(policy).map(
    ([key, list]) => `${key.replace(/\B[A-Z]/g, "-$&").toLowerCase()} ${list.join(" ")}`,
  );
  // With the last, the browser itself refuses to take any text for markup.
  return [...directives, "base-uri 'none'", "require-trusted-types-for 'script'"].join("; ");
}
