import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { seconds, systemClock } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { identify } from "../../host/processes.js";
import { eventually } from "../../testing/example-plugin.js";
import { outcomeOf, rawExecSettings, runSpecIn } from "../../testing/process-runs.js";
import { scratchAllocation } from "../../testing/scratch.js";
import { RawExecDriver } from "./raw-exec.js";

describe("a command beside a raw_exec task", () => {
  const { signal } = new AbortController();
  let root, spec, run, caller;

  const driver = () => new RawExecDriver(systemClock, rawExecSettings(join(root, "state")));
  const exec = (argv, hasTerminal = false) => run.exec({ argv, hasTerminal, spec }, caller.signal);
  const shell = (script, hasTerminal) => exec(["sh", "-c", script], hasTerminal);
  const stop = () => run.stop({ killSignal: "SIGKILL", timeout: seconds(5) }, signal);
  const firstPid = async ({ stdout }) => parseInt((await once(stdout, "data"))[0]);
  const gone = (pid) => eventually(async () => identify(pid) === undefined);

  beforeEach(async () => {
    const scratch = await scratchAllocation();
    root = scratch.root;
    spec = runSpecIn(scratch.folder, { config: { command: "sleep", args: ["600"] }, env: { "a.b": "it's" } });
    run = await driver().start(spec, signal);
    caller = new AbortController();
  });

  afterEach(async () => {
    caller.abort();
    await stop();
    fs.rmSync(root, { recursive: true });
  });

  it("has the task's folder and variables, its own streams and its exit code, under a later agent too", async () => {
    run = await driver().recover({ runId: spec.runId }, signal);
    const execution = await shell("pwd; cat /dev/stdin >/dev/stdout; echo oops >/dev/stderr; exit 3");
    execution.stdin.end("given\n");
    expect(await outcomeOf(execution)).to.eql({
      stdout: `${spec.paths.task}\ngiven\n`,
      stderr: "oops\n",
      code: 3,
    });
    expect((await outcomeOf(await exec(["printenv", "a.b"]))).stdout).to.equal("it's\n");
  });

  it("reports a missing command and a signal as a shell does, and takes input after its end", async () => {
    const missing = await outcomeOf(await exec(["/no-such-command"]));
    expect(missing).to.include({ code: 127 });
    expect(missing.stderr).to.include("no-such-command");
    const execution = await shell("kill -s TERM 0");
    expect(await outcomeOf(execution)).to.eql({ stdout: "", stderr: "", code: 143 });
    execution.stdin.write("late");
  });

  it("is held back while nothing reads, and loses nothing", async () => {
    const execution = await shell("touch begun; head -c 8000000 /dev/zero; touch ended");
    await eventually(async () => execution.stdout.writableNeedDrain);
    expect(fs.readdirSync(spec.paths.task)).to.include("begun").and.not.include("ended");
    expect((await outcomeOf(execution)).stdout).to.have.length(8e6);
  });

  it("keeps its output for a reader who comes after it has ended", async () => {
    const execution = await shell("head -c 100000 /dev/zero");
    await execution.exitCode();
    expect((await outcomeOf(execution)).stdout).to.have.length(1e5);
  });

  it("is refused once the task has ended", async () => {
    await stop();
    expect(await rejection(shell(""))).to.include({ code: "conflict" });
  });

  for (const hasTerminal of process.platform === "linux" ? [false, true] : [false]) {
    describe(hasTerminal ? "with a terminal" : "with pipes", () => {
      const PARENT = "trap '' HUP; sleep 600 & echo $!";

      it("takes what it started with it when it ends", async () => {
        const { stdout, code } = await outcomeOf(await shell(PARENT, hasTerminal));
        expect(code).to.equal(0);
        await gone(parseInt(stdout));
      });

      for (const [cause, end] of Object.entries({
        "its caller aborts": () => caller.abort(),
        "the task ends": stop,
      })) {
        it(`is killed when ${cause}`, async () => {
          const execution = await shell(`${PARENT}; wait`, hasTerminal);
          const pid = await firstPid(execution);
          const outcome = outcomeOf(execution);
          await end();
          expect(await outcome).to.include({ code: 137 });
          await gone(pid);
        });
      }

      it("is killed when its agent is, however silent", async () => {
        const program = `
          import { systemClock } from ${JSON.stringify(import.meta.resolve("@drover/base"))};
          import { RawExecDriver } from ${JSON.stringify(import.meta.resolve("./raw-exec.js"))};
          const [settings, command] = JSON.parse(process.argv[1]);
          const { signal } = new AbortController();
          const run = await new RawExecDriver(systemClock, settings).recover(command.spec, signal);
          (await run.exec(command, signal)).stdout.pipe(process.stdout);`;
        const command = { argv: ["sh", "-c", `${PARENT}; wait`], hasTerminal, spec };
        const given = JSON.stringify([rawExecSettings(join(root, "state")), command]);
        const agent = spawn(process.execPath, ["--input-type=module", "-e", program, given]);
        const pid = await firstPid(agent);
        agent.kill("SIGKILL");
        await gone(pid);
      });

      if (!hasTerminal) return;

      it("can be resized, typed at and interrupted", async () => {
        const script =
          "read line; stty size; trap 'exit 9' INT; echo got $line >&2; while :; do sleep 0.02; done";
        const execution = await shell(script, true);
        let screen = "";
        execution.stdout.on("data", (chunk) => (screen += chunk));
        await execution.resize({ rows: 50, columns: 132 });
        execution.stdin.write("hi\r");
        await eventually(async () => screen.includes("got hi\r\n"));
        execution.stdin.write("\x03");
        await once(execution.stdout, "end");
        expect([screen, await execution.exitCode()]).to.eql(["hi\r\n50 132\r\ngot hi\r\n^C", 9]);
      });
    });
  }
});
