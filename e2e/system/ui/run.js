// Runs this folder's tests, or mocha with the arguments given, where the browser can reach nothing else.
import { install } from "../debian.js";
import { requireRoot, runSealed } from "../sealed.js";

requireRoot();
await install("bubblewrap", "chromium", "fonts-dejavu-core", "iproute2");
const given = process.argv.slice(2);
process.exitCode = runSealed([
  "node_modules/.bin/mocha",
  ...(given.length > 0 ? given : ["e2e/system/ui/*.test.js"]),
]);
