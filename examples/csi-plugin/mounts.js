// Each of these is safe to repeat, as CSI asks.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, rmdirSync } from "node:fs";
import { promisify } from "node:util";
import { failure } from "./failure.js";

/** Its error leaves the arguments out, since mount flags can be secret. */
export async function run(program, ...args) {
  await promisify(execFile)(program, args).catch((error) => {
    throw failure("INTERNAL", `${program}: ${error.stderr?.trim() || error.code}`);
  });
}

export function succeeds(program, ...args) {
  return run(program, ...args).then(
    () => true,
    () => false,
  );
}

export async function mount(source, target, options) {
  mkdirSync(target, { recursive: true });
  if (!(await succeeds("mountpoint", "-q", target))) await run("mount", "-o", options.join(), source, target);
}

export async function unmount(target) {
  if (await succeeds("mountpoint", "-q", target)) await run("umount", target);
}

export function publish(source, { targetPath, readonly }, flags = []) {
  return mount(source, targetPath, ["bind", ...flags, readonly ? "ro" : "rw"]);
}

export async function unpublish({ targetPath }) {
  await unmount(targetPath);
  if (existsSync(targetPath)) rmdirSync(targetPath);
}

export function fileSystemOf({ mount: wanted }) {
  if (!wanted) throw failure("INVALID_ARGUMENT", "this plugin offers file systems, and no block devices");
  return wanted;
}
