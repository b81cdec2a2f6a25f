// npm run upgrade-test -- --from REF: upgrades a cluster from that commit to the working tree, and another half way and back.
import { parseArgs } from "node:util";
import { runSealed } from "../../system/sealed.js";
import { fetchBuild, prepareHosts } from "../builds.js";

const { from } = parseArgs({ options: { from: { type: "string" } } }).values;
if (!from) {
  console.error("Usage: npm run upgrade-test -- --from REF");
  process.exit(1);
}
await prepareHosts();
process.exitCode = runSealed(["node_modules/.bin/mocha", "--bail", "e2e/hosts/upgrade/*.test.js"], {
  OLD_BUILD: fetchBuild({ commit: from }),
  NEW_BUILD: fetchBuild(),
});
