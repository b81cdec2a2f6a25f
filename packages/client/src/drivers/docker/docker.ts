// Runs tasks as Docker containers. On a machine with no daemon, this is all of the driver that is loaded.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf, type World } from "@drover/base";
import type { DockerSettings } from "@drover/model";
import { Latch } from "../../latch.js";
import type { Driver, DriverFingerprint } from "../driver.js";
import type { Dockyard } from "./dockyard.js";
import { endpointOf } from "./engine/endpoint.js";

/** The agent's start waits for the first answer. Later, a busy daemon must not be taken for a broken one. */
const [FIRST_PATIENCE_MS, LATER_PATIENCE_MS] = [2000, 10_000];

export function dockerDriver(world: World, settings: DockerSettings, stateDir: string): Driver {
  const detected = new Latch();
  let dockyard: Dockyard | undefined;

  async function load(): Promise<Dockyard> {
    const { Dockyard } = await import("./dockyard.js");
    return (dockyard ??= new Dockyard({
      world: { ...world, log: world.log.child({ driver: "docker" }) },
      settings,
      endpoint: endpointOf(settings, process.env),
      stateDir: resolve(stateDir),
    }));
  }

  const absent = (description: string): DriverFingerprint => ({
    health: detected.isSet ? "unhealthy" : "undetected",
    description,
    attributes: {},
  });

  return {
    name: "docker",
    capabilities: {
      signals: true,
      fileIsolation: "image",
      mounts: true,
      groupNetworks: true,
      remoteTasks: false,
    },
    async fingerprint() {
      try {
        const endpoint = endpointOf(settings, process.env);
        if ("socketPath" in endpoint && !existsSync(endpoint.socketPath))
          return absent(`Docker is not running: there is no ${endpoint.socketPath}.`);
        const attributes = await (
          await load()
        ).describe(detected.isSet ? LATER_PATIENCE_MS : FIRST_PATIENCE_MS);
        detected.set();
        return { health: "healthy", description: "Healthy", attributes };
      } catch (error) {
        return absent(messageOf(error));
      }
    },
    prefetch: async (spec, signal) => (await load()).prefetch(spec, signal),
    start: async (spec, signal) => (await load()).start(spec, signal),
    recover: async (query, signal) => (await load()).recover(query, signal),
    async tend(isKnown, signal) {
      await detected.wait(signal);
      await (await load()).tend(isKnown, signal);
    },
  };
}
