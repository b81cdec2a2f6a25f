// Where a job means, when it names a place for a task's file.
import { posix } from "node:path";
import { DroverError, quote } from "@drover/base";
import type { Driver } from "../drivers/driver.js";
import { PATHS_INSIDE, SHARED_FOLDER, type TaskPaths } from "./layout.js";

export interface Destination {
  /** The allocation's folder. */
  readonly root: string;
  /** Plain names, of which the first is the task's folder or the shared one. Any may be a link on disk. */
  readonly steps: readonly string[];
}

/**
 * `written` has been interpolated, so it may start with a path as the task sees it. Any other path, even an absolute
 * one, is from the task's folder. Throws if it leads outside that and the shared folder.
 */
export function destinationOf(
  written: string,
  paths: TaskPaths,
  isolation: Driver["capabilities"]["fileIsolation"],
): Destination {
  const [root, taskName] = [posix.dirname(paths.task), posix.basename(paths.task)];
  const rest = (prefix: string): string | undefined =>
    `${written}/`.startsWith(`${prefix}/`) ? written.slice(prefix.length) : undefined;
  const [base, path] = isolation === "none" ? [".", rest(root)] : [SHARED_FOLDER, rest(PATHS_INSIDE.shared)];
  const joined = path === undefined ? posix.join(taskName, written) : posix.join(base, path);
  const steps = joined.split("/").filter((step) => step !== "");
  // There, the task's folder is its root, and has the shared one in it.
  if (isolation === "chroot" && steps[0] === taskName && steps[1] === SHARED_FOLDER) steps.shift();
  if ((steps[0] === taskName || steps[0] === SHARED_FOLDER) && !written.includes("\0"))
    return { root, steps };
  throw new DroverError(
    "invalid",
    `The destination ${quote(written)} is outside the task's folder and alloc/.`,
  );
}
