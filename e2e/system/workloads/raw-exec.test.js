// What raw_exec does only for an agent that is root.
import { execSync } from "node:child_process";
import fs from "node:fs";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { until } from "../../support/waiting.js";
import { cgroupChecks } from "./support/cgroup-checks.js";
import { outcomeOf, ProcessRig, shell } from "./support/process-rig.js";

describe("raw_exec, as root", () => {
  let rig;

  before(() => execSync("ip netns add raw-exec-test"));
  after(() => execSync("ip netns delete raw-exec-test"));
  beforeEach(async () => (rig = await new ProcessRig().open("raw_exec")));
  afterEach("leaves nothing", () => rig.close());

  it("gives a task and its commands their user, folder, network and oom_score_adj", async () => {
    const namespace = { path: "/run/netns/raw-exec-test", address: "10.9.9.9", hostname: "" };
    const script =
      "echo $(id -un) $(id -G) $PWD $(cat /proc/self/oom_score_adj; readlink /proc/self/ns/net) >/dev/stdout";
    const expected = `nobody 65534 /usr 500 net:[${fs.statSync(namespace.path).ino}]`;
    const config = { work_dir: "/usr", oom_score_adj: 500 };
    const network = { ports: [], namespace, dns: undefined };
    const run = await rig.start({ ...shell(`${script}; exec sleep 600`, config), user: "nobody", network });
    await rig.printed(expected);
    for (const hasTerminal of [false, true])
      expect((await outcomeOf(await rig.exec(run, script, { hasTerminal }))).stdout.trim()).to.equal(
        expected,
      );
  });

  it("says that it cannot give a task its network's resolver", async () => {
    const told = [];
    const network = {
      ports: [],
      namespace: undefined,
      dns: { Servers: ["10.9.9.53"], Searches: [], Options: [] },
    };
    await rig.finish({ ...shell(""), network, tell: (message) => told.push(message) });
    expect(told.join()).to.include("dns and hostname do not apply");
  });

  it("refuses a denied user, even by number", async () => {
    rig.configure({ options: { "user.denylist": "daemon", "user.checked_drivers": "raw_exec" } });
    expect((await rejection(rig.start({ ...shell(""), user: "1" }))).message).to.include(
      '"daemon" is disallowed',
    );
  });

  it("makes no cgroup with no_cgroups", async () => {
    rig.configure({ rawExec: { no_cgroups: true } });
    const { stdout } = await rig.finish(shell("cat /proc/self/cgroup"));
    expect(stdout).to.equal(fs.readFileSync("/proc/self/cgroup", "utf8"));
  });

  it("finds a task's processes where there is no hierarchy of version 2", async () => {
    const unified = /^\S+ (\/sys\/fs\/cgroup\/\S+) cgroup2 /m.exec(
      fs.readFileSync("/proc/self/mounts", "utf8"),
    )?.[1];
    // These tests have mounts of their own.
    if (unified) execSync(`mount -t tmpfs tmpfs ${unified}`);
    try {
      if (unified) expect(rig.cgroups).to.not.have.property("unified");
      await cgroupChecks["kills a task's daemonised children with it, with no agent to help"](rig);
      await until("its end", () => rig.recorded("exit"));
    } finally {
      if (unified) execSync(`umount ${unified}`);
    }
  });
});
