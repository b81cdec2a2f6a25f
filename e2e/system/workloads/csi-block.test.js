// The example plugin in its block style, with real loop mounts. Each test goes on from where the last one ended.
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { IDLE } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { nomadCli } from "../nomad/agent.js";
import { operatorOf, PASSWORD, pluginJob, userJob, volumeFile } from "./support/csi.js";
import { mountsBelow, shell, unmountBelow } from "./support/leftovers.js";

describe("CSI, block style", () => {
  const cluster = new Cluster();
  const store = join(cluster.root, "store");
  const { cli, logOf, outputOf, printed } = operatorOf(cluster);
  const volume = (id) => cluster.get(`/v1/volume/csi/${id}`);
  const mounted = () => mountsBelow(cluster.root).filter((path) => path.includes("/csi/"));
  const released = async (id) => {
    await until("the claims to be released", async () => (await volume(id)).Claims.length === 0);
    expect(mounted()).to.eql([]);
  };
  const callsOf = async (jobId) =>
    (await Promise.all((await cluster.allocations(jobId, "running", jobId === "nodes" ? 2 : 1)).map(logOf)))
      .join("")
      .match(/^\w+/gm);

  before(async () => {
    mkdirSync(store);
    await cluster.start({ clients: 2, config: 'log_level = "debug"' });
    const args = ["--style", "block", "--store", store, "--zone", "a"];
    await cluster.register(pluginJob("controller", { ID: "disks", Type: "controller" }, args));
    await cluster.register(pluginJob("nodes", { ID: "disks", Type: "node" }, args));
    await until("the plugin", async () => {
      const { ControllersHealthy, NodesHealthy } = await cluster.get("/v1/plugin/csi/disks");
      return ControllersHealthy === 1 && NodesHealthy === 2;
    });
  });
  after(() => cluster.stop({ beforeRemoval: () => unmountBelow(cluster.root) }));

  it("shows the plugin by a prefix, with the capabilities that it has, sorted", async () => {
    expect(await cli("plugin status")).to.match(/^disks +block.example.drover +1\/1 +2\/2$/m);
    const described = await cli("plugin status -verbose dis");
    expect(described.match(/^ {2}[A-Z_]+$|^\w+ Capabilities$/gm).map((line) => line.trim())).to.eql([
      "Controller Capabilities",
      "CLONE_VOLUME",
      "CONTROLLER_ATTACH_DETACH",
      "CREATE_DELETE_SNAPSHOT",
      "CREATE_DELETE_VOLUME",
      "LIST_SNAPSHOTS",
      "LIST_VOLUMES",
      "LIST_VOLUMES_PUBLISHED_NODES",
      "Node Capabilities",
      "STAGE_UNSTAGE_VOLUME",
      "VOLUME_ACCESSIBILITY_CONSTRAINTS",
    ]);
  });

  it("creates a volume, which is not mounted until it is claimed", async () => {
    const more =
      'capacity_min = "8MiB"\ntopology_request { required { topology { segments { zone = "a" } } } }';
    expect(await cli("volume create -", { input: volumeFile("data", "disks", more) })).to.match(
      /^Created external volume volume-\w+ with ID data$/m,
    );
    const described = await cli("volume status dat");
    for (const line of [/^Capacity += 8.0 MiB$/m, /^Mount Options += flags: \[REDACTED\]$/m, /^01 +zone=a$/m])
      expect(described).to.match(line);
    expect(await cli("volume status -verbose")).to.match(/^volume-\w+ +OK +<none>$/m);
    expect(mounted()).to.eql([]);
  });

  it("lets a new job read what a job that has stopped wrote", async () => {
    await cluster.register(
      userJob("writer", "data", `echo first >/data/notes; echo done; ${IDLE}`, { type: "service" }),
    );
    const [writer] = await cluster.allocations("writer");
    await until("it to write", () => logOf(writer));
    expect(shell(`findmnt -no FSTYPE,OPTIONS ${mounted()[1]}`)).to.match(/^ext4 +rw,noatime/);
    expect(await cli("volume status -verbose data")).to.match(
      new RegExp(`^${writer.ID} +${writer.NodeID} +attached`, "m"),
    );
    expect(await cli(`alloc status -verbose ${writer.ID}`)).to.match(
      /^data +data +disks +block.example.drover +true +false/m,
    );
    expect(await cli("volume delete data", { code: 1 })).to.include("volume in use: data");
    await cli("job stop -detach writer");

    expect(await outputOf(userJob("reader", "data", "cat /data/notes"))).to.equal("first\n");
    await released("data");
    const once = ["ControllerPublishVolume", "ControllerUnpublishVolume"];
    expect(await callsOf("controller")).to.eql(["CreateVolume", ...once, ...once]);
    expect((await callsOf("nodes")).slice(0, 4)).to.eql([
      "NodeStageVolume",
      "NodePublishVolume",
      "NodeUnpublishVolume",
      "NodeUnstageVolume",
    ]);
  });

  it("takes and lists snapshots, a page at a time, with secrets that stay out of the URL", async () => {
    const today = new Date().getFullYear();
    for (const name of ["one", "two"])
      expect(await cli(`volume snapshot create -parameter a=b data ${name}`)).to.match(
        new RegExp(`8.0 MiB +${today}-\\S+ +true`),
      );
    expect(await cli("volume snapshot list", { code: 1 })).to.include("-plugin is required");
    expect(await cli("volume snapshot list -plugin dis", { code: 1 })).to.include("missing or wrong");
    expect(
      (await cluster.server.fetch(`/v1/volumes/snapshot?plugin_id=disks&secrets=password=${PASSWORD}`))
        .status,
    ).to.equal(400);
    const list = `volume snapshot list -plugin dis -secret other=é=1 -secret password=${PASSWORD}`;
    const [, first, token] = /^(snapshot-\w+)[^]*-page-token (\S+)/m.exec(await cli(`${list} -per-page 1`));
    expect(await cli(`${list} -per-page 1 -page-token ${token}`))
      .to.include(token)
      .and.not.to.include(first);
    await cli(`volume snapshot delete -secret password=${PASSWORD} disks ${first}`);
    expect((await cli(list)).match(/^snapshot-/gm)).to.have.length(1);
  });

  it("keeps a volume mounted through its client's death", async () => {
    const script = `echo \${node.unique.name} >>/data/notes; cat /data/notes; ${IDLE}`;
    await cluster.register(userJob("mover", "data", script, { type: "service" }));
    const [mover] = await cluster.allocations("mover");
    const client = cluster.clients.find(({ name }) => name === mover.NodeName);
    const before = mounted();
    await client.kill();
    await client.start();
    await until("the task to be found again", () =>
      cli(`alloc exec -i=false ${mover.ID} touch /data/later`).then(() => true),
    );
    expect(mounted()).to.have.length(2).and.to.eql(before);
  });

  it("moves a volume with its allocation in a drain, after which the successor reads the data", async () => {
    const [first] = await cluster.allocations("mover");
    await cli(`node drain -enable -yes -detach ${first.NodeID}`);
    await cluster.allocations("mover", "complete");
    const [second] = await cluster.allocations("mover");
    expect(await until("its output", () => logOf(second))).to.equal(
      `first\n${first.NodeName}\n${second.NodeName}\n`,
    );
    expect(second.NodeName).not.to.equal(first.NodeName);
    await until(
      "the drain to end",
      async () => (await cluster.get(`/v1/node/${first.NodeID}`)).LastDrain.Status === "complete",
    );
    expect(mounted().filter((path) => path.includes(first.NodeName))).to.eql([]);
    await until(
      "a controller on the other node",
      async () => (await cluster.get("/v1/plugin/csi/disks")).Controllers[second.NodeID].Healthy,
    );
  });

  it("restores the data from a snapshot, in a new volume", async () => {
    const [{ ID }] = JSON.parse(
      await cli(`volume snapshot list -json -plugin disks -secret password=${PASSWORD}`),
    );
    await cli("volume create -", { input: volumeFile("data-restored", "disks", `snapshot_id = "${ID}"`) });
    expect(await outputOf(userJob("restorer", "data-restored", "cat /data/notes"))).to.equal("first\n");
    expect(await cli("volume status dat", { code: 1 })).to.match(/matched multiple volumes[^]*data-restored/);
    expect(await cli("volume status -short data")).to.match(/^ID += data$/m);
  });

  it("works with Nomad's CLI", async () => {
    const nomad = (line, input) => nomadCli(cluster.server.environment("NOMAD"), line, input);
    const [mover] = await cluster.allocations("mover");
    expect(await nomad("plugin status -verbose disks")).to.match(/Nodes Healthy += 1[^]*zone=a/);
    expect(await nomad("volume status -verbose")).to.match(new RegExp(`OK +${mover.NodeName}`));
    expect(await nomad("volume status data")).to.match(
      new RegExp(`flags: \\[REDACTED\\][^]*${mover.ID.slice(0, 8)}`),
    );
    expect(await nomad(`alloc status -verbose ${mover.ID}`)).to.match(/CSI Volumes:[^]*block.example.drover/);
    expect(await nomad(`node status -verbose ${mover.NodeID}`)).to.match(/CSI Drivers += disks/);
    await nomad("volume create -", volumeFile("other", "disks"));
    const [id] = /snapshot-\w+/.exec(await nomad("volume snapshot create -verbose other third"));
    expect(
      await nomad(`volume snapshot list -verbose -plugin disks -secret password=${PASSWORD}`),
    ).to.include(id);
    await nomad(`volume snapshot delete -secret password=${PASSWORD} disks ${id}`);
    await nomad(`volume detach other ${mover.NodeID}`);
    const { ExternalID } = await volume("other");
    await nomad("volume deregister other");
    await nomad("volume register -", volumeFile("other", "disks", `external_id = "${ExternalID}"`));
    await nomad("volume delete other");
  });

  it("deletes volumes, by their whole IDs, and leaves nothing mounted", async () => {
    await cli("job stop -detach mover");
    expect(await cli("volume delete -secret password=stale data", { code: 1 })).to.include(
      "missing or wrong",
    );
    await cli("volume delete data");
    expect(await cli("volume delete data", { code: 1 })).to.include(
      'To delete "data-restored", give its whole ID.',
    );
    await cli("volume delete data-restored");
    expect(readdirSync(join(store, "volumes"))).to.eql([]);
    expect(mounted()).to.eql([]);
    expect(shell("losetup --list")).not.to.include(store);
  });

  it("has shown secrets and mount flags in no output, event or log, and keeps them on no server's disk", async () => {
    const allocations = await cluster.get("/v1/allocations");
    const events = await cluster.server.fetch("/v1/event/stream?topic=CSIVolume&index=1");
    const reader = events.body.getReader();
    const streamed = Buffer.from((await reader.read()).value).toString();
    await reader.cancel();
    expect(streamed).to.include('"CSIVolume');
    const all = [
      ...printed,
      streamed,
      JSON.stringify(allocations),
      ...[...cluster.servers, ...cluster.clients].map(({ output }) => output),
    ];
    expect(all.join()).not.to.match(new RegExp(`${PASSWORD}|hunter2`));
    expect(
      shell(`grep -rl hunter2 ${cluster.server.dataDir} ${cluster.clients[0].dataDir}/client/store || true`),
    ).to.equal("");
  });
});
