// The host's programs that lead into a sandbox, copied with their libraries so that they run in any root.
// A task decides what much of its own root holds, /etc/ld.so.preload and /etc/passwd included, so nothing that is
// still privileged may run there. Nor need its root hold these programs at all.
import { chmodSync, copyFileSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { DroverError } from "@drover/base";
import { outputOf, requireTool, type Tools } from "../process/programs.js";

const PROGRAMS = ["env", "setpriv", "setsid", "unshare"] as const;
const LOADER = "loader";

/** Each file arrives by a rename, since running sandboxes have the folder mounted. */
export async function installKit(folder: string, tools: Tools): Promise<void> {
  const files = new Map<string, string>(PROGRAMS.map((name) => [name, requireTool(tools, name)]));
  const listing = await outputOf("ldd", [...files.values()], { PATH: tools.path });
  if (listing === undefined)
    throw new DroverError("invalid", `ldd cannot list the libraries of ${PROGRAMS.join(", ")}`);
  // As in "libc.so.6 => /lib/libc.so.6 (0x7f00)". The loader is the one that is named by its path.
  for (const [, name = "", path = name] of listing.matchAll(/^\s+(\S+)(?: => (\S+))? \(0x/gm)) {
    if (path.startsWith("/")) files.set(name.startsWith("/") ? LOADER : name, path);
  }
  mkdirSync(folder, { recursive: true });
  // Whatever the umask: tasks run the last of them.
  chmodSync(folder, 0o755);
  for (const [name, path] of files) {
    copyFileSync(path, join(folder, `${name}.new`));
    renameSync(join(folder, `${name}.new`), join(folder, name));
  }
}

/** The command that runs one of them where the kit is mounted at `folder`. */
export function fromKit(folder: string, program: (typeof PROGRAMS)[number]): string[] {
  return [join(folder, LOADER), "--library-path", folder, join(folder, program)];
}
