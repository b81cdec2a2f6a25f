// Downloads for tasks, on the real machine. All that does the work is loaded at first use.
import { existsSync, lstatSync } from "node:fs";
import { rm } from "node:fs/promises";
import type { Dictionary, Duration, World } from "@drover/base";
import type { Artifact, ArtifactSource } from "@drover/model";
import type { AwsSettings } from "../aws/settings.js";
import type { Destination } from "../files/destination.js";
import { bootId } from "../host/processes.js";
import type { Downloader } from "./downloader.js";

/** The client's `artifact` block. A limit that is zero, or left out, does not apply. */
export interface ArtifactSettings {
  readonly HTTPReadTimeout?: Duration;
  readonly HTTPMaxSize?: string;
  readonly GitTimeout?: Duration;
  readonly S3Timeout?: Duration;
  readonly DecompressionSizeLimit?: string;
  readonly DecompressionFileCountLimit?: number;
  readonly DisableArtifactInspection?: boolean;
  readonly SetEnvironmentVariables?: string;
}

export interface FetcherSettings extends ArtifactSettings, Omit<AwsSettings, "region"> {
  /** For archives and repositories on their way. No task can reach it. */
  readonly stagingDir: string;
}

/** An artifact with everything filled in. */
export interface ArtifactOrder {
  readonly source: ArtifactSource;
  readonly headers: Dictionary<string>;
  readonly isInsecure: boolean;
  readonly mode: Artifact["GetterMode"];
  readonly destination: Destination;
  /** Otherwise the destination is a folder. */
  readonly namesFile: boolean;
  /** Who is to own the files. Empty for the agent. */
  readonly user: string;
}

export interface ArtifactFetcher {
  /** Safe to repeat. Its errors quote no secret. */
  fetch(order: ArtifactOrder, signal: AbortSignal): Promise<void>;
  /** Changes when the folder is made or mounted anew, or the machine restarts. */
  identify(folder: string): string;
}

export function artifactFetcher(world: World, settings: FetcherSettings): ArtifactFetcher {
  const cleared = clearLeftovers(world, settings.stagingDir);
  let downloader: Downloader | undefined;
  return {
    async fetch(order, signal) {
      const { Downloader } = await import("./downloader.js");
      await cleared;
      await (downloader ??= new Downloader(world, settings)).fetch(order, signal);
    },
    identify(folder) {
      const { dev, ino, birthtimeMs } = lstatSync(folder);
      return [bootId(), dev, ino, birthtimeMs].join(":");
    },
  };
}

/** An agent that was killed may have left large files, or keys. */
async function clearLeftovers({ log }: World, folder: string): Promise<void> {
  if (!existsSync(folder)) return;
  await rm(folder, { recursive: true, force: true }).catch((err: unknown) =>
    log.warn({ err }, "cannot clear away unfinished downloads"),
  );
}
