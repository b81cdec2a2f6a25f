// What the driver asks of the daemon about containers, and the parts of the answers that it reads.
import type { Dictionary, Timestamp } from "@drover/base";
import { type Engine, tolerate } from "./engine.js";

export interface Container {
  readonly Id: string;
  /** The image's ID. */
  readonly Image: string;
  readonly Config: {
    readonly Labels: Dictionary<string>;
    readonly Tty: boolean;
    readonly StopSignal?: string;
  };
  readonly HostConfig?: { readonly LogConfig: { readonly Config: Dictionary<string> | null } };
  readonly NetworkSettings?: {
    /** By name. */
    readonly Networks: Dictionary<{ readonly IPAddress: string; readonly GlobalIPv6Address: string }> | null;
  };
  readonly State: {
    readonly Status: "created" | "running" | "paused" | "restarting" | "removing" | "exited" | "dead";
    readonly Running: boolean;
    readonly ExitCode: number;
    readonly OOMKilled: boolean;
    readonly FinishedAt: Timestamp;
  };
}

export interface ListedContainer {
  readonly Id: string;
  readonly ImageID: string;
  readonly Labels: Dictionary<string>;
  readonly State: Container["State"]["Status"];
  /** In Unix seconds. */
  readonly Created: number;
}

/** The body of a request to create one. */
export interface ContainerRequest {
  readonly HostConfig: Dictionary<unknown>;
  readonly [field: string]: unknown;
}

export function inspectContainer(
  engine: Engine,
  idOrName: string,
  signal: AbortSignal,
): Promise<Container | undefined> {
  return engine.call<Container>(`GET /containers/${idOrName}/json`, signal).catch(tolerate(404));
}

/** Those that have all of `labels`, whether or not they run. */
export function listContainers(
  engine: Engine,
  labels: Dictionary<string>,
  signal: AbortSignal,
): Promise<ListedContainer[]> {
  const label = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  return engine.call("GET /containers/json", signal, {
    query: { all: true, filters: JSON.stringify({ label }) },
  });
}

export interface CreatedContainer {
  readonly Id: string;
  /** Such as of a limit that the kernel lacks, and that the daemon has therefore dropped. */
  readonly Warnings: readonly string[] | null;
}

export function createContainer(
  engine: Engine,
  name: string,
  body: ContainerRequest,
  signal: AbortSignal,
): Promise<CreatedContainer> {
  return engine.call("POST /containers/create", signal, { query: { name }, body });
}

/** Kills it if it runs. Its unnamed volumes go with it. Safe to repeat. */
export async function removeContainer(engine: Engine, id: string, signal: AbortSignal): Promise<void> {
  await engine
    .call(`DELETE /containers/${id}`, signal, { query: { force: true, v: true } })
    .catch(tolerate(404));
}
