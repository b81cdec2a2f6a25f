// Each protocol gives a tree of files, which is then cut to size, and written to the allocation.
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { formatDuration, present, toMillis, withDeadline, type World } from "@drover/base";
import { parseByteSize } from "@drover/model";
import type { Tree, TreeLimits } from "../files/tree.js";
import { writeTree } from "../files/write-tree.js";
import { verifier } from "./checksum.js";
import type { Download } from "./download.js";
import { downloadEnvironment } from "./environment.js";
import type { ArtifactOrder, FetcherSettings } from "./fetcher.js";
import { cloneTree } from "./git.js";
import { contentAt } from "./http.js";
import { findOwner } from "./owner.js";
import { placed, withinAllocation } from "./placement.js";
import { S3 } from "./s3.js";
import { treeOfFile } from "./unpack.js";

const TIMEOUTS = {
  http: ["HTTPReadTimeout", "http_read_timeout"],
  git: ["GitTimeout", "git_timeout"],
  s3: ["S3Timeout", "s3_timeout"],
} as const;

export class Downloader {
  readonly #world: World;
  readonly #settings: FetcherSettings;
  readonly #limits: TreeLimits;
  readonly #s3: S3;

  constructor(world: World, settings: FetcherSettings) {
    this.#world = world;
    this.#settings = {
      ...settings,
      env: downloadEnvironment(settings.env, settings.SetEnvironmentVariables),
    };
    this.#limits = {
      bytes: bytesOf(settings.DecompressionSizeLimit),
      files: settings.DecompressionFileCountLimit || Infinity,
    };
    this.#s3 = new S3(world, this.#settings);
  }

  async fetch(order: ArtifactOrder, signal: AbortSignal): Promise<void> {
    const { clock, random } = this.#world;
    const { stagingDir, env, DisableArtifactInspection } = this.#settings;
    const { headers, isInsecure, destination } = order;
    const owner = await findOwner(order.user, env, signal);
    const staging = join(stagingDir, random.uuid());
    const work = async (inTime: AbortSignal): Promise<void> => {
      try {
        const download = { staging, env, headers, isInsecure, limits: this.#limits, signal: inTime };
        const tree = placed(await this.#treeOf(order, download), order);
        const judged = DisableArtifactInspection ? tree : withinAllocation(tree);
        await writeTree(judged, destination.root, () => owner, inTime);
      } catch (error) {
        // Whatever was cut off has its own words for that.
        inTime.throwIfAborted();
        throw error;
      }
    };
    const [key, name] = TIMEOUTS[order.source.protocol];
    const timeout = this.#settings[key];
    await mkdir(staging, { recursive: true, mode: 0o700 });
    try {
      if (!timeout) return await work(signal);
      const reason = (): Error => new Error(`It took longer than ${name}, ${formatDuration(timeout)}.`);
      await withDeadline({ clock, signal, timeoutMs: toMillis(timeout), reason }, work);
    } finally {
      await rm(staging, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  async #treeOf({ source, mode }: ArtifactOrder, download: Download): Promise<Tree> {
    if (source.protocol === "git") return cloneTree(source, download);
    const verified = await verifier(source, download);
    if (source.protocol === "s3")
      return this.#s3.read(source, mode, download, (chunks) =>
        treeOfFile(verified(chunks), source, download),
      );
    const { HTTPMaxSize } = this.#settings;
    const [mostBytes, complaint] = [bytesOf(HTTPMaxSize), `It is larger than http_max_size, ${HTTPMaxSize}.`];
    const chunks = contentAt(source.url, download, { mostBytes, complaint });
    return treeOfFile(verified(chunks), source, download);
  }
}

function bytesOf(size = "0"): number {
  return present(parseByteSize(size), "the configuration has been checked") || Infinity;
}
