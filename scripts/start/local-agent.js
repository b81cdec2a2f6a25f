import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { get as httpGet } from "node:http";
import { delimiter, dirname, join } from "node:path";
import { json, text } from "node:stream/consumers";
import { root } from "../build/files.js";

export const BIN = join(root, "bin/drover.cjs");

/** The user's own settings may name a real cluster, and nothing here is meant for that. */
export const CLEAN_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(DROVER|NOMAD)_/.test(name)),
);

/** The example runs `node`, and this is one that is sure to work. */
const PATH = [dirname(process.execPath), process.env.PATH].join(delimiter);

/** Longer than a client gives any task to exit. */
const STOP_PATIENCE_MS = 60_000;

/** One agent process, whose configuration, log and data are in `folder`. */
export class LocalAgent {
  #args;
  #logPath;
  #child;

  constructor({ name, folder, flags = [], config }) {
    this.name = name;
    this.ports = { ...config.ports, dns: config.dns.port };
    this.url = `http://127.0.0.1:${config.ports.http}`;
    this.#logPath = join(folder, `${name}.log`);
    const path = join(folder, `${name}.json`);
    const all = { name, data_dir: join(folder, name), bind_addr: "127.0.0.1", ...config };
    writeFileSync(path, JSON.stringify(all, null, 2));
    this.#args = [BIN, "agent", ...flags, `-config=${path}`];
  }

  get pid() {
    return this.#child.pid;
  }

  get hasExited() {
    return this.#child !== undefined && (this.#child.exitCode ?? this.#child.signalCode) !== null;
  }

  get lastWords() {
    return readFileSync(this.#logPath, "utf8").trimEnd().split("\n").slice(-10).join("\n");
  }

  start() {
    const log = openSync(this.#logPath, "a");
    // In a group of its own, out of Ctrl-C's reach: a second signal would end it with its tasks still running.
    const options = { detached: true, stdio: ["ignore", log, log], env: { ...CLEAN_ENV, PATH } };
    this.#child = spawn(process.execPath, this.#args, options);
    this.exited = once(this.#child, "exit");
    closeSync(log);
  }

  async stop(signal) {
    if (this.#child === undefined) return;
    const timer = setTimeout(() => this.#child.kill("SIGKILL"), STOP_PATIENCE_MS);
    this.#child.kill(signal);
    await this.exited;
    clearTimeout(timer);
  }

  /** Not with `fetch`, which refuses ports such as 6000 and 10080. */
  async get(path, signal) {
    const response = await new Promise((resolve, reject) => {
      httpGet(this.url + path, { signal }, resolve).on("error", reject);
    });
    if (response.statusCode !== 200) throw new Error(await text(response));
    return json(response);
  }
}
