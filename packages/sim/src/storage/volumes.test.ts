import { DroverError } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { story } from "../story.js";
import { addVolume, LIKE_DISKS, runPlugin, runsOf, userOf, volumeSpec } from "./fixtures.js";

const ONE = { servers: 1, clients: 1 };
const ZONE = { Segments: { zone: "a" } };
const WHOLE = volumeSpec("data", "single-node-writer", {
  Name: "named",
  RequestedCapacityMin: "1GiB",
  RequestedCapacityMax: "2GiB",
  SnapshotID: "snap-1",
  MountOptions: { FSType: "ext4", MountFlags: ["password=hunter2"] },
  RequestedTopologies: { Required: [ZONE], Preferred: [ZONE] },
  Secrets: { key: "s3cret", other: "stored" },
  Parameters: { tier: "fast" },
});

const read = (cluster, id = "data") => cluster.ask("volumes.read", { params: { id } });
const register = (cluster, spec) =>
  cluster.ask("volumes.register", { params: { id: spec.ID }, body: { Volumes: [spec] } });
const refusalOf = async (asked) => (await rejection(asked)).message;

async function withWhole(cluster) {
  await runPlugin(cluster, { ...LIKE_DISKS, topologyOf: () => ZONE });
  await addVolume(cluster, WHOLE);
}

describe("a CSI volume", () => {
  it(
    "is made by its plugin, and reads back whole but for its secrets and mount flags",
    story(ONE, async (cluster) => {
      await withWhole(cluster);
      expect(cluster.storage.calls[0].request).to.deep.include({
        Name: "named",
        CapacityMin: 2 ** 30,
        SnapshotID: "snap-1",
        Topologies: WHOLE.RequestedTopologies,
      });
      await cluster.register(userOf("db", "data"));
      await cluster.until("it to run", () => runsOf(cluster, "db").length === 1);
      const [volume, { ID }] = [await read(cluster), cluster.allocations("db")[0]];
      expect(volume).to.deep.include({
        ...WHOLE,
        Namespace: "default",
        ExternalID: "disk-named",
        CloneID: "",
        Context: { made: "yes" },
        Capacity: 2 ** 30,
        RequestedCapacityMin: 2 ** 30,
        RequestedCapacityMax: 2 ** 31,
        Topologies: [ZONE],
        Secrets: null,
        MountOptions: { FSType: "ext4", MountFlags: ["[REDACTED]"] },
        Schedulable: true,
        Provider: "simulated",
        NodesHealthy: 1,
        ControllersHealthy: 1,
        ReadAllocs: {},
        WriteAllocs: { [ID]: null },
      });
      expect(volume.Allocations.map((one) => one.ID)).to.eql([ID]);
    }),
  );

  it(
    "has its secrets in no snapshot, and keeps them through a full rotation of keys",
    story(ONE, async (cluster) => {
      await withWhole(cluster);
      expect(Buffer.concat([...cluster.leader.state.snapshot()]).toString())
        .to.include("disk-named")
        .and.not.to.match(/s3cret|hunter2/);
      const [{ Sealed }] = cluster.tables.csiVolumes.scan();
      await cluster.ask("keyring.rotate", { params: { full: "true" } });
      await cluster.until("the old key to go", () => !cluster.tables.dataKeys.get(Sealed.KeyID), "5m");
      await cluster.ask("volumes.delete", { params: { id: "data", secrets: "key=given,extra=a=b" } });
      expect(cluster.storage.calls.at(-1).request.Secrets).to.eql({
        key: "given",
        other: "stored",
        extra: "a=b",
      });
      expect(cluster.storage.disks.size + cluster.tables.csiVolumes.size).to.equal(0);
    }),
  );

  it(
    "is updated by registering it again, in all but what is settled, and not while it is in use",
    story(ONE, async (cluster) => {
      await withWhole(cluster);
      const before = await read(cluster);
      const RequestedCapabilities = [
        ...WHOLE.RequestedCapabilities,
        { AccessMode: "single-node-reader-only", AttachmentMode: "file-system" },
      ];
      const changes = {
        RequestedCapabilities,
        Context: { moved: "yes" },
        RequestedCapacityMax: 2 ** 33,
        MountOptions: null,
      };
      await register(cluster, { ...WHOLE, ...changes, Secrets: { key: "new" } });
      const { ModifyIndex, ModifyTime, ...after } = await read(cluster);
      expect({ ...after, ModifyIndex, ModifyTime }).to.eql({
        ...before,
        ...changes,
        ModifyIndex,
        ModifyTime,
      });
      await register(cluster, after);

      for (const [change, what] of [
        [{ Name: "other" }, "name"],
        [{ ExternalID: "other" }, "external ID"],
        [{ PluginID: "other" }, "plugin ID"],
        [{ SnapshotID: "other" }, "snapshot ID"],
        [{ SnapshotID: "", CloneID: "other" }, "clone ID"],
        [{ Parameters: { tier: "slow" } }, "parameters"],
        [{ RequestedTopologies: { Required: [{ Segments: { zone: "b" } }] } }, "topology request"],
        [{ RequestedCapacityMin: "1.5GiB" }, "capacity"],
      ])
        expect(await refusalOf(register(cluster, { ...WHOLE, ...change }))).to.include(
          `volume ${what as string} cannot be updated`,
        );
      await cluster.register(userOf("db", "data"));
      await cluster.until("it to run", () => runsOf(cluster, "db").length === 1);
      expect(await refusalOf(register(cluster, WHOLE))).to.equal("volume cannot be updated while in use");
      expect(await refusalOf(cluster.ask("volumes.delete", { params: { id: "data" } }))).to.equal(
        "volume in use: data",
      );
    }),
  );

  it(
    "is refused without its plugin or namespace, if its plugin objects, or as a second name for the same storage",
    story(ONE, async (cluster) => {
      expect(await refusalOf(register(cluster, volumeSpec("data")))).to.equal(
        "no CSI plugin named: disks could be found",
      );
      await withWhole(cluster);
      expect(await refusalOf(addVolume(cluster, { ...WHOLE, Namespace: "none" }))).to.include(
        'nonexistent namespace "none"',
      );
      expect(await refusalOf(addVolume(cluster, { ...WHOLE, ID: "alias" }))).to.include(
        'has the name "named"',
      );
      const shared = volumeSpec("shared", "multi-node-multi-writer", { ExternalID: "disk-named" });
      expect(await refusalOf(register(cluster, shared))).to.include("it is for one node");
      expect(cluster.tables.csiVolumes.size).to.equal(1);
    }),
  );

  it(
    "goes in the namespace of its specification, which it keeps from deletion, and is listed by prefix across all",
    story(ONE, async (cluster) => {
      await runPlugin(cluster, {});
      await cluster.ask("namespaces.apply", { body: { Name: "apps" } });
      for (const [ID, Namespace] of [
        ["data-b", ""],
        ["logs", ""],
        ["data-c", "apps"],
        ["data-a", ""],
      ])
        await addVolume(cluster, volumeSpec(ID, "single-node-writer", { Namespace }));
      const list = async (params) =>
        (await cluster.ask("volumes.list", { params })).map(({ Namespace, ID }) => `${Namespace}/${ID}`);
      expect(await list({ namespace: "*", prefix: "data" })).to.eql([
        "apps/data-c",
        "default/data-a",
        "default/data-b",
      ]);
      expect(await list({ per_page: "1", next_token: "default.data-b", plugin_id: "disks" })).to.eql([
        "default/data-b",
      ]);
      expect(await refusalOf(cluster.ask("namespaces.delete", { params: { name: "apps" } }))).to.include(
        'CSI volumes, such as "data-c"',
      );
    }),
  );

  it(
    "is made once, however long the plugin takes and though the leader dies meanwhile",
    story({ servers: 3, clients: 1 }, async (cluster) => {
      await runPlugin(cluster, { ...LIKE_DISKS, callMs: 20_000 });
      const { leader } = cluster;
      const at = cluster.servers.find((server) => server !== leader);
      cluster.clock.after(5000, () => leader.crash());
      const { Volumes } = await cluster.ask("volumes.create", {
        at,
        params: { id: "data" },
        body: { Volumes: [volumeSpec("data")] },
      });
      expect(Volumes[0].ExternalID).to.equal("disk-data");
      expect(cluster.storage.disks.size).to.equal(1);
    }),
  );

  it(
    "takes no claim while its plugin deletes it, and takes one again if the plugin refuses",
    story(ONE, async (cluster) => {
      await runPlugin(cluster, LIKE_DISKS);
      await addVolume(cluster, volumeSpec("data"));
      const disk = cluster.storage.disks.get("disk-data");
      cluster.storage.traits = { ...LIKE_DISKS, callMs: 20_000 };
      cluster.storage.intercept = ({ method }, moment) => {
        if (method !== "delete" || moment !== "after") return;
        cluster.storage.disks.set("disk-data", disk);
        throw new DroverError("conflict", "it has snapshots");
      };
      const deletion = rejection(cluster.send("volumes.delete", { params: { id: "data" } }));
      await cluster.advance("1s");
      await cluster.register(userOf("db", "data"));
      await cluster.advance("5s");
      expect(cluster.tables.volumeClaims.size).to.equal(0);
      expect((await cluster.clock.run(deletion)).message).to.include("it has snapshots");
      cluster.storage.traits = LIKE_DISKS;
      await cluster.until("it to run", () => runsOf(cluster, "db").length === 1);
    }),
  );

  it(
    "has snapshots taken by its own plugin, with the request's secrets over its own",
    story(ONE, async (cluster) => {
      await withWhole(cluster);
      const take = (spec) =>
        cluster.ask("volumeSnapshots.create", { body: { Snapshots: [{ SourceVolumeID: "data", ...spec }] } });
      const { Snapshots } = await take({
        Name: "nightly",
        Secrets: { key: "given" },
        Parameters: { kind: "full" },
      });
      expect(cluster.storage.calls.at(-1).request).to.deep.include({
        Secrets: { key: "given", other: "stored" },
        Parameters: { kind: "full" },
      });
      expect(Snapshots[0]).to.include({
        ID: "snap-nightly",
        PluginID: "disks",
        CreateTime: Math.floor(cluster.clock.now() / 1e9),
      });
      await take({});
      await take({});
      expect(cluster.storage.snapshots.size).to.equal(3);
      expect(await refusalOf(take({ PluginID: "other" }))).to.include('belongs to the plugin "disks"');
      for (let i = 0; i < 2; i++)
        await cluster.ask("volumeSnapshots.delete", {
          params: { plugin_id: "disks", snapshot_id: "snap-nightly" },
        });
      expect(
        (await cluster.ask("volumeSnapshots.list", { params: { plugin_id: "disks" } })).Snapshots,
      ).to.have.length(2);
    }),
  );

  it(
    "has one ID only, within a request too, if its plugin attaches it",
    story(ONE, async (cluster) => {
      await runPlugin(cluster);
      const Volumes = ["a", "b"].map((id) => volumeSpec(id, "single-node-writer", { Name: "same" }));
      expect(
        await refusalOf(cluster.ask("volumes.create", { params: { id: "a" }, body: { Volumes } })),
      ).to.include('has the name "same"');
      await addVolume(cluster, Volumes[0]);
      const twin = volumeSpec("b", "single-node-writer", { ExternalID: "disk-same" });
      expect(await refusalOf(register(cluster, twin))).to.include('has the external ID "disk-same"');
    }),
  );

  it(
    "keeps its secrets when it is read and sent back, and gains context when it is created again",
    story(ONE, async (cluster) => {
      await withWhole(cluster);
      const { Context } = await read(cluster);
      await addVolume(cluster, { ...WHOLE, Context: { added: "yes" } });
      await register(cluster, await read(cluster));
      await cluster.register(userOf("db", "data"));
      await cluster.until("it to run", () => runsOf(cluster, "db").length === 1);
      const { request } = cluster.storage.calls.at(-1);
      expect(request).to.deep.include({ Secrets: WHOLE.Secrets, Context: { ...Context, added: "yes" } });
      expect(request.Capability.MountFlags).to.eql(["password=hunter2"]);
    }),
  );

  it(
    "has its secrets hidden in its plugin's objection",
    story(ONE, async (cluster) => {
      await withWhole(cluster);
      cluster.storage.serve = () => Promise.resolve("no use for s3cret and password=hunter2");
      expect(await refusalOf(register(cluster, WHOLE))).to.include("no use for [REDACTED] and [REDACTED]");
    }),
  );

  it(
    "is not mounted as a file system if it is a raw disk",
    story(ONE, async (cluster) => {
      await runPlugin(cluster);
      const RequestedCapabilities = [{ AccessMode: "single-node-writer", AttachmentMode: "block-device" }];
      await addVolume(cluster, { ...volumeSpec("data"), RequestedCapabilities });
      await cluster.register(userOf("db", "data"));
      await cluster.advance("2s");
      expect(cluster.allocations("db")).to.eql([]);
      expect(JSON.stringify([...cluster.tables.evaluations.scan()])).to.include(
        "CSI volume data cannot be attached as file-system",
      );
    }),
  );

  it(
    "for one writer cannot be given a second by scaling",
    story(ONE, async (cluster) => {
      await withWhole(cluster);
      await cluster.register(userOf("db", "data"));
      const body = { Count: 2, Target: { Group: "app" } };
      expect(await refusalOf(cluster.ask("jobs.scale", { params: { id: "db" }, body }))).to.include(
        "allows only one writer",
      );
    }),
  );

  it(
    "is staged again for a writer, on a node that had staged it for a reader",
    story(ONE, async (cluster) => {
      await runPlugin(cluster);
      await addVolume(cluster, volumeSpec("data", "multi-node-single-writer"));
      const modes = ["multi-node-reader-only", "multi-node-single-writer"];
      for (const AccessMode of modes) {
        await cluster.register(userOf(AccessMode, "data", { AccessMode }));
        await cluster.until("it to run", () => runsOf(cluster, AccessMode).length === 1);
      }
      const stagings = cluster.storage.calls.filter(({ method }) => method === "stage");
      expect(stagings.map(({ request }) => request.Capability.AccessMode)).to.eql(modes);
    }),
  );
});
