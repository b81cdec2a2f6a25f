// The promises of driver.ts, which every driver must keep. Add one in testing/driver-subjects.ts, or if it
// needs root, call this from a system test.
import { rmSync } from "node:fs";
import { seconds, systemRandom } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { realmAttribute } from "@drover/model";
import { expect } from "chai";
import { eventually } from "../testing/example-plugin.js";
import { runSpecIn } from "../testing/process-runs.js";
import { scratchAllocation } from "../testing/scratch.js";
import { DETACH } from "./driver.js";

export function describeContract(subject) {
  describe(`the driver contract, kept by ${subject.name}`, () => {
    let root, folder, rig, runId, ending, signal;

    before(async () => {
      ({ root, folder } = await scratchAllocation());
      rig = await subject.open(root, folder);
    });
    after(async () => {
      await rig?.close?.();
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    });
    beforeEach(() => {
      runId = systemRandom.uuid();
      ending = new AbortController();
      ({ signal } = ending);
    });
    afterEach(() => ending.abort());

    const watcher = (allocationId = "a1") => ({
      allocationId,
      taskName: "t",
      paths: folder.pathsOf("t"),
      logs: { maxFiles: 2, maxFileBytes: 1 << 20 },
    });
    async function start(driver = rig.driver, allocationId = "a1") {
      const spec = runSpecIn(folder, { runId, config: rig.configOf(runId), ...watcher(allocationId) });
      const run = await driver.start(spec, signal);
      await eventually(async () => (await rig.running(runId)) > 0);
      return run;
    }
    const recover = (handle) => rig.successor.recover({ runId, handle, watcher: watcher() }, signal);
    const stop = (run, killSignal = "SIGTERM") => run.stop({ killSignal, timeout: seconds(5) }, signal);
    async function exitAfterFinishing(run, exitCode) {
      const exit = run.wait(signal);
      await rig.finish(runId, exitCode);
      return exit;
    }

    it("is healthy, and says whether its tasks are remote", async () => {
      expect(await rig.driver.fingerprint()).to.include({ health: "healthy" });
      expect(rig.driver.capabilities.remoteTasks).to.equal(subject.isRemote);
    });

    it("gives a run's exit code as often as it is asked", async () => {
      const run = await start();
      expect(await exitAfterFinishing(run, 7)).to.include({ exitCode: 7, signal: 0 });
      expect(await run.wait(signal)).to.include({ exitCode: 7 });
    });

    it("has ended a run by the time that stop resolves, and lets stop and destroy be repeated", async () => {
      const run = await start();
      const exit = run.wait(signal);
      await stop(run);
      expect(await rig.running(runId)).to.equal(0);
      expect((await exit).error).to.equal(undefined);
      await stop(run);
      await run.destroy();
      await run.destroy();
    });

    it("leaves a run alone when a wait is aborted", async () => {
      const run = await start();
      const impatient = new AbortController();
      const waiting = rejection(run.wait(impatient.signal));
      impatient.abort();
      expect(await waiting).to.equal(impatient.signal.reason);
      expect(await exitAfterFinishing(run, 3)).to.include({ exitCode: 3 });
    });

    it("finds a run by its handle, and can then stop it", async () => {
      const found = await recover((await start()).handle);
      expect(await rig.running(runId)).to.equal(1);
      await stop(found);
      expect(await rig.running(runId)).to.equal(0);
    });

    it("finds a run whose handle was lost", async () => {
      await start();
      expect(await exitAfterFinishing(await recover(undefined), 4)).to.include({ exitCode: 4 });
    });

    it("finds the outcome of a run that ended unwatched", async () => {
      const { handle } = await start();
      await rig.finish(runId, 5);
      await eventually(async () => (await rig.running(runId)) === 0);
      expect(await (await recover(handle)).wait(signal)).to.include({ exitCode: 5 });
    });

    it("says that a run which never began is gone", async () => {
      expect(await recover(undefined)).to.equal(undefined);
    });

    it("takes signals only if it says so, and has no usage for a run that has ended", async () => {
      const run = await start();
      if (rig.driver.capabilities.signals) {
        await run.signal("SIGCONT");
        await stop(run);
        await run.signal("SIGHUP");
      } else {
        expect(await rejection(run.signal("SIGHUP"))).to.include({ code: "invalid" });
        await stop(run);
      }
      expect(await run.usage()).to.equal(undefined);
    });

    if (!subject.isRemote) return;

    it("names the same realm on every node that sees its tasks", async () => {
      const realmOf = async (driver) => (await driver.fingerprint()).attributes[realmAttribute(driver.name)];
      expect(await realmOf(rig.driver))
        .to.be.a("string")
        .and.equal(await realmOf(rig.successor));
    });

    it("makes one task of two starts with the same ID, from two nodes", async () => {
      const [first, second] = [await start(), await start(rig.successor, "a2")];
      expect(first.attributes).to.eql(second.attributes).and.not.eql({});
      await stop(second);
      expect(await rig.running(runId)).to.equal(0);
    });

    it("reports exit 0 on DETACH, and after that stops nothing", async () => {
      const run = await start();
      const exit = run.wait(signal);
      await stop(run, DETACH);
      expect(await exit).to.include({ exitCode: 0, signal: 0 });
      await stop(run);
      await run.destroy();
      const adopted = await recover(run.handle);
      expect(adopted.attributes).to.eql(run.attributes);
      expect(await exitAfterFinishing(adopted, 6)).to.include({ exitCode: 6 });
    });

    it("keeps apart those who watch one run on one node", async () => {
      const first = await start();
      const { handle } = first;
      const second = await rig.driver.recover({ runId, handle, watcher: watcher("a2") }, signal);
      const reaper = await rig.driver.recover({ runId, handle }, signal);
      const exit = second.wait(signal);
      for (const other of [first, reaper]) {
        await stop(other, DETACH);
        await other.destroy();
      }
      await rig.finish(runId, 8);
      expect(await exit).to.include({ exitCode: 8 });
    });

    it("stops a run for a node that has only its ID", async () => {
      await start();
      await stop(await rig.successor.recover({ runId, handle: undefined }, signal));
      expect(await rig.running(runId)).to.equal(0);
    });
  });
}
