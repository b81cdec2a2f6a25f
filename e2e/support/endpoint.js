// An agent as its callers see it, however it was started.
import { equal } from "node:assert/strict";
import { drover } from "./drover.js";
import { fetchTls } from "./fetch-tls.js";

export class Endpoint {
  constructor({ name, host, ports, access }) {
    this.access = access;
    this.host = host;
    this.name = name;
    this.ports = ports;
  }

  get url() {
    return `${this.access.tls ? "https" : "http"}://${this.host.address}:${this.ports.http}`;
  }

  /** What points a CLI at it. `prefix` is DROVER or NOMAD. */
  environment(prefix) {
    const { tls, token } = this.access;
    const settings = {
      ADDR: this.url,
      TOKEN: token,
      CACERT: tls?.ca,
      CLIENT_CERT: tls?.cert,
      CLIENT_KEY: tls?.key,
    };
    return Object.fromEntries(Object.entries(settings).map(([name, value]) => [`${prefix}_${name}`, value]));
  }

  fetch(path, options) {
    const { tls, token } = this.access;
    const headers = { ...(token && { "X-Nomad-Token": token }), ...options?.headers };
    const all = { signal: AbortSignal.timeout(20_000), ...options, headers };
    return tls ? fetchTls(this.url + path, tls, all) : fetch(this.url + path, all);
  }

  /** Gives the parsed body, and throws on anything but 200. */
  async api(method, path, body) {
    const response = await this.fetch(path, { method, ...(body && { body: JSON.stringify(body) }) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return JSON.parse(text);
  }

  get(path) {
    return this.api("GET", path);
  }

  /** Runs the CLI against this agent. */
  drover(args, options = {}) {
    return drover(args, { ...options, env: { ...this.environment("DROVER"), ...options.env } });
  }

  /** Runs a command line that must end with `code`. A `job` is its standard input. */
  async exits(code, line, job) {
    const result = await this.drover(line.split(" "), { input: JSON.stringify(job) });
    equal(result.code, code, `${line} exited with ${result.code}\n${result.stdout}${result.stderr}`);
    return result;
  }
}
