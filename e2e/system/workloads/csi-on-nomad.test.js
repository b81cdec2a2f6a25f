// That the example plugin also works under Nomad shows that it, and so drover, speaks CSI and not a dialect.
import { chmodSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { NomadAgent } from "../nomad/agent.js";
import { pluginJob, userJob, volumeFile } from "./support/csi.js";

describe("the example CSI plugin, under Nomad", function () {
  this.timeout(120_000);
  const nomad = new NomadAgent();
  const store = join(nomad.root, "store");
  const run = (Job) => nomad.cli("job run -detach -json -", JSON.stringify({ Job }));
  const allocationOf = (id, status) =>
    nomad.until(`${id} to be ${status}`, async () =>
      (await nomad.get(`/v1/job/${id}/allocations`)).find(({ ClientStatus }) => ClientStatus === status),
    );

  async function outputOf(id, source, script, volume) {
    const task = { Config: { command: "/bin/busybox", args: ["sh", "-c", script] } };
    await run(userJob(id, source, "", { volume, task }));
    const { ID } = await allocationOf(id, "complete");
    return readFileSync(join(nomad.dataDir, "alloc", ID, "alloc/logs/main.stdout.0"), "utf8");
  }

  before(async () => {
    mkdirSync(join(store, "share"), { recursive: true });
    chmodSync(join(store, "share"), 0o777);
    await nomad.start({
      client: 'chroot_env { "/bin/busybox" = "/bin/busybox" }',
    });
    for (const [ID, Type, style] of [
      ["disks", "monolith", "block"],
      ["files", "node", "shared"],
    ]) {
      // Nomad gives a plugin on the host the paths of a container, unless it is told these. And it sends no
      // secrets when it detaches, so the plugin must ask for none.
      const StagePublishBaseDir = join(nomad.dataDir, "client/csi", Type, ID);
      await run(
        pluginJob(
          ID,
          { ID, Type, StagePublishBaseDir },
          ["--style", style, "--store", store, "--zone", "a"],
          { Env: {} },
        ),
      );
    }
    await nomad.until(
      "the plugins",
      async () =>
        (await nomad.get("/v1/plugins?type=csi")).filter(({ NodesHealthy }) => NodesHealthy).length === 2,
    );
  });
  after(async () => {
    for (const id of ["disks", "files"]) await nomad.cli(`job stop -detach ${id}`).catch(() => {});
    for (const id of ["disks", "files"]) await allocationOf(id, "complete").catch(() => {});
    await nomad.stop();
  });

  it("creates, mounts, snapshots, restores and deletes in the block style", async () => {
    const topology = 'topology_request { required { topology { segments { zone = "a" } } } }';
    await nomad.cli(
      "volume create -",
      volumeFile("data", "disks", `capacity_min = "8MiB"\ncapacity_max = "1GiB"\n${topology}`),
    );
    await outputOf("writer", "data", "echo written >/data/notes");
    await nomad.until("its release", async () =>
      /OK +<none>/.test(await nomad.cli("volume status -verbose -type csi")),
    );
    const [id] = /snapshot-\w+/.exec(await nomad.cli("volume snapshot create -verbose data first"));
    expect(await nomad.cli(`volume snapshot list -verbose -plugin disks`)).to.match(
      new RegExp(`${id} +volume-\\w+ +8.0 MiB +${new Date().getFullYear()}`),
    );
    await nomad.cli("volume create -", volumeFile("copy", "disks", `snapshot_id = "${id}"`));
    expect(await outputOf("reader", "copy", "/bin/busybox cat /data/notes")).to.equal("written\n");
    await nomad.cli(`volume snapshot delete disks ${id}`);
    for (const name of ["data", "copy"])
      await nomad.until("its deletion", () => nomad.cli(`volume delete ${name}`));
    expect([...readdirSync(join(store, "volumes")), ...readdirSync(join(store, "snapshots"))]).to.eql([]);
  });

  it("mounts a registered volume in the shared style", async () => {
    const AccessMode = "multi-node-multi-writer";
    await nomad.cli("volume register -", volumeFile("share", "files", 'external_id = "share"', AccessMode));
    await outputOf("sharer", "share", "echo shared >/data/notes", { AccessMode });
    expect(readFileSync(join(store, "share/notes"), "utf8")).to.equal("shared\n");
  });
});
