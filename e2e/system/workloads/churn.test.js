import { readdirSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { Registry } from "./support/docker-registry.js";
import { Docker } from "./support/docker.js";
import {
  cgroups,
  firewall,
  mounts,
  networkTraces,
  openFiles,
  processes,
  shell,
} from "./support/leftovers.js";

/** It leaves a daemon behind, and then either finishes or waits to be stopped. */
const SCRIPT = "(setsid sleep 600 &); echo hello; [ $((NOMAD_ALLOC_INDEX % 2)) = 0 ] || exec sleep 600";
const BRIDGE = [{ Mode: "bridge", DynamicPorts: [{ Label: "http", To: 80 }] }];
const KINDS = [
  { driver: "raw_exec", count: 100 },
  { driver: "raw_exec", count: 20, Networks: BRIDGE },
  { driver: "exec", count: 40 },
  { driver: "exec", count: 20, Networks: BRIDGE },
  { driver: "docker", count: 14 },
  { driver: "docker", count: 6, Networks: BRIDGE },
];

describe("a client, after 200 allocations have come and gone", function () {
  this.timeout(300_000);
  const [docker, registry] = [new Docker(), new Registry()];
  let cluster, client, agentPid, image;

  before(async () => {
    await Promise.all([docker.start(), registry.start()]);
    image = await registry.publish("busybox:1");
    cluster = await new Cluster().start({
      device: "uplink",
      config: docker.plugin(),
      client: "gc_max_allocs = 500",
    });
    [client] = cluster.clients;
    agentPid = processes().find(({ command }) => command.endsWith(`${client.name}/agent.hcl`)).pid;
  });
  after(async () => {
    await cluster?.stop();
    await Promise.all([docker.stop(), registry.stop()]);
    shell("ip link delete nomad");
  });

  /** Resolves with the allocations' IDs. */
  async function churn(round, countOf, whileRunning) {
    const ids = KINDS.map((_, i) => `${round}-${i}`);
    for (const [i, kind] of KINDS.entries()) {
      const { driver: Driver, Networks } = kind;
      const Config = { command: "/bin/sh", args: ["-c", SCRIPT], ...(Driver === "docker" && { image }) };
      const task = { Driver, Config, Resources: { CPU: 10, MemoryMB: 32 }, KillSignal: "SIGKILL" };
      const group = { Networks, EphemeralDisk: { SizeMB: 101 } };
      await cluster.register(shellJob(ids[i], "", { type: "batch", count: countOf(kind), group, task }));
    }
    const total = KINDS.reduce((sum, kind) => sum + countOf(kind), 0);
    const allocations = () => cluster.get("/v1/allocations?task_states=false");
    const reach = (status, count) =>
      until(
        `${count} to be ${status}`,
        async () => (await allocations()).filter((one) => one.ClientStatus === status).length === count,
        120_000,
      );
    await reach("complete", total / 2);
    await reach("running", total / 2);
    const seen = (await allocations()).map(({ ID }) => ID);
    await whileRunning(seen);
    for (const id of ids) await cluster.server.api("DELETE", `/v1/job/${id}`);
    await reach("complete", total);
    await cluster.server.exits(0, "system gc");
    await until("the folders to go", () => readdirSync(join(client.dataDir, "alloc")).length === 0);
    return seen;
  }

  const survey = async (ids) => ({
    processes: processes().map(({ command }) => command),
    mounts: mounts(),
    cgroups: cgroups([...ids, `${docker.root.split("/").at(-1)}/`]),
    ...networkTraces(),
    firewall: firewall(),
    containers: await docker.containers(),
    files: openFiles(agentPid).filter((name) => name !== "socket:"),
    // There may be fewer, as idle connections close.
    sockets: openFiles(agentPid).filter((name) => name === "socket:").length,
  });

  it("has no process, mount, cgroup, namespace, firewall rule or file descriptor left of them", async () => {
    // The first of each kind makes what all share, such as the bridge and its chains.
    const before = await survey(
      await churn(
        "first",
        () => 2,
        () => {},
      ),
    );
    expect(before).to.deep.include({ cgroups: [], namespaces: [], rules: [], containers: [] });

    const ids = await churn(
      "many",
      ({ count }) => count,
      async (running) => {
        const during = await survey(running);
        for (const kind of ["processes", "mounts", "cgroups", "namespaces", "firewall", "containers"])
          expect(during[kind].length, kind).to.be.above(before[kind].length);
      },
    );
    expect(ids).to.have.length(200);
    const comparable = async () => {
      const now = await survey(ids);
      return { ...now, sockets: Math.max(now.sockets, before.sockets) };
    };
    // The kernel removes an interface a moment after its namespace, and idle connections close later.
    await until("things to settle", async () => isDeepStrictEqual(await comparable(), before), 15_000).catch(
      () => {},
    );
    expect(await comparable()).to.eql(before);
  });
});
