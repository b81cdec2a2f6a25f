// Looks at and makes mount points, in folders that tasks can write to.
import {
  closeSync,
  constants,
  fchmodSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  type Stats,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { DroverError, quote, systemCode } from "@drover/base";

const OTHERS_WRITE = 0o022;
const OPEN_TO_ALL = 0o055;
const STICKY = 0o1000;

export function statsOf(place: string): Stats | undefined {
  try {
    return lstatSync(place, { throwIfNoEntry: false });
  } catch (error) {
    if (["ENOTDIR", "ENAMETOOLONG"].includes(systemCode(error) ?? "")) return undefined;
    throw error;
  }
}

/** Where both have a folder, the task's gives it its mode, and so would open one that the host keeps closed. */
export function refuseOpening(own: string, hosts: string): void {
  const stats = statsOf(hosts);
  if (!stats?.isDirectory()) return;
  if ((stats.mode & OPEN_TO_ALL) !== OPEN_TO_ALL)
    throw new DroverError(
      "invalid",
      `nothing can be added to the host's ${quote(hosts)}, which is not open to all`,
    );
  for (const entry of readdirSync(own, { withFileTypes: true }))
    if (entry.isDirectory()) refuseOpening(join(own, entry.name), join(hosts, entry.name));
}

export function makeMountPoint(place: string, isFolder: boolean): string {
  if (!isFolder) writeFileSync(place, "", { flag: "wx" });
  else if (!statsOf(place)?.isDirectory()) makeFolder(place);
  return place;
}

function makeFolder(place: string): void {
  mkdirSync(place);
  // Whatever the umask, and through no link that may have taken its place.
  const fd = openSync(place, constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW);
  try {
    fchmodSync(fd, 0o755);
  } finally {
    closeSync(fd);
  }
}

/** By a user other than root. */
export function canBeReplaced(place: string, stats: Stats): boolean {
  const { uid, mode } = lstatSync(dirname(place));
  return uid !== 0 || ((mode & OTHERS_WRITE) !== 0 && ((mode & STICKY) === 0 || stats.uid !== 0));
}
