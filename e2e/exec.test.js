import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect } from "chai";
import { WebSocket } from "ws";
import { connect } from "../dist/sdk.js";
import { Cluster } from "./support/cluster.js";
import { launch } from "./support/drover.js";
import { IDLE, shellJob } from "./support/jobs.js";
import { isAlive, until } from "./support/waiting.js";

const HELLO = { Name: "hello", Command: "sh", Args: ["-c", "echo hello from ${NOMAD_TASK_NAME}"] };
const job = (...Actions) => shellJob("shell", IDLE, { task: { Actions } });
const sh = (script) => ["sh", "-c", script];

describe("an operator at a running task", () => {
  const cluster = new Cluster();
  let id, nodeId, own, other, agents;
  before(async () => {
    await cluster.start({ servers: 2, clients: 2 });
    await cluster.register(job());
    const [{ ID, NodeID, NodeName }] = await cluster.allocations("shell");
    [id, nodeId] = [ID, NodeID];
    own = cluster.clients.find(({ name }) => name === NodeName);
    other = cluster.clients.find((client) => client !== own);
    // One of the servers holds the node's session, and the other does not.
    agents = [own, other, ...cluster.servers];
  });
  after(() => cluster.stop());

  const exec = (agent, input) =>
    connect({ address: agent.url }).allocations.exec({ id, task: "main", ...input });
  async function outcomeOf(outputs) {
    const chunks = { stdout: [], stderr: [] };
    for await (const { stream, data, exitCode } of outputs) {
      if (stream) chunks[stream].push(data);
      else return { stdout: Buffer.concat(chunks.stdout), stderr: Buffer.concat(chunks.stderr), exitCode };
    }
  }

  const urlOf = (query) =>
    `${other.url}/v1/client/allocation/${id}/exec?${new URLSearchParams({ task: "main", command: '["cat"]', ...query })}`;
  async function converse(query, frames, options) {
    const socket = new WebSocket(urlOf(query), options);
    const heard = [];
    socket.on("message", (frame) => heard.push(JSON.parse(frame)));
    await once(socket, "open");
    for (const frame of frames) socket.send(JSON.stringify(frame));
    const [code, reason] = await once(socket, "close");
    return { heard, code, reason: String(reason) };
  }

  it("passes large binary input and output whole, through any agent", async () => {
    const stdin = randomBytes(2 << 20);
    await Promise.all(
      agents.map(async (agent) => {
        const { stdout, stderr, exitCode } = await outcomeOf(
          exec(agent, { command: sh("cat; echo $NOMAD_ALLOC_ID >&2; exit 3"), stdin }),
        );
        expect([stdout.equals(stdin), String(stderr), exitCode], agent.name).to.eql([true, `${id}\n`, 3]);
      }),
    );
  });

  it("kills the command of a caller that vanishes, even with input and output held up", async () => {
    await Promise.all(
      agents.map(async (agent) => {
        let given = 0;
        function* stdin() {
          for (const chunk = Buffer.alloc(1 << 20); given < 500; given++) yield chunk;
        }
        const outputs = exec(agent, {
          command: sh(agent === own ? `echo $$; ${IDLE}` : "echo $$; exec yes"),
          stdin: stdin(),
        });
        const pid = parseInt((await outputs.next()).value.data);
        const counts = [];
        await until("the input to be held up", () => counts.push(given) > 8 && counts.at(-8) === given);
        expect([given < 100, isAlive(pid)], agent.name).to.eql([true, true]);
        await outputs.return();
        await until(`the command through ${agent.name} to die`, () => !isAlive(pid));
      }),
    );
  });

  it("gives the outcome of a command that leaves its input unread", async () => {
    const { stdout, exitCode } = await outcomeOf(
      exec(other, { command: ["head", "-c", "2"], stdin: Buffer.alloc(32 << 20, "a") }),
    );
    expect([String(stdout), exitCode]).to.eql(["aa", 0]);
  });

  it("speaks Nomad's frames to a page of the agent's own", async () => {
    const frames = [
      { version: 1, auth_token: "" },
      {},
      { tty_size: { height: 1, width: 1 } },
      { stdin: { data: "aGk=" } },
      { stdin: { close: true } },
    ];
    const { heard, code } = await converse({ ws_handshake: true }, frames, { origin: other.url });
    expect(heard).to.deep.include.members([
      { stdout: { data: "aGk=" } },
      { stdout: { close: true } },
      { stderr: { close: true } },
    ]);
    expect([heard.at(-1), code]).to.eql([{ exited: true, result: { exit_code: 0 } }, 1000]);
  });

  it("closes the socket with the reason for a refusal", async () => {
    for (const [query, frames, expected] of [
      [{ ws_handshake: true }, [{ version: 2 }], "the first frame must be"],
      [{ command: "ls" }, [], '"command" must be a program'],
      [{ command: "[]" }, [], '"command" must be a program'],
      [{ task: "é".repeat(200) }, [], "unknown task name"],
      [{}, [[]], "must be a JSON object"],
      [{}, [{ stdin: { data: "a!b?" } }], "base64"],
      [{}, [{ tty_size: { height: -1 } }], "height and width"],
    ]) {
      const { code, reason } = await converse(query, frames);
      expect(reason).to.include(expected);
      expect(code).to.equal(1008);
    }
    const error = await outcomeOf(exec(other, { command: ["true"], task: "nope" })).catch((thrown) => thrown);
    expect(error).to.include({ code: "invalid", hint: 'The allocation has: "main".' });
  });

  it("lets no page of another origin open the socket, and no plain request run anything", async () => {
    const mark = join(cluster.root, "mark");
    const query = { command: JSON.stringify(["touch", mark]) };
    for (const origin of ["http://elsewhere.example", own.url, "null"])
      expect((await converse(query, [], { origin }).catch((error) => error)).message).to.include("403");
    expect((await fetch(urlOf(query))).status).to.equal(400);
    expect(existsSync(mark)).to.equal(false);
  });

  it("still answers a request that offers another protocol", async () => {
    const headers = { Connection: "Upgrade, HTTP2-Settings", Upgrade: "h2c", "HTTP2-Settings": "" };
    const body = JSON.stringify({ JobHCL: `job "h2" {}\n${"#".repeat(200_000)}` });
    const [response] = await once(
      request(`${own.url}/v1/jobs/parse`, { method: "POST", headers }).end(body),
      "response",
    );
    expect(await json(response)).to.include({ ID: "h2" });
  });

  it("runs commands, and actions that were added in place, from the command line", async () => {
    await cluster.register(job(HELLO));
    expect(await cluster.get("/v1/job/shell/actions")).to.eql([
      { ...HELLO, TaskGroupName: "app", TaskName: "main" },
    ]);
    await until("the update", async () => (await own.get(`/v1/allocation/${id}`)).JobVersion === 1);
    const [filter, action, missing] = await Promise.all([
      other.drover(["exec", "-job", "shell", ...sh("tr a-z A-Z; echo oops >&2; exit 7")], { input: "quiet" }),
      other.drover(["action", "-job", "shell", "hello"]),
      other.drover(["job", "action", "-alloc", id, "nope"]),
    ]);
    expect(filter).to.include({ code: 7, stdout: "QUIET", stderr: "oops\n" });
    expect(action).to.include({ code: 0, stdout: "hello from main\n" });
    expect(missing.stderr).to.include('-group "app" -task "main" hello');
  });

  it("shows what the task and its node use", async () => {
    const [allocation, node, { Gauges }] = await Promise.all([
      other.drover(["alloc", "status", "-stats", id]),
      other.drover(["node", "status", "-stats", nodeId]),
      own.get("/v1/metrics"),
    ]);
    expect(allocation.stdout).to.match(
      /^\d+\/10 MHz +[\d.]+ [KM]iB\/10 MiB[^]*^Memory Stats\n.*RSS[^]*^CPU Stats/m,
    );
    expect(node.stdout).to.match(
      /^Uptime[^]*^Allocation Resource Utilization[^]*^Host Resource Utilization[^]*^Idle += [\d.]+%/m,
    );
    expect(Gauges.find(({ Name }) => Name === "nomad.client.allocs.memory.rss").Value).to.be.above(0);
    expect(Gauges.map(({ Name }) => Name)).to.include("nomad.client.host.cpu.idle");
  });

  it("has a node delete a finished allocation's folder", async () => {
    await cluster.register(shellJob("once", "echo done", { type: "batch" }));
    const [{ ID, NodeName }] = await cluster.allocations("once", "complete");
    const folder = join(cluster.clients.find(({ name }) => name === NodeName).dataDir, "alloc", ID);
    expect(existsSync(folder)).to.equal(true);
    await cluster.get(`/v1/client/allocation/${ID}/gc`);
    expect(existsSync(folder)).to.equal(false);
    expect(await (await other.fetch(`/v1/client/fs/logs/${ID}?task=main&type=stdout`)).text()).to.include(
      "garbage collected",
    );
  });

  it("is told, and leaves no command behind, when the node's agent stops", async () => {
    const run = launch(["exec", id, ...sh(`echo $$; ${IDLE}`)], { env: { DROVER_ADDR: own.url } });
    const pid = await until("the command", () => parseInt(run.stdout));
    expect(await own.kill("SIGTERM")).to.include({ signal: null });
    expect(await run.exited).to.include({ code: 1 });
    expect(run.stderr).to.include("closed before the command ended");
    await until("the command to die", () => !isAlive(pid));
  });
});
