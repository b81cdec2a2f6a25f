// npm runs this after installing into a checkout, before packing, and when it installs from git.
import { lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { manifestOf, root } from "./build/files.js";
import { setUp } from "./set-up/checkout.js";

setUp();
if (isNestedGlobalInstall(process.env)) unlinkTemporaryClone(process.env.npm_config_global_prefix);

/**
 * For `npm install -g git+...`, npm runs a second `npm install` in a temporary clone, which inherits
 * `--global`. That one empties the package's folder, dependencies and all (so package.json bundles
 * them), and leaves in its place a link to the clone, which is soon deleted.
 */
function isNestedGlobalInstall({ _PACOTE_NO_PREPARE_, npm_config_global, npm_config_location }) {
  return _PACOTE_NO_PREPARE_ && (npm_config_global === "true" || npm_config_location === "global");
}

/** Gives the outer npm a real folder to unpack into. */
function unlinkTemporaryClone(prefix) {
  const installed = join(prefix, "lib/node_modules", manifestOf(root).name);
  if (!lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink()) return;
  if (realpathSync(installed) !== realpathSync(root)) return;
  unlinkSync(installed);
  mkdirSync(installed);
}
