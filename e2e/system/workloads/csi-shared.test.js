// The example plugin in its shared style, with real bind mounts: on the host, and in a container as most plugins are.
import { chmodSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { CHECKOUT } from "../../support/npm-start.js";
import { until } from "../../support/waiting.js";
import { workloadsOf } from "../../support/workloads.js";
import { operatorOf, pluginJob, userJob, volumeFile } from "./support/csi.js";
import { Registry } from "./support/docker-registry.js";
import { Docker } from "./support/docker.js";
import { mountsBelow, shell, unmountBelow } from "./support/leftovers.js";

const MODE = "multi-node-multi-writer";

describe("CSI, shared style", () => {
  const [docker, registry, cluster] = [new Docker(), new Registry(), new Cluster()];
  const store = join(cluster.root, "store");
  const args = ["--style", "shared", "--store", store];
  const { cli, logOf, outputOf } = operatorOf(cluster);
  const mounted = () => mountsBelow(cluster.root).filter((path) => path.includes("/per-alloc/"));
  const healthy = (id, count) =>
    until("the plugin", async () => (await cluster.get(`/v1/plugin/csi/${id}`)).NodesHealthy === count);
  const sharer = (id, source, script, more) =>
    userJob(id, source, script, { ...more, volume: { AccessMode: MODE, ...more?.volume } });
  const register = (id, plugin) =>
    cli("volume register -", { input: volumeFile(id, plugin, 'external_id = "share"', MODE) });

  before(async () => {
    mkdirSync(join(store, "share"), { recursive: true });
    chmodSync(join(store, "share"), 0o777);
    // As systemd leaves a machine. The mounts of this one are private.
    for (const name of ["client0", "client1"]) {
      const folder = join(cluster.root, name, "data/client/csi");
      shell(`mkdir -p ${folder} && mount --bind --make-rshared ${folder} ${folder}`);
    }
    await Promise.all([docker.start(), registry.start()]);
    await cluster.start({
      clients: 2,
      config: docker.plugin('allow_caps = ["all"]\nvolumes { enabled = true }'),
    });
    await cluster.register(pluginJob("files", { ID: "files", Type: "node" }, args));
    await healthy("files", 2);
  });
  after(async () => {
    await cluster.stop({ beforeRemoval: () => unmountBelow(cluster.root) });
    await docker.stop();
    await registry.stop();
  });

  it("registers a volume that two nodes then write at once, with node calls alone", async () => {
    await register("share", "files");
    expect(mounted()).to.eql([]);
    const job = sharer("writers", "share", `echo \${node.unique.name} >>/data/names; echo done; ${IDLE}`, {
      type: "service",
      count: 2,
    });
    await cluster.register({ ...job, Constraints: [{ Operand: "distinct_hosts" }] });
    for (const writer of await cluster.allocations("writers", "running", 2))
      await until("it to write", () => logOf(writer));
    expect(await cluster.get("/v1/volumes?type=csi").then(([one]) => one)).to.include({
      CurrentWriters: 2,
      ControllerRequired: false,
    });
    await cli("job stop -detach writers");

    const output = await outputOf(
      sharer("reader", "share", "sort /data/names; touch /data/x 2>&1 || true", {
        volume: { ReadOnly: true },
      }),
    );
    expect(output).to.match(/^client0\nclient1\n.*Read-only file system/);
    await until("all to be unmounted", () => mounted().length === 0);
    const calls = (await Promise.all((await cluster.allocations("files", "running", 2)).map(logOf))).join("");
    expect([...new Set(calls.match(/^\w+/gm))]).to.eql(["NodePublishVolume", "NodeUnpublishVolume"]);
  });

  it("cannot create or delete the volume, and keeps its data when it is deregistered", async () => {
    expect(await cli("volume create -", { input: volumeFile("new", "files"), code: 1 })).to.include(
      "has no healthy controller",
    );
    expect(await cli("volume delete share", { code: 1 })).to.include("has no healthy controller");
    await cli("volume deregister sha");
    expect(await cli("volume status -type csi")).to.include("No CSI volumes");
    expect(existsSync(join(store, "share/names"))).to.equal(true);
  });

  it("works from a container, which sees its socket at mount_dir and its mounts at /local/csi", async () => {
    const onHost = pluginJob("boxed", { ID: "boxed", Type: "node", MountDir: "/sockets" }, args);
    const { Config } = onHost.TaskGroups[0].Tasks[0];
    const lent = ["/usr", "/lib", "/lib64", dirname(process.execPath), CHECKOUT]
      .filter(existsSync)
      .map((path) => `${path}:${path}:ro`);
    const inDocker = {
      ...Config,
      image: await registry.publish("busybox:1"),
      cap_add: ["sys_admin"],
      security_opt: ["apparmor=unconfined"],
      volumes: [...lent, `${store}:${store}`],
    };
    await cluster.register(
      pluginJob("boxed", { ID: "boxed", Type: "node", MountDir: "/sockets" }, args, {
        Driver: "docker",
        Config: inDocker,
        Env: { PATH: "/usr/bin:/bin" },
      }),
    );
    await healthy("boxed", 2);
    const [{ ID }] = await cluster.allocations("boxed", "running", 2);
    expect(await cli(`alloc exec -i=false ${ID} env`)).to.include("CSI_ENDPOINT=unix:///sockets/csi.sock");

    await register("boxed", "boxed");
    const script = "sort /data/names; echo boxed >/data/more";
    const task = {
      Driver: "docker",
      Config: { image: inDocker.image, command: "sh", args: ["-c", script] },
    };
    expect(await outputOf(sharer("container", "boxed", "", { task }))).to.equal("client0\nclient1\n");
    expect(readFileSync(join(store, "share/more"), "utf8")).to.equal("boxed\n");
    await until("it to be unmounted", () => mounted().length === 0);
  });

  it("refuses a node plugin in a sandbox, whose mounts no task would see", async () => {
    const job = pluginJob("sandboxed", { ID: "sandboxed", Type: "node" }, args, { Driver: "exec" });
    await cluster.register(job);
    const [allocation] = await cluster.allocations("sandboxed", "failed", 2);
    await workloadsOf(cluster).says(allocation, 'the driver "exec" cannot run a node plugin');
  });

  it("never deletes through a mount that is still in an allocation's folder", async () => {
    const script = `mkdir "$NOMAD_TASK_DIR/the share" && mount --bind ${store}/share "$NOMAD_TASK_DIR/the share"`;
    await cluster.register(shellJob("careless", script, { type: "batch" }));
    const [{ ID, NodeName }] = await cluster.allocations("careless", "complete");
    const client = cluster.clients.find(({ name }) => name === NodeName);
    const folder = join(client.dataDir, "alloc", ID);
    const collect = () => client.fetch(`/v1/client/allocation/${ID}/gc`, { method: "PUT" });
    expect(await (await collect()).text()).to.include("the share is still mounted");
    await cli("job stop -purge -detach careless");
    await until("the servers to forget it", async () => {
      await cli("system gc");
      return client.output.includes("cannot remove the allocation's folder");
    });
    expect(existsSync(join(store, "share/names"))).to.equal(true);

    shell(`umount "${folder}/main/local/the share"`);
    await client.kill();
    await client.start();
    await until("the folder to go", () => !existsSync(folder));
    expect(existsSync(join(store, "share/names"))).to.equal(true);
  });
});
