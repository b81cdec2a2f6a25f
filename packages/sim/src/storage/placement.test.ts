import { jobKey } from "@drover/model";
import { expect } from "chai";
import { story } from "../story.js";
import {
  addVolume,
  claimsIn,
  LIKE_DISKS,
  pluginJob,
  runPlugin,
  runsOf,
  userOf,
  volumeSpec,
} from "./fixtures.js";

const THREE = { servers: 1, clients: 3 };
const zoned = (zone) => ({ Segments: { zone } });
const IN_ZONES = { ...LIKE_DISKS, topologyOf: (node) => zoned(node.at(-1)) };

async function reasonsFor(cluster, JobID) {
  await cluster.advance("2s");
  const [blocked] = cluster.tables.evaluations.by("openForJob", jobKey({ Namespace: "default", JobID }));
  return blocked?.FailedTGAllocs.app?.ConstraintFiltered;
}

const running = (cluster, id, count = 1) =>
  cluster.until(`${count} of ${id}`, () => runsOf(cluster, id).length === count);
const holders = (cluster) =>
  claimsIn(cluster).map(
    ({ VolumeID, AllocationID }) => `${cluster.tables.allocations.get(AllocationID).Name} ${VolumeID}`,
  );

describe("placing a job with a CSI volume", () => {
  it(
    "gives each allocation the volume of its index, blocks the one whose volume is missing, and keeps it for a replacement",
    story(THREE, async (cluster) => {
      await runPlugin(cluster, IN_ZONES);
      const inZone = (i) =>
        volumeSpec(`data[${i}]`, "single-node-writer", {
          RequestedTopologies: { Required: [zoned(`${2 - i}`)] },
        });
      for (const i of [0, 1]) await addVolume(cluster, inZone(i));
      await cluster.register(userOf("web", "data", { PerAlloc: true }, { group: { Count: 3 } }));
      expect(await reasonsFor(cluster, "web")).to.eql({ "missing CSI Volume data[2]": 3 });
      await running(cluster, "web", 2);
      await addVolume(cluster, inZone(2));
      await running(cluster, "web", 3);
      const expected = [0, 1, 2].map((i) => `web.app[${i}] data[${i}]`);
      expect(holders(cluster)).to.eql(expected);
      expect(cluster.allocations("web").map(({ Name, NodeName }) => `${Name} ${NodeName}`)).to.have.members(
        [0, 1, 2].map((i) => `web.app[${i}] client${2 - i}`),
      );

      const { ID } = cluster.allocations("web").find(({ Name }) => Name === "web.app[1]");
      await cluster.ask("allocations.stop", { params: { id: ID } });
      await cluster.advance("10s");
      expect(holders(cluster)).to.eql(expected);
      expect(claimsIn(cluster).map(({ AllocationID }) => AllocationID)).not.to.include(ID);
    }),
  );

  it(
    "needs the plugin on the node and a healthy controller, and wakes when they come",
    story(THREE, async (cluster) => {
      await runPlugin(cluster);
      await addVolume(cluster, volumeSpec("data"));
      for (const id of ["plugin", "controller"]) await cluster.ask("jobs.stop", { params: { id } });
      await cluster.advance("2s");
      await cluster.register(userOf("db", "data"));
      expect(await reasonsFor(cluster, "db")).to.have.keys(
        cluster.clients.map(({ nodeId }) => `CSI plugin disks is missing from client ${nodeId}`),
      );
      await cluster.register(pluginJob("plugin", "node"));
      expect(await reasonsFor(cluster, "db")).to.eql({
        "CSI volume data is unschedulable: CSI plugin disks has no healthy controller": 3,
      });
      await cluster.register(pluginJob("controller", "controller"));
      await running(cluster, "db");
    }),
  );

  it(
    "keeps nodes below their limit of volumes, also among plans that are made together",
    story({ servers: 3, clients: 2 }, async (cluster) => {
      await runPlugin(cluster, { ...LIKE_DISKS, maxVolumes: 2 });
      const ids = ["a", "b", "c", "d", "e"];
      for (const id of ids) await addVolume(cluster, volumeSpec(id));
      await cluster.clock.run(
        Promise.all(ids.map((id) => cluster.send("jobs.register", { body: { Job: userOf(id, id) } }))),
      );
      await cluster.advance("5s");
      expect(cluster.clients.map(({ nodeId }) => cluster.tables.volumeClaims.count("node", nodeId))).to.eql([
        2, 2,
      ]);
      const left = ids.find((id) => cluster.allocations(id).length === 0);
      expect(Object.keys(await reasonsFor(cluster, left))[0]).to.match(
        /^CSI plugin disks has the maximum number of volumes on client/,
      );
      await cluster.ask("jobs.stop", { params: { id: ids.find((id) => id !== left) } });
      await running(cluster, left);
    }),
  );

  it(
    "needs a free claim, whatever mode the job names, and wakes when another job's is released",
    story(THREE, async (cluster) => {
      await runPlugin(cluster);
      await addVolume(cluster, volumeSpec("data"));
      await cluster.register(userOf("first", "data"));
      await running(cluster, "first");
      await cluster.register(userOf("second", "data"));
      await cluster.register(userOf("greedy", "data", { AccessMode: "multi-node-multi-writer" }));
      for (const id of ["second", "greedy"])
        expect(await reasonsFor(cluster, id)).to.eql({
          "CSI volume data has exhausted its available writer claims": 3,
        });
      for (const id of ["greedy", "first"]) await cluster.ask("jobs.stop", { params: { id } });
      await running(cluster, "second");
    }),
  );

  it(
    "lets any number read beside a single writer",
    story(THREE, async (cluster) => {
      const mode = { AccessMode: "multi-node-single-writer" };
      await runPlugin(cluster);
      await addVolume(cluster, volumeSpec("data", mode.AccessMode));
      await cluster.register(userOf("writer", "data", mode));
      await cluster.register(userOf("readers", "data", { ...mode, ReadOnly: true }, { group: { Count: 4 } }));
      await running(cluster, "readers", 4);
      await cluster.register(userOf("rival", "data", mode));
      expect(await reasonsFor(cluster, "rival")).to.have.keys(
        "CSI volume data has exhausted its available writer claims",
      );
      expect((await cluster.ask("volumes.list"))[0]).to.include({
        CurrentReaders: 4,
        CurrentWriters: 1,
        ...mode,
      });
    }),
  );

  it(
    "needs a node whose plugin reports one of the volume's topologies exactly",
    story(THREE, async (cluster) => {
      await runPlugin(cluster, { ...LIKE_DISKS, topologyOf: () => ({ Segments: { zone: "a", rack: "1" } }) });
      await addVolume(
        cluster,
        volumeSpec("data", "single-node-writer", { RequestedTopologies: { Required: [zoned("a")] } }),
      );
      await cluster.register(userOf("db", "data"));
      expect(await reasonsFor(cluster, "db")).to.eql({ "did not meet topology requirement": 3 });
    }),
  );

  it(
    "puts a system job on the nodes that reach its volume, once that is registered",
    story(THREE, async (cluster) => {
      await runPlugin(cluster, { topologyOf: IN_ZONES.topologyOf });
      await cluster.register(
        userOf("agent", "logs", { AccessMode: "multi-node-multi-writer" }, { job: { Type: "system" } }),
      );
      await cluster.advance("5s");
      await addVolume(
        cluster,
        volumeSpec("logs", "multi-node-multi-writer", {
          RequestedTopologies: { Required: [zoned("0"), zoned("2")] },
        }),
      );
      await cluster.advance("5s");
      expect(runsOf(cluster, "agent").map(({ spec }) => spec.origin.nodeName)).to.eql(["client0", "client2"]);
    }),
  );
});
