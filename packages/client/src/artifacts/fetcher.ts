import type { World } from "@drover/base";

export interface ArtifactSettings {
  readonly HTTPMaxSize?: string;
}

export type ArtifactFetcher = object;

export function artifactFetcher(
  _world: World,
  _settings: ArtifactSettings | undefined,
  _stateDir: string,
): ArtifactFetcher {
  return {};
}
