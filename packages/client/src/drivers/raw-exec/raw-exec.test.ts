import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { millis, seconds, systemClock } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { streamLog } from "../../files/streams.js";
import { identify } from "../../host/processes.js";
import { readIfPresent } from "../../host/system-files.js";
import { rawExecSettings, runsKeptIn, runSpecIn } from "../../testing/process-runs.js";
import { scratchAllocation, textOf } from "../../testing/scratch.js";
import { findTools } from "../process/programs.js";
import { RawExecDriver } from "./raw-exec.js";

describe("raw_exec", () => {
  const { signal } = new AbortController();
  let root, folder, settings, driver, runs;

  const shell = (script) => ({ config: { command: "sh", args: ["-c", script] } });
  const specOf = (parts) => runSpecIn(folder, { runId: `run${runs.length}`, ...parts });
  const track = (run) => (runs.push(run), run);
  const start = async (parts) => track(await driver.start(specOf(parts), signal));
  const finish = async (parts) => (await start(parts)).wait(signal);
  const output = (stream = "stdout", enough) =>
    textOf(
      streamLog(
        folder,
        { taskName: "t", stream },
        { origin: "start", offset: 0, followUntil: enough && signal },
        signal,
      ),
      enough,
    );
  const firstPid = async () => parseInt(await output("stdout", "\n"));
  const logFiles = async () => (await folder.list("alloc/logs")).map(({ name, size }) => `${name} ${size}`);
  const recover = (runId = "run0") => new RawExecDriver(systemClock, settings).recover({ runId }, signal);
  const recordPath = () => join(settings.stateDir, "run0/run.json");
  const record = () => JSON.parse(fs.readFileSync(recordPath(), "utf8"));
  const gone = async (pid) => {
    while (identify(pid)) await new Promise((resolve) => systemClock.after(5, resolve));
  };

  /** Starts a task from another process, which dies by SIGKILL at the given step. */
  async function startAndCrash(parts, step) {
    const url = (path) => JSON.stringify(new URL(path, import.meta.url));
    const program = `
      import { RawExecDriver } from ${url("./raw-exec.js")};
      import { RunFolder } from ${url("../process/run-folder.js")};
      const [settings, spec, step] = JSON.parse(process.argv[1]);
      const reach = (name) => name === step && process.kill(0, "SIGKILL");
      const { saveRecord } = RunFolder.prototype;
      RunFolder.prototype.saveRecord = function (record) {
        console.log(record.shim.pid);
        reach("spawned");
        saveRecord.call(this, record);
        reach("recorded");
      };
      await new RawExecDriver({}, settings).start(spec);
      reach("started");`;
    const args = ["--input-type=module", "-e", program, JSON.stringify([settings, specOf(parts), step])];
    const agent = spawn(process.execPath, args, { detached: true, stdio: ["ignore", "pipe", "inherit"] });
    const [[shimPid]] = await Promise.all([once(agent.stdout, "data"), once(agent, "exit")]);
    return parseInt(shimPid);
  }

  beforeEach(async () => {
    ({ root, folder } = await scratchAllocation());
    settings = rawExecSettings(join(root, "state"));
    driver = new RawExecDriver(systemClock, settings);
    runs = [];
  });

  afterEach(async () => {
    for (const run of runs) await run.stop({ killSignal: "SIGKILL", timeout: seconds(1) }, signal);
    fs.rmSync(root, { recursive: true });
  });

  it("runs in the task's folder, and reports the exit code once all output is kept", async () => {
    const exit = await finish(shell("pwd; echo again >/dev/stdout; printf oops >&2; exit 7"));
    expect(exit).to.include({ exitCode: 7, signal: 0 });
    expect([await output(), await output("stderr")]).to.eql([`${folder.pathsOf("t").task}\nagain\n`, "oops"]);
    await runs[0].destroy();
    expect(await recover()).to.equal(undefined);
  });

  for (const envSplits of [true, false]) {
    it(`passes any text in arguments and variables, ${envSplits ? "with" : "without"} env -S`, async () => {
      const tools = await findTools();
      driver = new RawExecDriver(systemClock, {
        ...settings,
        tools: { ...tools, envSplits: envSplits && tools.envSplits },
      });
      const texts = [
        "",
        " a  b ",
        "$HOME ${W0} `id` $(id)",
        `'"\\c\\_#`,
        "x\ny\n",
        "-i",
        "a=b",
        "é\u0081😀*",
      ];
      const env = Object.fromEntries([
        ["__proto__", "p"],
        ["-u", "dash"],
        ["IFS", "x"],
        ...texts.map((text, i) => [`a.b-${i} é`, text]),
      ]);
      const command = join(folder.pathsOf("t").local, "a=b c");
      fs.symlinkSync(process.execPath, command);
      const args = [
        "-p",
        "JSON.stringify([process.argv.slice(1), Object.entries(process.env)])",
        "--",
        ...texts,
      ];
      await finish({ config: { command: "a=b c", args }, env });
      const [seenArgs, seenEnv] = JSON.parse(await output());
      expect(seenArgs).to.eql(texts);
      expect(seenEnv).to.include.deep.members(Object.entries(env).filter(([name]) => name !== "__proto__"));
      expect(seenEnv.map(([name]) => name))
        .to.include("__proto__")
        .and.not.include.members(["WORDS"]);
    });
  }

  it("explains why a task cannot start, and leaves nothing behind", async () => {
    fs.writeFileSync(join(root, "plain"), "");
    fs.symlinkSync(join(root, "plain"), join(folder.pathsOf("t").local, "link"));
    fs.linkSync(join(root, "plain"), join(folder.pathsOf("t").local, "hard-link"));
    for (const [parts, message] of [
      [{ config: { command: "no-such-command" } }, '"no-such-command" could not be found'],
      [{ config: { command: "echo hi" } }, "arguments go in args"],
      [{ config: { command: "local/link" } }, "is not executable"],
      [{ config: { command: "hard-link" } }, "is not executable"],
      [{ config: { command: "sh", work_dir: "local" } }, "must be an absolute path"],
      [{ config: { command: "sh", oom_score_adj: -1 } }, "oom_score_adj must be"],
      [{ config: { comand: "sh" } }, 'Did you mean "command"?'],
      [{ config: { command: "sh", args: "-c" } }, "must be a list"],
      [{ config: { command: "sh", work_dir: "/no/such" } }, '"/no/such" does not exist'],
      [{ ...shell(""), env: { A: "\0" } }, "NUL"],
      [{ ...shell(""), env: { A: "x".repeat(3e6) } }, "larger than the system allows"],
      [{ ...shell(""), user: "no-such-user" }, 'cannot run as user "no-such-user"'],
    ]) {
      const error = await rejection(start(parts));
      expect(error.message).to.include(message);
      expect(error.code).to.equal("invalid");
    }
    expect(runsKeptIn(settings.stateDir)).to.eql([]);
  });

  it("makes a command in the task's folder executable, as a download is not", async () => {
    fs.writeFileSync(join(folder.pathsOf("t").local, "app"), "#!/bin/sh\nexit 4", { mode: 0o644 });
    expect(await finish({ config: { command: "app" } })).to.include({ exitCode: 4 });
  });

  it("keeps denied variables from a task, whoever set them", async () => {
    driver = new RawExecDriver(systemClock, { ...settings, denied_envvars: ["*_KEY", "a.b", "PWD"] });
    const hostEnv = { AWS_KEY: "1", KEY: "2" };
    await finish({ config: { command: "env" }, hostEnv, env: { MY_KEY: "3", "a.b": "4", axb: "5" } });
    expect(await output()).to.equal("KEY=2\naxb=5\n");
  });

  it("refuses a denied uid or gid, even the agent's own", async () => {
    for (const [kind, id] of [
      ["uid", process.getuid()],
      ["gid", process.getgid()],
    ]) {
      driver = new RawExecDriver(systemClock, {
        ...settings,
        [`denied_host_${kind}s`]: `4000000000, ${id}-${id + 1}`,
      });
      expect((await rejection(start(shell("")))).message).to.include(
        `running as ${kind} ${id} is disallowed`,
      );
    }
  });

  it("runs as the task's user when it is root, and refuses when it is not", async () => {
    const parts = {
      ...shell("echo $(id -un) $USER >/dev/stdout; touch local/x ../alloc/data/x"),
      user: "nobody",
    };
    if (process.getuid() !== 0) {
      expect((await rejection(start({ ...parts, user: "root" }))).message).to.include("not running as root");
      return;
    }
    expect(await finish(parts)).to.include({ exitCode: 0 });
    expect(await output()).to.equal("nobody nobody\n");
  });

  it("rotates logs at their exact size, keeps the newest, and resumes them on a restart", async () => {
    const logs = { maxFiles: 3, maxFileBytes: 10_000 };
    const lines = (from, to) => shell(`i=${from}; while [ $i -lt ${to} ]; do echo $i; i=$((i+1)); done`);
    await finish({ ...lines(1000, 4000), logs });
    await finish({ ...lines(4000, 9500), logs });
    expect(await logFiles()).to.eql([
      "t.stderr.0 0",
      "t.stdout.2 10000",
      "t.stdout.3 10000",
      "t.stdout.4 2500",
    ]);
    expect(await output()).to.equal(Array.from({ length: 4500 }, (_, i) => `${5000 + i}\n`).join(""));
  });

  it("writes no log through a link that a task left", async () => {
    const victim = join(root, "victim");
    fs.writeFileSync(victim, "");
    const logs = { maxFiles: 9, maxFileBytes: 4 };
    await finish({
      ...shell(`for i in 1 2; do ln -s ${victim} ../alloc/logs/t.stdout.$i; done; echo first`),
      logs,
    });
    await finish({ ...shell("echo second"), logs });
    expect(fs.readFileSync(victim, "utf8")).to.equal("");
  });

  it("writes and removes nothing through a link that has replaced the folder of logs", async () => {
    const { logs } = folder.pathsOf("t");
    fs.mkdirSync(join(root, "victim"));
    fs.writeFileSync(join(root, "victim/t.stdout.0"), "mine");
    const swap = `mv ${logs} ${logs}.old; ln -s ${root}/victim ${logs}; echo 0123456789`;
    await finish({ ...shell(swap), logs: { maxFiles: 1, maxFileBytes: 4 } });
    expect((await rejection(start(shell("echo x")))).message).to.include("should be a folder");
    expect(fs.readdirSync(join(root, "victim"))).to.eql(["t.stdout.0"]);
    expect(fs.readFileSync(join(root, "victim/t.stdout.0"), "utf8")).to.equal("mine");
  });

  it("does not walk through a folder that a task left under the name of an old log", async () => {
    const logs = { maxFiles: 1, maxFileBytes: 100 };
    await finish({ ...shell("cd ../alloc/logs; mkdir t.stdout.5; touch t.stdout.5/kept"), logs });
    await finish({ ...shell("echo next"), logs });
    expect(fs.readdirSync(join(folder.pathsOf("t").logs, "t.stdout.5"))).to.eql(["kept"]);
    expect(await logFiles()).to.include("t.stdout.6 5");
  });

  it("keeps no logs when they are disabled", async () => {
    expect(await finish({ ...shell("echo x"), logs: undefined })).to.include({ exitCode: 0 });
    expect(await logFiles()).to.eql([]);
  });

  it("interrupts a task to stop it", async () => {
    const run = await start({ config: { command: "sleep", args: [600] } });
    await run.stop({ killSignal: undefined, timeout: seconds(600) }, signal);
    expect(await run.wait(signal)).to.include({ exitCode: 130, signal: 2 });
    expect(await output("stderr")).to.equal("");
  });

  it("delivers signals, and kills a task that outstays its timeout", async () => {
    const run = await start(
      shell("trap 'echo hup' HUP; trap '' USR1; echo ready; sleep 600 & while :; do wait; done"),
    );
    await output("stdout", "ready");
    await run.signal("sighup");
    await output("stdout", "hup");
    await run.stop({ killSignal: "SIGUSR1", timeout: millis(20) }, signal);
    expect(await run.wait(signal)).to.include({ exitCode: 137, signal: 9 });
  });

  it("kills what a task leaves behind, and survives a task that kills its own group", async () => {
    expect(await finish(shell("sleep 600 & echo $!"))).to.include({ exitCode: 0 });
    await gone(await firstPid());
    expect(await finish(shell("kill -s KILL 0"))).to.include({ signal: 9 });
  });

  it("kills a child in a process group of its own, even with no cgroup", async () => {
    await finish({ config: { command: "bash", args: ["-c", "set -m; sleep 600 & echo $!"] } });
    const pid = await firstPid();
    await gone(pid);
    expect(identify(pid)).to.equal(undefined);
  });

  it("is not held up by a daemonised child that it has no cgroup to find", async () => {
    const daemon = `const c = child_process.spawn("sleep", ["600"], { detached: true, stdio: "inherit" }); c.unref(); c.pid`;
    expect(await finish({ config: { command: process.execPath, args: ["-p", daemon] } })).to.include({
      exitCode: 0,
    });
    process.kill(await firstPid());
  });

  it("ends a task whose shim was killed", async () => {
    const run = await start(shell("echo $$; exec sleep 600"));
    const pid = await firstPid();
    process.kill(record().shim.pid, "SIGKILL");
    expect((await run.wait(signal)).error).to.include("shim was killed");
    await gone(pid);
  });

  describe("after the agent is killed", () => {
    it("finds the task running, and can stop it", async () => {
      await startAndCrash(shell("trap 'echo bye; exit 3' INT; echo hi; sleep 600 & wait"), "started");
      await output("stdout", "hi");
      const run = track(await recover());
      await run.stop({ killSignal: undefined, timeout: seconds(600) }, signal);
      expect(await run.wait(signal)).to.include({ exitCode: 3 });
      expect(await output()).to.equal("hi\nbye\n");
    });

    it("finds the exit code and output of a task that ended meanwhile", async () => {
      await gone(
        await startAndCrash(
          shell("until [ -e ../go ]; do sleep 0.01; done; echo late; exit 5"),
          "started",
        ).finally(() => fs.writeFileSync(join(root, "alloc/a1/go"), "")),
      );
      expect(await (await recover()).wait(signal)).to.include({ exitCode: 5 });
      expect(await output()).to.equal("late\n");
    });

    for (const step of ["spawned", "recorded"]) {
      it(`knows that a shim which was only ${step} starts nothing`, async () => {
        const shimPid = await startAndCrash(shell("echo ran"), step);
        expect(await recover()).to.equal(undefined);
        await gone(shimPid);
        expect(await output()).to.equal("");
      });
    }

    it("touches no process whose pid was recorded before a reboot", async () => {
      await start(shell("echo $$; exec sleep 600"));
      const pid = await firstPid();
      fs.cpSync(join(settings.stateDir, "run0/task"), join(settings.stateDir, "old/task"));
      fs.writeFileSync(
        join(settings.stateDir, "old/run.json"),
        `${JSON.stringify({ ...record(), bootId: "earlier" })}\n`,
      );
      expect(await recover("old")).to.equal(undefined);
      await runs[0].signal("SIGTERM");
      expect(await runs[0].wait(signal), `process ${pid}`).to.include({ signal: 15 });
    });

    it("reads the first format of a run, and is not fooled by a reused pid", async () => {
      const bootId = readIfPresent("/proc/sys/kernel/random/boot_id")?.trim() ?? "";
      const write = (name, text) => fs.writeFileSync(join(settings.stateDir, "run0", name), `${text}\n`);
      fs.mkdirSync(join(settings.stateDir, "run0"), { recursive: true });
      write(
        "run.json",
        `{"version":1,"bootId":"${bootId}","shim":{"pid":${process.pid},"started":"1"},"cgroup":""}`,
      );
      write("task", `${process.pid} (a) b) S ${"0 ".repeat(18)}1 0`);
      const run = await recover();
      await run.signal("SIGKILL");
      expect((await run.wait(signal)).error).to.include("shim was killed");
      write("exit", "4");
      expect(await (await recover()).wait(signal)).to.include({ exitCode: 4 });
      write("run.json", '{"version":2}');
      expect((await rejection(recover())).code).to.equal("unreadable");
    });
  });
});
