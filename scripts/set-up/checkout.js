// This runs before anything is installed, so it imports nothing from node_modules.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { filesUnder, manifestOf, packageFolders, root } from "../build/files.js";
import { GENERATED } from "../build/messages.js";

const STAMP = join(root, "node_modules/.cache/drover/built");

// Inside `npm install -g`, npm's own children inherit its settings. No dependency needs its install script.
const HERE_ONLY = [`--prefix=${root}`, "--global=false", "--location=project", "--no-dry-run"];
const INSTALL = ["ci", ...HERE_ONLY, "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"];

/** Ends the process if a step fails. */
export function setUp() {
  requireNode();
  if (!isInstalled()) step("Installing dependencies", "npm", INSTALL);

  // Taken before the build, so that an edit during it leaves the result stale.
  const sources = fingerprint(sourceFiles());
  const stamp = () => `${sources} ${fingerprint(builtFiles())}`;
  if (existsSync(STAMP) && readFileSync(STAMP, "utf8") === stamp()) return;
  step("Building", process.execPath, ["scripts/build.js"]);
  mkdirSync(dirname(STAMP), { recursive: true });
  writeFileSync(STAMP, stamp());
}

function requireNode() {
  const oldest = manifestOf(root).engines.node.replace(">=", "");
  if (process.versions.node.localeCompare(oldest, "en", { numeric: true }) < 0)
    fail(`drover needs Node ${oldest} or later, and this is ${process.versions.node}.`);
}

function isInstalled() {
  const { packages } = JSON.parse(readFileSync(join(root, "package-lock.json"), "utf8"));
  return Object.entries(packages).every(([path, { version, optional, link }]) => {
    if (!path.includes("node_modules/") || optional) return true;
    const folder = join(root, path);
    return existsSync(join(folder, "package.json")) && (link || manifestOf(folder).version === version);
  });
}

const inPackages = (name) => packageFolders().map((folder) => join(folder, name));

function sourceFiles() {
  const settings = ["package.json", "package-lock.json", "tsconfig.json"].map((name) => join(root, name));
  const folders = [...inPackages("src"), join(root, "proto"), join(root, "scripts")];
  const files = folders.flatMap(filesUnder).filter((path) => !path.startsWith(GENERATED));
  return [...settings, ...inPackages("package.json"), ...files];
}

function builtFiles() {
  return [GENERATED, ...inPackages("lib"), join(root, "dist")].flatMap(filesUnder);
}

/** Changes when a file is edited, added or removed. */
function fingerprint(paths) {
  const hash = createHash("sha256");
  for (const path of paths.toSorted()) {
    const stats = statSync(path, { throwIfNoEntry: false });
    hash.update(`${path} ${stats?.size} ${stats?.mtimeMs}\n`);
  }
  return hash.digest("hex");
}

/** All output goes to standard error, as scripts read a file name from that of `npm pack`. */
function step(doing, command, args) {
  console.error(`==> ${doing}`);
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ["ignore", 2, 2] });
  if (status !== 0) fail(`${doing} failed${error ? `: ${error.message}` : ""}.`);
}

function fail(message) {
  console.error(message);
  process.exit(1);
}
