// The real machine, as Consul's mesh reaches it.
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { connect } from "node:net";
import {
  type Dictionary,
  DroverError,
  messageOf,
  type PeerAddress,
  systemCode,
  type World,
} from "@drover/base";
import type { Destination } from "../files/destination.js";
import { Listeners } from "../files/listeners.js";
import type { MeshHost, ProgramOutcome } from "./mesh-host.js";

/** Each costs the agent two descriptors, and counts against Consul's limit for this machine. */
const MOST_CONNECTIONS = 100;

export class SystemMesh implements MeshHost {
  readonly #world: World;
  readonly #listeners: Listeners;

  constructor(world: World) {
    this.#world = world;
    this.#listeners = new Listeners(world);
  }

  runConsul(args: readonly string[], env: Dictionary<string>, signal: AbortSignal): Promise<ProgramOutcome> {
    return new Promise((resolve, reject) => {
      execFile("consul", args, { env, signal, cwd: "/", killSignal: "SIGKILL" }, (error, stdout, stderr) => {
        if (signal.aborted) reject(signal.reason as Error);
        else if (systemCode(error) === "ENOENT")
          reject(new DroverError("invalid", "it needs the program consul, which is not on the agent's PATH"));
        // The error's own message has the command line, and so the token.
        else
          resolve({
            hasSucceeded: !error,
            stdout,
            stderr: stderr || (error ? `${error.code ?? error.signal}` : ""),
          });
      });
    });
  }

  relay(socket: Destination, target: () => PeerAddress): Promise<void> {
    return this.#listeners.open(socket, (near, others) => {
      if (others >= MOST_CONNECTIONS) return void near.destroy();
      const address = target();
      const far =
        "socketPath" in address ? connect(address.socketPath) : connect({ ...address, noDelay: true });
      far.on("error", (error) => {
        this.#world.log.debug({ problem: messageOf(error) }, "a task's connection to Consul has failed");
        near.destroy();
      });
      near.on("error", () => {}).on("close", () => far.destroy());
      near.pipe(far).pipe(near);
    });
  }

  endRelay(socket: Destination): void {
    this.#listeners.close(socket);
  }

  readFile(path: string): Promise<Uint8Array> {
    return readFile(path);
  }

  closeAll(): void {
    this.#listeners.closeAll();
  }
}
