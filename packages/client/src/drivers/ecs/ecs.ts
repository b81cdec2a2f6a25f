// Runs tasks on Amazon ECS. All that speaks to AWS is loaded at first use, and never while the driver is disabled.
import { DroverError, type ErrorCode, type World } from "@drover/base";
import type { AwsSettings } from "../../aws/settings.js";
import type { Driver, DriverFingerprint, Run, RunQuery, RunSpec } from "../driver.js";
import type { EcsCluster } from "./ecs-cluster.js";

export interface EcsSettings extends AwsSettings {
  readonly enabled: boolean;
  /** A name or an ARN. Empty for the cluster named "default". */
  readonly cluster: string;
}

export class EcsDriver implements Driver {
  readonly name = "ecs";
  readonly capabilities = { signals: false, fileIsolation: "image", remoteTasks: true } as const;
  readonly #world: World;
  readonly #settings: EcsSettings;
  #cluster: EcsCluster | undefined;

  constructor(world: World, settings: EcsSettings) {
    this.#world = { ...world, log: world.log.child({ driver: this.name }) };
    this.#settings = settings;
  }

  async fingerprint(): Promise<DriverFingerprint> {
    if (!this.#settings.enabled) return { health: "undetected", description: "disabled", attributes: {} };
    return (await this.#load("unavailable")).fingerprint();
  }

  async start(spec: RunSpec, signal: AbortSignal): Promise<Run> {
    return (await this.#load("invalid")).start(spec, signal);
  }

  async recover(query: RunQuery, signal: AbortSignal): Promise<Run | undefined> {
    return (await this.#load("unavailable")).recover(query, signal);
  }

  async #load(ifDisabled: ErrorCode): Promise<EcsCluster> {
    if (!this.#settings.enabled) throw new DroverError(ifDisabled, "ecs is disabled on this node");
    const { EcsCluster } = await import("./ecs-cluster.js");
    return (this.#cluster ??= new EcsCluster(this.#world, this.#settings));
  }
}
