import type { World } from "@drover/base";
import type { DockerSettings } from "@drover/model";
import type { Engine } from "./engine/engine.js";

/** What the parts of the driver share. */
export interface Site {
  readonly world: World;
  readonly settings: DockerSettings;
  readonly engine: Engine;
  /** The driver's own folder. */
  readonly stateDir: string;
  /** Tells this agent's containers from those of others that use the daemon. */
  readonly owner: string;
}
