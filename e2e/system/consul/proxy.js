// Stands in front of a real Consul, and records every call. It supplies only what conda-forge's version lacks.
// All else passes through untouched, with the caller's own token, so it is Consul that allows or denies it.
import { once } from "node:events";
import { createServer, request } from "node:http";
import { text } from "node:stream/consumers";
import { freePort } from "../../support/ports.js";

export class ConsulProxy {
  /** Each is `{method, path, query, token, namespace, body}`, and gets a `status` once it is answered. */
  calls = [];
  #consul;
  #layers;
  #server = createServer(
    (incoming, outgoing) => void this.#serve(incoming, outgoing).catch(() => outgoing.destroy()),
  );

  /**
   * A layer is `(call, next) => reply`, and the first is outermost. A reply is `{status, headers, body}`. Bodies are
   * parsed where they are JSON.
   */
  constructor(consul, layers = []) {
    this.#consul = consul;
    this.#layers = layers;
  }

  async start(host = "127.0.0.1") {
    const port = await freePort();
    this.address = `${host}:${port}`;
    await once(this.#server.listen(port, host), "listening");
    return this;
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  /** Those that succeeded, and whose path begins so. */
  callsTo(prefix) {
    return this.calls.filter(({ path, status }) => status === 200 && path.startsWith(prefix));
  }

  async #serve(incoming, outgoing) {
    const url = new URL(incoming.url, "http://proxy");
    const query = Object.fromEntries(url.searchParams);
    const path = url.pathname;
    const raw = await text(incoming);
    const body = path.startsWith("/v1/kv/") ? raw : parsed(raw);
    const { "x-consul-token": token = query.token, "x-consul-namespace": header } = incoming.headers;
    const namespace = body?.Namespace || query.ns || header || "";
    const call = { method: incoming.method, path, query, token, namespace, body };
    this.calls.push(call);

    const hungUp = new AbortController();
    outgoing.once("close", () => hungUp.abort());
    const through = (depth) => (passed) =>
      this.#layers[depth]?.(passed, through(depth + 1)) ?? this.#forward(passed, hungUp.signal);
    const reply = await through(0)(call);
    call.status = reply.status;
    outgoing.writeHead(reply.status, reply.headers).end(spelt(reply.body));
  }

  async #forward({ method, path, query, token, body }, signal) {
    const url = `http://${this.#consul.address}${path}?${new URLSearchParams(query).toString()}`;
    const headers = token ? { "X-Consul-Token": token } : {};
    const outgoing = request(url, { method, headers, signal, agent: false }).on("error", () => {});
    const [incoming] = await once(outgoing.end(spelt(body)), "response");
    const own = Object.entries(incoming.headers).filter(([name]) => /^(x-consul-|content-type)/.test(name));
    return {
      status: incoming.statusCode,
      headers: Object.fromEntries(own),
      body: parsed(await text(incoming)),
    };
  }
}

function parsed(raw) {
  try {
    return /^\s*[[{]/.test(raw) ? JSON.parse(raw) : raw;
  } catch {
    return raw;
  }
}

function spelt(body = "") {
  return typeof body === "string" ? body : JSON.stringify(body);
}
