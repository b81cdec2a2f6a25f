// Boots Debian's cloud kernel under qemu, with no network and a root in memory that is made of this machine's programs.
import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { install } from "../debian.js";
import { succeed } from "../workbench.js";

const KERNEL = join(tmpdir(), `drover-test-kernel-${process.getuid()}`);
// BusyBox stands in for the rest.
const PROGRAMS = "bash bwrap dash dd env getent id ldd mount nsenter setpriv setsid unshare".split(" ");

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const shell = async (cwd, script) => (await succeed(cwd, "sh", "-ec", script)).stdout;

/** Runs init.sh, and gives all that the machine printed. `folder` is for its files. */
export async function boot(folder) {
  await install("bubblewrap", "busybox-static", "qemu-system-x86");
  const root = join(folder, "root");
  await Promise.all([fetchKernel(folder), fill(root)]);
  await shell(root, "find . | busybox cpio -o -H newc >../initrd");
  const machine = ["-accel", "tcg", "-smp", "2", "-m", "1024", "-nic", "none", "-nographic", "-no-reboot"];
  const system = [
    "-kernel",
    KERNEL,
    "-initrd",
    "initrd",
    "-append",
    "console=ttyS0 loglevel=0 panic=-1 mitigations=off",
  ];
  return (await succeed(folder, "timeout", "280", "qemu-system-x86_64", ...machine, ...system)).stdout;
}

/** Unpacked, since installing a kernel would change how this machine boots. */
async function fetchKernel(folder) {
  if (existsSync(KERNEL)) return;
  const download = `apt-get download $(apt-cache depends linux-image-cloud-amd64 | awk '/Depends/ { print $2 }')`;
  await shell(folder, `${download} || { apt-get -qq update; ${download}; }`);
  await shell(folder, "dpkg-deb --fsys-tarfile linux-image-*.deb | tar -x --wildcards './boot/vmlinuz-*'");
  renameSync(join(folder, "boot", readdirSync(join(folder, "boot"))[0]), KERNEL);
}

async function fill(root) {
  const place = (path) => (mkdirSync(dirname(join(root, path)), { recursive: true }), join(root, path));
  const programs = (await shell("/", `which ${PROGRAMS.join(" ")} busybox`)).trim().split("\n");
  for (const path of programs) copyFileSync(path, place(`usr/bin/${basename(path)}`));
  copyFileSync(process.execPath, place("usr/bin/node"));
  const libraries = await shell("/", `ldd ${programs.join(" ")} '${process.execPath}' 2>/dev/null || true`);
  for (const path of new Set(libraries.match(/\/\S+(?= \(0x)/g))) copyFileSync(path, place(path));
  symlinkSync("usr/bin", place("bin"));
  symlinkSync("dash", place("usr/bin/sh"));
  writeFileSync(place("etc/passwd"), "root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n");
  copyFileSync(here("init.sh"), place("init"));
  chmodSync(place("init"), 0o755);

  // One file, since Node loads hundreds too slowly here.
  await build({
    entryPoints: [here("guest.js")],
    outfile: place("test/guest.mjs"),
    bundle: true,
    format: "esm",
    platform: "node",
    banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
  });
  const scripts = here("../../../packages/client/lib/drivers/process/");
  for (const name of readdirSync(scripts).filter((one) => one.endsWith(".sh")))
    copyFileSync(join(scripts, name), place(`test/${name}`));
}
