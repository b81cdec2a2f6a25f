import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { boot } from "./cgroups-v2/machine.js";
import { places } from "./cgroups-v2/places.js";
import { INSTALL_TIMEOUT_MS } from "./workbench.js";

describe("cgroups v2, under qemu", () => {
  let folder, printed;

  before(async function () {
    this.timeout(2 * INSTALL_TIMEOUT_MS);
    folder = mkdtempSync(join(tmpdir(), "drover-machine-"));
    printed = await boot(folder);
  });
  after(() => rmSync(folder, { recursive: true, force: true }));

  for (const [place, checks] of Object.entries(places)) {
    describe(`for an agent in its ${place}`, () => {
      for (const [index, [driver, title]] of checks.entries()) {
        it(`${driver} ${title}`, () => {
          const outcome = new RegExp(`^${place} ${index}: (.*)`, "m").exec(printed)?.[1];
          expect(outcome ? JSON.parse(outcome) : printed.slice(-3000)).to.equal("passed");
        });
      }
    });
  }
});
