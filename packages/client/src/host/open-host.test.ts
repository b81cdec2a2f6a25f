import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { DroverError, silentLogger, sleep, systemClock, systemRandom } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { grpcNetwork } from "@drover/rpc";
import { expect } from "chai";
import { startClient } from "../client.js";
import { runsKeptIn } from "../testing/process-runs.js";
import { storedJob } from "../testing/rig.js";
import { ScriptedServers } from "../testing/scripted-servers.js";
import { openHost } from "./open-host.js";
import { identify } from "./processes.js";

describe("a client on the real machine", () => {
  const program = fileURLToPath(new URL("../testing/client-process.js", import.meta.url));
  let dataDir, world, servers, listener, agent, ending;

  beforeEach(async () => {
    dataDir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "drover-client-")));
    world = {
      clock: systemClock,
      random: systemRandom,
      log: silentLogger,
      network: await grpcNetwork(silentLogger),
    };
    servers = new ScriptedServers();
    listener = await world.network.listen("127.0.0.1:0", servers.endpoints("s1"));
    ending = new AbortController();
  });

  afterEach(() => {
    ending.abort();
    agent?.kill("SIGKILL");
    listener.close();
    fs.rmSync(dataDir, { recursive: true, force: true, maxRetries: 5 });
  });

  const open = (settings) =>
    openHost(world, { dataDir, options: { "fingerprint.denylist": "network" }, ...settings });
  const startAgent = () => {
    const env = { ...process.env, INHERITED: "yes", VAULT_TOKEN: "secret" };
    agent = spawn(process.execPath, [program, dataDir, listener.address], { env, stdio: "inherit" });
  };
  const killAgent = (signal) => (agent.kill(signal), once(agent, "exit"));
  const reaches = (id, status) =>
    servers.changed.until(() => servers.reports.get(id)?.ClientStatus === status, ending.signal);
  const starts = () => fs.readFileSync(join(dataDir, "starts"), "utf8").trim().split("\n");

  /** It exits with 7 when its file appears, or when the test's folder has gone. */
  const script = `echo $$ >> $DATA/starts; echo "early $INHERITED$VAULT_TOKEN \${NOMAD_ALLOC_ID}"
    while [ -e $DATA/starts ] && [ ! -e $DATA/exit ]; do sleep 0.02; done; echo late; exit 7`;
  async function runTask() {
    const task = { Env: { DATA: dataDir }, Config: { command: "sh", args: ["-c", script] } };
    servers.place(
      "a",
      storedJob("j", { job: { Type: "batch" }, group: { RestartPolicy: { Attempts: 0 } }, task }),
    );
    startAgent();
    await reaches("a", "running");
    const logs = { id: "a", task: "main", type: "stdout", follow: "true", plain: "true" };
    await servers.call("files.logs", logs, (chunk) => chunk.length === 0);
    return Number(starts()[0]);
  }

  for (const signal of ["SIGKILL", "SIGTERM"]) {
    it(`finds a running task again after ${signal}, and can stop it`, async () => {
      const pid = await runTask();
      expect(await killAgent(signal)).to.eql(signal === "SIGTERM" ? [0, null] : [null, signal]);
      servers.reports.clear();
      startAgent();
      await reaches("a", "running");
      expect(identify(pid)).to.not.equal(undefined);
      servers.stop("a");
      await reaches("a", "complete");
      expect([identify(pid), starts().length]).to.eql([undefined, 1]);
    });
  }

  it("has the exit code and logs of a task that ended while it was dead, with no server to ask", async () => {
    const pid = await runTask();
    await killAgent("SIGKILL");
    fs.writeFileSync(join(dataDir, "exit"), "");
    while (identify(pid)) await sleep(systemClock, 5, ending.signal);

    servers.ignores = () => true;
    const host = await open({ rawExec: { enabled: true, no_cgroups: true } });
    const client = await startClient(world, host, { servers: [listener.address] });
    let output = "";
    const logs = {
      id: "a",
      task: "main",
      type: "stdout",
      origin: "start",
      offset: 0,
      follow: true,
      plain: true,
    };
    for await (const chunk of client.handlers["files.logs"](logs, ending.signal))
      output += Buffer.from(chunk).toString();
    await client.stop();
    await host.close();
    expect(output).to.equal("early yes a\nlate\n");
    expect(runsKeptIn(join(dataDir, "client/raw_exec"))).to.eql([]);

    servers.ignores = () => false;
    startAgent();
    await reaches("a", "failed");
    const { Events } = servers.reports.get("a").TaskStates.main;
    expect([Events.find(({ Type }) => Type === "Terminated").ExitCode, starts().length]).to.eql([7, 1]);
  });

  it("refuses a data folder that is in use, or cannot be made", async () => {
    const host = await open();
    const locked = await rejection(open());
    await host.close();
    expect(locked).to.be.instanceOf(DroverError).and.have.property("message").that.includes("is locked");
    fs.writeFileSync(join(dataDir, "file"), "");
    const blocked = await rejection(open({ dataDir: join(dataDir, "file/data") }));
    expect(blocked.message).to.equal(`Cannot write to ${dataDir}/file/data/client: not a directory.`);
  });
});
