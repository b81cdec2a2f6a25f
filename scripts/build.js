// `compile` transpiles each package into its lib/ folder, tests included, for mocha.
// `bundle` makes dist/, the installable product. With no argument, both run.
import { bundle } from "./build/bundle.js";
import { compile } from "./build/compile.js";
import { generateMessages } from "./build/messages.js";

const steps = { compile, bundle };
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(steps);

generateMessages();
for (const name of wanted) await steps[name]();
