import fs from "node:fs";
import { join } from "node:path";
import { seconds, silentLogger, systemClock, systemRandom } from "@drover/base";
import { describeContract } from "../../../packages/client/lib/drivers/contract.suite.js";
import { builtInDrivers } from "../../../packages/client/lib/host/built-in-drivers.js";
import { runsKeptIn } from "../../../packages/client/lib/testing/process-runs.js";
import { pidsOf, signal } from "./support/process-rig.js";

const SCRIPT = 'until [ -s "$0" ]; do sleep 0.02; done; exit $(cat "$0")';

describeContract({
  name: "exec",
  isRemote: false,
  async open(root, folder) {
    const world = { clock: systemClock, random: systemRandom, log: silentLogger };
    const create = () => builtInDrivers(world, { dataDir: root }, root).find(({ name }) => name === "exec");
    const successor = create();
    return {
      driver: create(),
      successor,
      configOf: (runId) => ({ command: "sh", args: ["-c", SCRIPT, `/local/${runId}`] }),
      // For a moment after each fork there are two.
      running: (runId) => Math.min(1, pidsOf(`/local/${runId}`).length),
      finish: (runId, code) => fs.writeFileSync(join(folder.pathsOf("t").local, runId), String(code)),
      async close() {
        for (const runId of runsKeptIn(join(root, "exec"))) {
          const run = await successor.recover({ runId }, signal);
          await run.stop({ killSignal: "SIGKILL", timeout: seconds(5) }, signal);
          await run.destroy();
        }
      },
    };
  },
});
