import { type Cancel, childOf, DroverError, formatDuration, messageOf, toMillis } from "@drover/base";
import type { ImageReference } from "@drover/model";
import { followReports, type Report } from "../engine/streams.js";
import type { Site } from "../site.js";
import { type Credentials, withoutSecrets } from "./credentials.js";

const MIB = 1 << 20;

export class Progress {
  readonly #layers = new Map<string, { isDone: boolean; gotBytes: number; totalBytes: number }>();

  note({ id, status = "", progressDetail }: Report): void {
    // Only a layer's reports have details, even if empty.
    if (!id || !progressDetail) return;
    const layer = this.#layers.get(id) ?? { isDone: false, gotBytes: 0, totalBytes: 0 };
    this.#layers.set(id, layer);
    if (status === "Downloading") {
      layer.gotBytes = progressDetail.current ?? 0;
      layer.totalBytes = Math.max(progressDetail.total ?? 0, layer.gotBytes);
    } else if (status === "Download complete") layer.gotBytes = layer.totalBytes;
    layer.isDone = status === "Pull complete" || status === "Already exists";
  }

  toString(): string {
    const layers = [...this.#layers.values()];
    const sum = (key: "gotBytes" | "totalBytes"): string =>
      (layers.reduce((total, layer) => total + layer[key], 0) / MIB).toFixed(1);
    const done = layers.filter(({ isDone }) => isDone).length;
    return `Pulled ${done}/${layers.length} layers (${sum("gotBytes")}/${sum("totalBytes")} MiB)`;
  }
}

/** Gives up when the daemon has had nothing to report for `pull_activity_timeout`. */
export async function pull(
  { engine, world, settings: { pull_activity_timeout: patience } }: Site,
  wanted: { image: ImageReference; credentials: Credentials | undefined; onReport: (report: Report) => void },
  parent: AbortSignal,
): Promise<void> {
  const { image, credentials, onReport } = wanted;
  const { controller, release } = childOf(parent);
  const watch = (): Cancel =>
    world.clock.after(toMillis(patience), () =>
      controller.abort(
        new Error(`Nothing happened for ${formatDuration(patience)} (pull_activity_timeout).`),
      ),
    );
  let cancel = watch();
  try {
    const reports = await engine.stream("POST /images/create", controller.signal, {
      query: { fromImage: image.repository, tag: image.version },
      headers: credentials ? { "X-Registry-Auth": encode(credentials) } : {},
    });
    await followReports(reports, (report) => {
      cancel();
      cancel = watch();
      onReport(report);
    });
  } catch (error) {
    parent.throwIfAborted();
    throw new DroverError("unavailable", withoutSecrets(messageOf(error), credentials));
  } finally {
    cancel();
    release();
  }
}

/** Go's URL alphabet keeps the padding, which Node's drops. */
function encode(credentials: Credentials): string {
  return Buffer.from(JSON.stringify(credentials))
    .toString("base64")
    .replaceAll("+", "-")
    .replaceAll("/", "_");
}
