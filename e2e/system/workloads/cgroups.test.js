// With this machine's cgroups, whichever they are. ../cgroups-v2.test.js boots a machine that has version 2.
import { execSync } from "node:child_process";
import fs from "node:fs";
import { dirname } from "node:path";
import { expect } from "chai";
import { CgroupParent } from "../../../packages/client/lib/host/cgroup-parent.js";
import { until } from "../../support/waiting.js";
import { cgroupChecks } from "./support/cgroup-checks.js";
import { allCgroups } from "./support/leftovers.js";
import { pidsOf, ProcessRig, shell, signal } from "./support/process-rig.js";

for (const driver of ["exec", "raw_exec"]) {
  describe(`${driver}, with this machine's cgroups`, () => {
    let rig;

    beforeEach(async () => (rig = await new ProcessRig().open(driver)));
    afterEach("leaves nothing", () => rig.close());

    for (const [title, check] of Object.entries(cgroupChecks)) it(title, () => check(rig));

    it("has the exit code and every line of a task that ended after its agent was killed", async () => {
      await rig.startAndCrash(
        shell("until [ -e local/go ]; do sleep 0.02; done; seq 100000; echo last >&2; exit 5"),
      );
      fs.writeFileSync(`${rig.paths.local}/go`, "");
      await until("its end", () => rig.recorded("exit"));
      expect(await (await rig.recover()).wait(signal)).to.include({ exitCode: 5, signal: 0 });
      expect([rig.output(), rig.output("stderr")]).to.eql([
        execSync("seq 100000", { encoding: "utf8" }),
        "last\n",
      ]);
    });

    it("removes the cgroups of a start that the agent's death cut short", async () => {
      await rig.startAndCrash(shell("echo ran"), "cgroups");
      expect(Object.values(rig.cgroups).map(fs.existsSync)).to.include(true).and.not.include(false);
      expect([await rig.recover(), rig.output()]).to.eql([undefined, ""]);
    });

    it("ends a task whose agent and shim were both killed", async () => {
      await rig.startAndCrash(shell("setsid sleep 601 & echo up; wait"));
      await until("the daemon", () => pidsOf("601").length > 0);
      process.kill(JSON.parse(rig.recorded("run.json")).shim.pid, "SIGKILL");
      expect((await (await rig.recover()).wait(signal)).error).to.include("shim was killed");
      expect(pidsOf("601")).to.eql([]);
    });

    it("shares a cgroup_parent with another agent, and makes it again if it has been tidied away", async () => {
      const own = /:memory:(.*)/.exec(fs.readFileSync("/proc/self/cgroup", "utf8"))?.[1] ?? "";
      const settings = { cgroupParent: `${own}/drover-test-${rig.allocationId}` };
      const older = new Set(allCgroups());
      const parents = new Set(
        Object.values(new CgroupParent(settings.cgroupParent).foldersOf("a", "t")).map(dirname),
      );
      const tidy = () => {
        for (let folder of parents) for (; !older.has(folder); folder = dirname(folder)) fs.rmdirSync(folder);
      };
      const [first, second] = [
        await new ProcessRig().open(driver, settings),
        await new ProcessRig().open(driver, settings),
      ];
      await first.finish(shell(""));
      tidy();
      const run = await first.startIdle();
      await second.finish(shell(""));
      await second.close();
      expect(await run.usage()).to.have.property("totalBytes");
      expect(Object.values(first.cgroups).filter(fs.existsSync).map(dirname)).to.include.members([
        ...parents,
      ]);
      await first.close();
      tidy();
    });
  });
}
