import { readFileSync } from "node:fs";
import { systemCode } from "@drover/base";

/** The text of a small file, or undefined if it is not there. ESRCH is /proc's word for that. */
export function readIfPresent(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (["ENOENT", "ESRCH", "ENOTDIR"].includes(systemCode(error) ?? "")) return undefined;
    throw error;
  }
}

export interface Mount {
  readonly device: string;
  readonly path: string;
  readonly type: string;
  /** The folder of its file system that is seen at `path`. */
  readonly root: string;
  /** Those of the file system, not of this one mount. */
  readonly options: readonly string[];
}

/** Empty on a system without /proc. */
export function mounts(): Mount[] {
  const unescape = (field: string): string =>
    field.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));
  return (readIfPresent("/proc/self/mountinfo")?.trim().split("\n") ?? []).map((line) => {
    const fields = line.split(" ").map(unescape);
    const [root = "", path = ""] = fields.slice(3);
    const [type = "", device = "", options = ""] = fields.slice(fields.indexOf("-") + 1);
    return { device, path, type, root, options: options.split(",") };
  });
}

/** Whether `path` is `folder` or lies below it. Both are absolute and normal. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}

/** For facts that are merely nice to have: /sys refuses some reads, and sandboxes hide others. */
export function readIfReadable(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
}
