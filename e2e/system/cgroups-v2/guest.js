// Runs inside the test machine, and prints how each check of one place ended.
import { ProcessRig } from "../workloads/support/process-rig.js";
import { places } from "./places.js";

const [place] = process.argv.slice(2);
const rigs = {};
for (const [index, [driver, , check]] of places[place].entries()) {
  const rig = (rigs[driver] ??= await new ProcessRig().open(driver));
  const outcome = await check(rig)
    .finally(() => rig.sweep())
    .then(
      () => "passed",
      (error) => error.stack,
    );
  console.log(`\n${place} ${index}: ${JSON.stringify(outcome)}`);
}
