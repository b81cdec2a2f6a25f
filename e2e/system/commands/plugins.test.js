import { mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { Agent } from "../../support/agent.js";
import { Cluster } from "../../support/cluster.js";
import { launchProgram } from "../../support/drover.js";
import { CHECKOUT } from "../../support/npm-start.js";
import { freePorts } from "../../support/ports.js";
import { isAlive, until } from "../../support/waiting.js";

const EXAMPLE = join(CHECKOUT, "examples/remote-driver");

const GPU_JOB = `
  job "render" {
    type = "batch"
    group "render" {
      task "render" {
        driver = "raw_exec"
        config {
          command = "sh"
          args    = ["-c", "echo $ACME_CARDS \${ACME_CARDS}"]
        }
        resources {
          device "acme/gpu" {
            count = 2
            constraint {
              attribute = "\${device.attr.memory}"
              operator  = ">="
              value     = "8 GiB"
            }
          }
        }
      }
    }
  }`;

describe("plugins, with real agents", () => {
  const cluster = new Cluster();
  const [folder, cards, socket] = ["plugins", "cards", "service"].map((name) => join(cluster.root, name));
  const config = `
    plugin_dir = "${folder}"
    plugin "remote-process" {
      config { socket = "${socket}" }
    }
    plugin "cards" {
      args = ["${cards}"]
      config {
        card { model = "x1" }
      }
    }`;
  const drover = async (line) => (await cluster.server.exits(0, line)).stdout;
  const pidOf = (name, { dataDir } = client) =>
    JSON.parse(readFileSync(join(dataDir, "client/plugins", name, "process.json"), "utf8")).identity.pid;
  const node = async () => cluster.get(`/v1/node/${(await cluster.get("/v1/nodes"))[0].ID}`);
  const starts = () => service.stdout.match(/^started/gm).length;
  const counted = async ({ ID }) =>
    (await cluster.server.fetch(`/v1/client/fs/logs/${ID}?task=count&type=stdout&plain=true`)).text();
  let service, client, allocation, remote;

  before(async () => {
    for (const path of [folder, cards]) mkdirSync(path);
    for (const name of ["a", "b.broken", "c.broken"]) writeFileSync(join(cards, name), "");
    symlinkSync(join(EXAMPLE, "plugins/remote-process"), join(folder, "remote-process"));
    symlinkSync(join(CHECKOUT, "e2e/plugins/folder-devices.js"), join(folder, "cards"));
    symlinkSync("/bin/sh", join(folder, "stray"));
    service = launchProgram(process.execPath, [join(EXAMPLE, "service.js"), socket]);
    await until("the service", () => service.stdout.includes("listening"));
    await cluster.start({ config });
    [client] = cluster.clients;
  });

  after(async () => {
    try {
      await cluster.stop();
    } finally {
      service.child.kill();
      await service.exited;
      rmSync(cluster.root, { recursive: true, force: true });
    }
  });

  it("warns of a program with no block, and shows no plugin's settings", async () => {
    expect(client.output).to.match(/stray.* is not started: there is no plugin .*stray.* block/);
    expect(JSON.stringify((await client.get("/v1/agent/self")).config.Plugins))
      .to.include("remote-process")
      .and.not.include(cluster.root);
  });

  it("has the example's process adopted across alloc stop", async () => {
    await drover(`job run -detach ${join(EXAMPLE, "counter.nomad.hcl")}`);
    const [first] = await cluster.allocations("counter");
    remote = (await cluster.get(`/v1/allocation/${first.ID}`)).TaskStates.count.Remote;
    await drover(`alloc stop -detach ${first.ID}`);
    await cluster.allocations("counter", "complete");
    [allocation] = await cluster.allocations("counter");
    const { TaskStates } = await cluster.get(`/v1/allocation/${allocation.ID}`);
    expect(TaskStates.count.Remote).to.eql({ ...remote, AdoptedFrom: first.ID });
    expect([isAlive(Number(remote.Attributes.pid)), starts()]).to.eql([true, 1]);
  });

  it("restarts a killed plugin, and goes on watching its task", async () => {
    const killed = pidOf("remote-process");
    process.kill(killed, "SIGKILL");
    await until("a new process", () => pidOf("remote-process") !== killed);
    const before = await counted(allocation);
    await until("more output", async () => (await counted(allocation)).length > before.length);
    expect(client.output).to.include("Plugin remote-process is not in service: it was ended by SIGKILL");
    const { TaskStates } = await cluster.get(`/v1/allocation/${allocation.ID}`);
    expect(TaskStates.count).to.include({ State: "running", Restarts: 0 });
  });

  it("finds the same plugin process after the agent is killed, and stops the task through it", async () => {
    const before = pidOf("remote-process");
    await client.kill();
    await client.start();
    await drover("job stop -detach counter");
    await cluster.allocations("counter", "complete", 2);
    expect([pidOf("remote-process"), isAlive(Number(remote.Attributes.pid)), starts()]).to.eql([
      before,
      false,
      1,
    ]);
    await until(
      "no remote task to be left",
      async () => (await cluster.get("/v1/remote-tasks")).length === 0,
    );
  });

  it("gives a task the devices that it requests, once enough are healthy", async () => {
    const path = join(cluster.root, "render.nomad.hcl");
    writeFileSync(path, GPU_JOB);
    await drover(`job run -detach ${path}`);
    await until("a blocked evaluation", async () =>
      (await cluster.get("/v1/job/render/evaluations")).some(({ Status }) => Status === "blocked"),
    );
    renameSync(join(cards, "c.broken"), join(cards, "c"));
    const [{ ID }] = await cluster.allocations("render", "complete");
    expect(await drover(`alloc logs ${ID}`)).to.equal("a,c a,c\n");
    expect(await drover(`node status ${(await node()).ID}`))
      .to.match(/acme\/gpu\/x1\[a\] +true/)
      .and.match(/acme\/gpu\/x1\[b\] +false .*broken/);
  });

  it("ends the plugins of a -dev agent as it exits", async () => {
    const dev = new Agent({
      name: "dev",
      root: cluster.root,
      ports: await freePorts(),
      config,
      flags: ["-dev"],
    });
    let pids;
    try {
      await dev.start();
      pids = ["remote-process", "cards"].map((name) => pidOf(name, dev));
      expect(pids.map(isAlive)).to.eql([true, true]);
    } finally {
      await dev.kill("SIGTERM");
    }
    await until("them to end", () => !pids.some(isAlive));
  });
});
