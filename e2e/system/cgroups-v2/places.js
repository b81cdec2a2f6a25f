// What is checked in each of the places where init.sh puts an agent: rows of a driver, a title and a check.
import fs from "node:fs";
import { expect } from "chai";
import { cgroupVersion } from "../../../packages/client/lib/host/cgroups.js";
import { cgroupChecks } from "../workloads/support/cgroup-checks.js";
import { resources, shell } from "../workloads/support/process-rig.js";

const KILLS = "kills a task at its memory limit, and says so";
const CGROUP = shell("cat /proc/self/cgroup");
const shared = (driver, ...titles) => titles.map((title) => [driver, title, cgroupChecks[title]]);
const ownCgroup = () => fs.readFileSync("/proc/self/cgroup", "utf8");

export const places = {
  host: [
    ...shared("exec", ...Object.keys(cgroupChecks)),
    ...shared("raw_exec", KILLS, "kills a task's daemonised children with it, with no agent to help"),
    [
      "raw_exec",
      "puts a task's scope in cgroup_parent, or else in nomad.slice",
      async (rig) => {
        expect(cgroupVersion()).to.equal(2);
        expect((await rig.finish(CGROUP)).stdout).to.equal(`0::/nomad.slice/${rig.allocationId}.t.scope\n`);
        rig.configure({ cgroupParent: "work.slice/jobs" });
        expect((await rig.finish(CGROUP)).stdout).to.equal(
          `0::/work.slice/jobs/${rig.allocationId}.t.scope\n`,
        );
      },
    ],
  ],
  container: [
    ...shared("exec", KILLS),
    [
      "raw_exec",
      "steps aside, and gives a task no core that the container lacks",
      async (rig) => {
        const { stdout } = await rig.finish({
          ...shell("grep Cpus_allowed_list /proc/self/status"),
          ...resources({ cores: [0] }),
        });
        expect([stdout, ownCgroup()]).to.eql(["Cpus_allowed_list:\t1\n", "0::/drover-agent\n"]);
      },
    ],
  ],
  unit: [
    ...shared("raw_exec", KILLS),
    [
      "raw_exec",
      "keeps its tasks inside the unit, however often it restarts",
      async (rig) => {
        expect((await rig.finish(CGROUP)).stdout).to.equal(
          `0::/unit/nomad.slice/${rig.allocationId}.t.scope\n`,
        );
        expect(ownCgroup()).to.equal("0::/unit/drover-agent\n");
      },
    ],
    [
      "exec",
      "says that it needs root",
      async ({ driver }) =>
        expect(await driver.fingerprint()).to.include({
          health: "undetected",
          description: "exec needs the agent to run as root",
        }),
    ],
  ],
};
