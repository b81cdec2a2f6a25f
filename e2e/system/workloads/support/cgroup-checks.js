// What both drivers promise with either version of cgroups. Each check takes an open `ProcessRig`.
import fs from "node:fs";
import { seconds } from "@drover/base";
import { expect } from "chai";
import { cgroupVersion } from "../../../../packages/client/lib/host/cgroups.js";
import { until } from "../../../support/waiting.js";
import { outcomeOf, pidsOf, resources, shell, signal } from "./process-rig.js";

const MIB = 1 << 20;
const hold = (mebibytes) => `dd if=/dev/zero of=/dev/null bs=${mebibytes}M count=1 2>/dev/null`;
const DAEMON = "(setsid sleep 601 </dev/null >/dev/null 2>&1 &)";

const daemons = (count) => until(`${count} daemons`, () => pidsOf("601").length === count);

export const cgroupChecks = {
  async "kills a task at its memory limit, and says so"(rig) {
    const exit = await rig.finish({ ...shell(`exec ${hold(48)}`), ...resources({}) });
    expect(exit).to.include({ exitCode: 137, signal: 9, isOutOfMemory: true });
    expect(await rig.finish({ ...shell("kill -s KILL $$"), ...resources({}) }))
      .to.include({ signal: 9 })
      .and.not.have.property("isOutOfMemory");
  },

  async "lets a task use its memory_max"(rig) {
    for (const memoryLimitMiB of [64, Infinity])
      expect(await rig.finish({ ...shell(hold(48)), ...resources({ memoryLimitMiB }) })).to.include({
        exitCode: 0,
      });
  },

  async "tells every later agent of a kill for memory that no agent saw"(rig) {
    await rig.start({ ...shell(hold(48)), ...resources({}) });
    await until("its end", () => rig.recorded("exit"));
    for (let agent = 0; agent < 2; agent++)
      expect(await (await rig.recover()).wait(signal)).to.include({ exitCode: 137, isOutOfMemory: true });
  },

  async "does not blame memory for a stop, when the kernel had killed only a child"(rig) {
    const run = await rig.start({
      ...shell(`trap '' INT; ${hold(48)}; echo up; sleep 600`),
      ...resources({}),
    });
    await rig.printed("up");
    await run.stop({ killSignal: undefined, timeout: 0 }, signal);
    expect(await run.wait(signal))
      .to.include({ signal: 9 })
      .and.not.have.property("isOutOfMemory");
  },

  async "gives a task a scope with its share of the CPU, its memory and no swap"(rig) {
    await rig.startIdle(resources({ cpuMhz: 2500, memoryLimitMiB: 64 }));
    const expected =
      cgroupVersion() === 2
        ? { "cpu.weight": 96, "memory.max": 64 * MIB, "memory.low": 32 * MIB, "memory.swap.max": 0 }
        : {
            "cpu.shares": 2500,
            "memory.limit_in_bytes": 64 * MIB,
            "memory.swappiness": 0,
          };
    for (const [name, value] of Object.entries(expected))
      expect(rig.setting(name), name).to.equal(String(value));
    const pid = await until("the task", () => pidsOf("600")[0]);
    const joined = fs.readFileSync(`/proc/${pid}/cgroup`, "utf8");
    const scopes = joined
      .split("\n")
      .filter((line) => line.endsWith(`/nomad.slice/${rig.allocationId}.t.scope`));
    expect(scopes).to.have.length(new Set(Object.values(rig.cgroups)).size);
  },

  async "keeps a task to its cores, and moves it when they change"(rig) {
    const coresOf = (pid) =>
      /Cpus_allowed_list:\s*(.*)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1];
    await rig.startIdle(resources({ cores: [1] }));
    const pid = await until("the task", () => pidsOf("600")[0]);
    const seen = [coresOf(pid)];
    const run = await rig.recover();
    for (const cores of [[0, 4000], []]) {
      await run.moveTo(cores);
      seen.push(coresOf(pid));
    }
    expect(seen).to.eql(["1", "0", coresOf("self")]);
  },

  async "counts what a task uses, children that have ended included"(rig) {
    const script = `${hold(20)}; head -c 3000000 /dev/zero >local/file; echo up; while :; do :; done`;
    const run = await rig.start({ ...shell(script), ...resources({}) });
    await rig.printed("up");
    await until("some CPU time", async () => (await run.usage()).userMs >= 20);
    const usage = await run.usage();
    expect(usage.peakBytes).to.be.within(20 * MIB, 32 * MIB);
    expect(usage.totalBytes).to.be.within(2 * MIB, 16 * MIB);
    expect(usage.rssBytes).to.be.below(usage.totalBytes);
    expect(usage)
      .to.include({ swapBytes: 0, throttledPeriods: 0, throttledMs: 0 })
      .and.have.property("cacheBytes");
  },

  async "kills a task's daemonised children with it, with no agent to help"(rig) {
    const config = rig.driverName === "exec" ? { pid_mode: "host" } : {};
    await rig.start(shell(`${DAEMON}; until [ -e local/go ]; do sleep 0.02; done`, config));
    await daemons(1);
    fs.writeFileSync(`${rig.paths.local}/go`, "");
    await daemons(0);
  },

  async "holds a command to the task's limit, and kills all that it started when its caller leaves"(rig) {
    const run = await rig.startIdle(resources({}));
    expect(await outcomeOf(await rig.exec(run, `exec ${hold(48)}`))).to.include({ code: 137 });
    const caller = new AbortController();
    const execution = await rig.exec(run, `${DAEMON}; sleep 602`, { until: caller.signal });
    await daemons(1);
    caller.abort();
    expect(await outcomeOf(execution)).to.include({ code: 137 });
    await daemons(0);
    await run.stop({ killSignal: "SIGTERM", timeout: seconds(60) }, signal);
    expect(await run.wait(signal)).to.include({ signal: 15 });
  },
};
