// One process of a trial, at a loopback address of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { Agent, request } from "node:http";

export class Member {
  #command;
  #log;
  #child;
  #exited;
  #pool = new Agent({ keepAlive: true });

  constructor({ name, address, port, folder, command }) {
    this.name = name;
    this.address = address;
    this.port = port;
    this.dataDir = `${folder}/${name}`;
    this.#command = command;
    this.#log = `${folder}/${name}.log`;
  }

  get pid() {
    return this.#child.pid;
  }

  get isRunning() {
    return this.#child?.exitCode === null && this.#child.signalCode === null;
  }

  get output() {
    return readFileSync(this.#log, "utf8");
  }

  start() {
    const [program, ...args] = this.#command;
    const log = openSync(this.#log, "a");
    const env = { PATH: process.env.PATH, CHECKPOINT_DISABLE: "1", HOST_SYS: "/nonexistent" };
    this.#child = spawn(program, args, { env, stdio: ["ignore", log, log] });
    this.#exited = once(this.#child, "exit");
    closeSync(log);
    return this;
  }

  signal(name) {
    this.#child.kill(name);
  }

  async kill(signal = "SIGKILL") {
    this.signal(signal);
    await this.#exited;
    this.#pool.destroy();
  }

  /** Gives the body as it came, and the index. It is lean, since it shares the cores with what it measures. */
  send(method, path, body, timeout = 120_000) {
    return new Promise((resolve, reject) => {
      const options = { host: this.address, port: this.port, method, path, agent: this.#pool, timeout };
      const outgoing = request(options, (response) => {
        const chunks = [];
        response.on("data", (chunk) => chunks.push(chunk)).on("error", reject);
        response.on("end", () => {
          const bytes = Buffer.concat(chunks);
          if (response.statusCode === 200)
            resolve({ bytes, index: Number(response.headers["x-nomad-index"]) });
          else reject(new Error(`${method} ${path}: ${response.statusCode} ${bytes.toString()}`));
        });
      });
      outgoing.on("timeout", () => outgoing.destroy(new Error(`${method} ${path}: no answer`)));
      outgoing.on("error", reject).end(body && JSON.stringify(body));
    });
  }

  async get(path) {
    return JSON.parse((await this.send("GET", path)).bytes);
  }
}
