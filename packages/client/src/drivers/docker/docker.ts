import { DroverError, type World } from "@drover/base";
import type { DockerSettings } from "@drover/model";
import type { Driver } from "../driver.js";

export function dockerDriver(_world: World, _settings: DockerSettings, _stateDir: string): Driver {
  return {
    name: "docker",
    capabilities: { signals: true, fileIsolation: "image", remoteTasks: false },
    fingerprint: async () => ({ health: "undetected", description: "", attributes: {} }),
    start: () => Promise.reject(new DroverError("invalid", "docker")),
    recover: async () => undefined,
  };
}
