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
}

/** Empty on a system without /proc. */
export function mounts(): Mount[] {
  const unescape = (field: string): string =>
    field.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));
  return (readIfPresent("/proc/self/mounts")?.trim().split("\n") ?? []).map((line) => {
    const [device = "", path = "", type = ""] = line.split(" ").map(unescape);
    return { device, path, type };
  });
}

/** For facts that are merely nice to have: /sys refuses some reads, and sandboxes hide others. */
export function readIfReadable(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
}
