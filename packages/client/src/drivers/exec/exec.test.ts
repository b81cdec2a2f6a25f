// What needs root is in e2e/system/workloads/.
import { systemClock } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { driverConfigs, parseExecSettings } from "@drover/model";
import { expect } from "chai";
import { ExecDriver } from "./exec.js";

describe("exec", () => {
  it("says why it cannot work, and starts nothing", async () => {
    const driver = new ExecDriver(systemClock, {
      ...parseExecSettings({}).record,
      stateDir: "unused",
      cgroups: undefined,
    });
    const lack = process.platform !== "linux" ? "Linux" : process.getuid() === 0 ? "cgroups" : "root";
    const { health, description, attributes } = await driver.fingerprint();
    expect([health === "healthy", attributes]).to.eql([false, {}]);
    expect(description).to.include(lack);
    expect(await rejection(driver.start({}))).to.include({ code: "invalid", message: description });
  });

  it("has its config checked, but for what the client has yet to fill in", () => {
    const problemsOf = (config) =>
      driverConfigs.exec({ command: "a", ...config }).problems.map(({ message }) => message);
    expect(
      problemsOf({
        pid_mode: "${meta.m}",
        cap_add: ["${meta.c}", "CAP_KILL"],
        work_dir: "${NOMAD_TASK_DIR}",
      }),
    ).to.eql([]);
    expect(problemsOf({ ipc_mode: "shared", cap_drop: ["net_rwa"], work_dir: "local" })).to.eql([
      "work_dir must be an absolute path.",
      'ipc_mode must be "private" or "host", not "shared".',
      '"net_rwa" is not a capability. Did you mean "net_raw"?',
    ]);
  });

  it("allows no capability when allow_caps is empty", () => {
    expect(parseExecSettings({ allow_caps: [] }).record.allow_caps).to.eql([]);
    expect(parseExecSettings({}).record.allow_caps).to.include("chown").and.not.include("net_raw");
  });
});
