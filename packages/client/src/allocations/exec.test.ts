import { inputFrames, readOutput, runOnNode } from "@drover/api";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { startClient } from "../client.js";
import { connectedRig, storedJob } from "../testing/rig.js";

describe("a command in a task", () => {
  let rig;
  const withAction = (Args, version = 0) =>
    storedJob("j", { task: { Actions: [{ Name: "greet", Command: "echo", Args }] } }, version);
  beforeEach(async () => {
    rig = await connectedRig();
    await rig.place("a", withAction(["${NOMAD_TASK_NAME}", "${node.datacenter}", "${own}"]));
  });

  const EXEC = { id: "a", task: "main", command: '["cat"]' };
  const ACTION = { id: "j", allocID: "a", task: "main", action: "greet" };
  const execution = () => rig.driver.runs.at(-1).executions.at(-1);
  const open = (name, params, said = [], client = rig.client) => {
    const input = (async function* () {
      for (const one of said) yield* inputFrames(one);
    })();
    return runOnNode(client.handlers, { name, params, input }, new AbortController().signal);
  };
  async function run(...request: Parameters<typeof open>) {
    const outputs = [];
    for await (const frame of open(...request)) if (frame.length > 0) outputs.push(...readOutput(frame));
    return outputs;
  }

  it("gets its input and its terminal's sizes, and its exit code comes last", async () => {
    const size = { rows: 3, columns: 4 };
    const said = [
      { size },
      { stdin: Buffer.from("hi") },
      { closesStdin: true },
      { stdin: Buffer.from("late") },
    ];
    expect(await run("allocations.exec", { ...EXEC, tty: "true" }, said)).to.eql([
      { stream: "stdout", data: Buffer.from("hi") },
      { exitCode: 0 },
    ]);
    expect(execution().sizes).to.eql([size]);
    expect(execution().command).to.deep.include({ argv: ["cat"], hasTerminal: true });
  });

  it("takes no more input than its reader takes output, and is killed when that one leaves", async () => {
    let given = 0;
    const endless = function* () {
      for (; given < 1000; given++) yield { stdin: Buffer.alloc(64 << 10) };
    };
    const answer = open("allocations.exec", EXEC, endless())[Symbol.asyncIterator]();
    for (let i = 0; i < 3; i++) await answer.next();
    await rig.settle();
    expect([given < 10, execution().signal.aborted]).to.eql([true, false]);
    await answer.return();
    expect(execution().signal.aborted).to.equal(true);
  });

  it("is an action's as the job was last updated, word for word", async () => {
    await run("jobs.runAction", ACTION);
    expect(execution().command.argv).to.eql(["echo", "${NOMAD_TASK_NAME}", "${node.datacenter}", "${own}"]);
    await rig.place("a", withAction(["new"], 1));
    await run("jobs.runAction", ACTION);
    expect([execution().command.argv, rig.driver.runs.length]).to.eql([["echo", "new"], 1]);
  });

  it("has the variables of the task's devices, even under a later agent", async () => {
    const plugins = {
      drivers: [],
      devices: [],
      changed: () => new Promise(() => {}),
      reserve: async () => ({ GPU: "7" }),
    };
    rig.crash();
    await startClient(rig.world(), { ...rig.machine.host(), plugins }, { servers: ["s1"] });
    const main = {
      Cpu: { CpuShares: 1, ReservedCores: [] },
      Memory: { MemoryMB: 10, MemoryMaxMB: 0 },
      Devices: [{ Vendor: "v", Type: "gpu", Name: "n", DeviceIDs: ["7"] }],
    };
    await rig.place("gpu", storedJob("k"), {
      AllocatedResources: { Tasks: { main }, Shared: { DiskMB: 1, Ports: [] } },
    });
    rig.crash();
    await rig.start();
    await run("allocations.exec", { ...EXEC, id: "gpu" });
    expect(execution().command.spec.env).to.include({ GPU: "7", NOMAD_ALLOC_ID: "gpu" });
  });

  it("is refused with the reason", async () => {
    const refusal = async (name, params) => (await rejection(run(name, params))).message;
    expect(await refusal("jobs.runAction", { ...ACTION, action: "nope" })).to.include(
      'action "nope" not found',
    );
    for (const other of [{ id: "other" }, { group: "other" }])
      expect(await refusal("jobs.runAction", { ...ACTION, ...other })).to.include('of job "j"');
    rig.driver.runs[0].exec = undefined;
    expect(await refusal("allocations.exec", EXEC)).to.equal(
      'The driver "raw_exec" cannot run commands in its tasks.',
    );
    rig.servers.stop("a");
    await rig.settle();
    expect(await refusal("allocations.exec", EXEC)).to.equal('Task "main" is not running.');
  });

  it("is refused, and so is an action, under disable_remote_exec", async () => {
    rig.crash();
    await rig.start({ disableRemoteExec: true });
    for (const [name, params] of [
      ["allocations.exec", EXEC],
      ["jobs.runAction", ACTION],
    ])
      expect((await rejection(run(name, params))).code).to.equal("forbidden");
    expect(execution()).to.equal(undefined);
  });
});
