import { DroverError, isAbort, mapValues, messageOf, quote } from "@drover/base";
import { type Artifact, readArtifactSource, showArtifactSource } from "@drover/model";
import type { TaskContext } from "../allocations/context.js";
import { destinationOf } from "../files/destination.js";
import { SECRETS_FOLDER, SHARED_FOLDER } from "../files/layout.js";
import type { Hook } from "../hooks.js";
import { event, HookFailure, said } from "../tasks/events.js";
import { interpolator } from "../tasks/interpolation.js";
import { environmentOf } from "../tasks/run-spec.js";
import type { ArtifactFetcher, ArtifactOrder } from "./fetcher.js";

const downloading = event("Downloading Artifacts", "Client is downloading artifacts");

/** In the job's order, so that a later one can add to an earlier one's files. */
export const artifacts: Hook<TaskContext> = {
  name: "artifacts",
  async setUp(context, signal) {
    let hasBegun = false;
    for (const [index, artifact] of context.task.Artifacts.entries()) {
      let code: DroverError["code"] = "invalid";
      try {
        const fetcher = context.allocation.node.host.artifacts;
        if (!fetcher) throw new Error("This node cannot download.");
        const order = orderOf(context, artifact);
        const step = stepOf(index, order, fetcher);
        if (context.record.doneSteps?.includes(step)) continue;
        if (!hasBegun) context.note(downloading);
        hasBegun = true;
        // What goes wrong from here on may be the other end's fault, and pass.
        code = "unavailable";
        await fetcher.fetch(order, signal);
        context.markDone(step);
      } catch (error) {
        if (isAbort(error, signal)) throw error;
        // As it was written: what is filled in may be secret.
        const source = quote(showArtifactSource(artifact.GetterSource));
        const message = `failed to download artifact ${source}: ${messageOf(error)}`;
        throw new HookFailure(code, said("Failed Artifact Download", "download_error", message));
      }
    }
  },
};

function orderOf(context: TaskContext, artifact: Artifact): ArtifactOrder {
  const { allocation, task, driver } = context;
  const { fileIsolation } = driver.capabilities;
  const { variables } = environmentOf(context);
  const interpolate = interpolator();
  const fill = (text: string): string => interpolate(text, (name) => variables.get(name));
  const { GetterMode: mode, RelativeDest } = artifact;
  const destination = destinationOf(fill(RelativeDest), allocation.folder.pathsOf(task.Name), fileIsolation);
  return {
    source: readArtifactSource(fill(artifact.GetterSource), mapValues(artifact.GetterOptions, fill), mode),
    headers: mapValues(artifact.GetterHeaders, fill),
    isInsecure: artifact.GetterInsecure,
    mode,
    destination,
    namesFile: mode === "file" && !RelativeDest.endsWith("/") && destination.steps.length > 1,
    user: artifact.Chown ? fill(task.User) || (fileIsolation === "chroot" ? "nobody" : "") : "",
  };
}

/** The secrets folder is in memory, so what was put in an earlier one has to be fetched again. */
function stepOf(index: number, { destination }: ArtifactOrder, fetcher: ArtifactFetcher): string {
  const [owner = "", folder] = destination.steps;
  if (owner === SHARED_FOLDER || folder !== SECRETS_FOLDER) return `artifact ${index}`;
  return `artifact ${index} in ${fetcher.identify(`${destination.root}/${owner}/${folder}`)}`;
}
