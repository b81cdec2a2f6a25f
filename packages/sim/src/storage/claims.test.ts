import { DroverError, seconds } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { restoreBackup, saveBackup } from "../backups.js";
import { story } from "../story.js";
import {
  addVolume,
  claimsIn,
  leftovers,
  LIKE_A_FILE_SERVER,
  LIKE_DISKS,
  machineOf,
  runPlugin,
  runsOf,
  userOf,
  volumeSpec,
} from "./fixtures.js";

const ONE = { servers: 1, clients: 1 };
const SHARED = { AccessMode: "multi-node-multi-writer" };
const namesOf = (cluster) => cluster.storage.calls.map(({ method }) => method);
const stop = (cluster, id) => cluster.ask("jobs.stop", { params: { id } });
const released = (cluster, limit) =>
  cluster.until("the release", () => leftovers(cluster).length === 0, limit);
const said = (allocation) =>
  allocation.TaskStates.main.Events.map(({ DisplayMessage }) => DisplayMessage).join("\n");

async function run(cluster, job, count = 1) {
  await cluster.register(job);
  await cluster.until(`${job.ID} to run`, () => runsOf(cluster, job.ID).length === count);
}

async function inUse(cluster, traits = LIKE_DISKS, spec = {}) {
  await runPlugin(cluster, traits);
  await addVolume(cluster, volumeSpec("data", "single-node-writer", spec));
  await run(cluster, userOf("db", "data"));
  await cluster.advance("1s");
  return machineOf(cluster, runsOf(cluster, "db")[0]);
}

/** Gives a way to mend it. */
function failCalls(cluster, name, code, message = "it went wrong") {
  cluster.storage.intercept = ({ method }, moment) => {
    if (method === name && moment === "before") throw new DroverError(code, message);
  };
  return () => (cluster.storage.intercept = () => {});
}

describe("a claim", () => {
  for (const [traits, calls] of [
    [LIKE_DISKS, "create attach stage publish unpublish unstage detach"],
    [{ attaches: true }, "create attach publish unpublish detach"],
    [{ stages: true }, "stage publish unpublish unstage"],
    [LIKE_A_FILE_SERVER, "publish unpublish"],
  ])
    it(
      `makes only the calls that are advertised, and undoes them in reverse: ${calls}`,
      story(ONE, async (cluster) => {
        await inUse(cluster, traits);
        await stop(cluster, "db");
        await released(cluster);
        expect(namesOf(cluster).join(" ")).to.equal(calls);
      }),
    );

  it(
    "gives the plugin the volume's secrets and context, the job's modes, and its mount options over the volume's",
    story(ONE, async (cluster) => {
      await runPlugin(cluster);
      const MountOptions = { FSType: "ext4", MountFlags: ["noatime"] };
      await addVolume(
        cluster,
        volumeSpec("data", "single-node-writer", { Secrets: { key: "k" }, MountOptions }),
      );
      await run(cluster, userOf("db", "data", { ReadOnly: true, MountOptions: { FSType: "xfs" } }));
      const { request } = cluster.storage.calls.at(-1);
      expect(request).to.deep.include({
        IsReadOnly: true,
        Secrets: { key: "k" },
        Context: { made: "yes" },
        PublishContext: { device: "/dev/disk-data" },
        Capability: {
          AccessMode: "single-node-writer",
          AttachmentMode: "file-system",
          FSType: "xfs",
          MountFlags: ["noatime"],
        },
        StagingPath: "/state/csi/node/disks/staging/default/data",
        TargetPath: `/state/csi/node/disks/per-alloc/${cluster.allocations("db")[0].ID}/data`,
      });
    }),
  );

  it(
    "shares a node's attachment and staging with others, and the last one undoes them",
    story(ONE, async (cluster) => {
      await runPlugin(cluster);
      await addVolume(cluster, volumeSpec("data", SHARED.AccessMode));
      await run(cluster, userOf("many", "data", SHARED, { group: { Count: 3 } }), 3);
      await run(cluster, userOf("last", "data", SHARED));
      await stop(cluster, "many");
      await cluster.until("three to go", () => claimsIn(cluster).length === 1);
      expect(namesOf(cluster).filter((name) => /stage|detach/.test(name))).to.eql(["stage"]);
      await stop(cluster, "last");
      await released(cluster);
      expect(namesOf(cluster).slice(-2)).to.eql(["unstage", "detach"]);
    }),
  );

  it(
    "of an older version of its job counts, so the successor waits with a growing pause, and does not fail",
    story({ servers: 1, clients: 2 }, async (cluster) => {
      const { name } = await inUse(cluster);
      const mend = failCalls(cluster, "detach", "internal");
      const Constraints = [{ LTarget: "${node.unique.name}", Operand: "!=", RTarget: name }];
      await cluster.register(
        userOf("db", "data", {}, { job: { Constraints }, group: { Update: { MaxParallel: 0 } } }),
      );
      await cluster.advance("1m");
      const { index } = cluster.leader.state;
      await cluster.advance("3m");
      expect(cluster.leader.state.index - index).to.be.below(3);
      const [first, second] = cluster.allocations("db");
      expect(second.ClientStatus).to.equal("pending");
      expect(said(second)).to.include(
        `Waiting for volume "data": volume max claims reached: allocation ${first.ID}`,
      );
      const { Claims } = await cluster.ask("volumes.read", { params: { id: "data" } });
      expect(Claims[0]).to.include({ State: "detaching", Problem: 'CSI plugin "disks": it went wrong' });
      mend();
      await cluster.until("the successor", () => cluster.statuses("db")[1] === "running", "100s");
    }),
  );

  it(
    "is tried again while the plugin is busy or there is no leader, and survives the client's restart untouched",
    story({ servers: 1, clients: 1 }, async (cluster) => {
      await runPlugin(cluster);
      await addVolume(cluster, volumeSpec("data"));
      const mend = failCalls(cluster, "stage", "unavailable");
      await cluster.register(userOf("db", "data"));
      await cluster.advance("5s");
      const [server, client] = [cluster.leader, cluster.clients[0]];
      server.crash();
      await cluster.advance("30s");
      mend();
      server.start();
      await cluster.until("it to run", () => runsOf(cluster, "db").length === 1, "2m");

      const { length } = cluster.storage.calls;
      server.crash();
      client.crash();
      client.start();
      await cluster.advance("10s");
      server.start();
      await cluster.advance("30s");
      expect(cluster.storage.calls).to.have.length(length);
      expect(cluster.statuses("db")).to.eql(["running"]);
    }),
  );

  it(
    "is mounted again before its task restarts, after a reboot",
    story(ONE, async (cluster) => {
      const client = await inUse(cluster);
      client.cutPower();
      client.start();
      await cluster.until("it to run again", () => runsOf(cluster, "db").length === 1);
      expect(namesOf(cluster).slice(-4)).to.eql(["stage", "publish", "stage", "publish"]);
    }),
  );

  for (const call of ["attach", "stage", "publish"])
    it(
      `fails its allocation with no secret shown if the plugin refuses to ${call}, and is released`,
      story(ONE, async (cluster) => {
        await runPlugin(cluster);
        const spec = {
          Secrets: { key: "s3cret" },
          MountOptions: { MountFlags: ["user=me,password=hunter2"] },
        };
        await addVolume(cluster, volumeSpec("data", "single-node-writer", spec));
        failCalls(cluster, call, "invalid", "mount -o password=hunter2 with s3cret: bad option");
        await cluster.register(
          userOf("db", "data", {}, { group: { ReschedulePolicy: { Attempts: 0, Unlimited: false } } }),
        );
        await cluster.until("it to fail", () => cluster.statuses("db")[0] === "failed");
        expect(said(cluster.allocations("db")[0])).to.include(
          "mount -o [REDACTED] with [REDACTED]: bad option",
        );
        await released(cluster);
        expect(namesOf(cluster).at(-1)).to.equal("detach");
      }),
    );

  for (const fate of ["is down", "is purged"])
    it(
      `on a node that ${fate} is released by the controller alone, under the node's external ID`,
      story({ servers: 1, clients: 2 }, async (cluster) => {
        const lost = await inUse(cluster);
        const { nodeId } = lost;
        lost.cutPower();
        if (fate === "is purged") await cluster.ask("nodes.purge", { params: { id: nodeId } });
        await cluster.until("its successor", () => runsOf(cluster, "db").length === 1, "3m");
        expect(cluster.storage.story.slice(4, 5)).to.eql([`detach ${lost.name}`]);
        expect(namesOf(cluster)).not.to.include("unpublish");
      }),
    );

  it(
    "is kept while its node is only disconnected",
    story({ servers: 1, clients: 2 }, async (cluster) => {
      await runPlugin(cluster);
      await addVolume(cluster, volumeSpec("data"));
      await run(cluster, userOf("db", "data", {}, { group: { Disconnect: { LostAfter: seconds(600) } } }));
      await cluster.advance("1s");
      cluster.network.isolate(machineOf(cluster, runsOf(cluster, "db")[0]).name);
      await cluster.advance("5m");
      expect(cluster.statuses("db")).to.eql(["unknown", "pending"]);
      expect(claimsIn(cluster).map(({ AllocationID }) => AllocationID)).to.eql([
        cluster.allocations("db")[0].ID,
      ]);
    }),
  );

  it(
    "is released though its plugin has left the node for good, once the agent has unmounted by itself",
    story(ONE, async (cluster) => {
      await inUse(cluster);
      await stop(cluster, "plugin");
      await cluster.advance("5s");
      await stop(cluster, "db");
      await cluster.advance("1m");
      expect(claimsIn(cluster)[0].State).to.equal("unmounting");
      await released(cluster, "2m");
    }),
  );

  it(
    "is taken again by its running allocation, once a backup from before it has been restored",
    story(ONE, async (cluster) => {
      await runPlugin(cluster);
      await addVolume(cluster, volumeSpec("data"));
      await cluster.register(userOf("db", "data"));
      await cluster.until("its placement", () => cluster.allocations("db").length > 0);
      cluster.clients[0].crash();
      const { chunks } = await cluster.clock.run(saveBackup(cluster.leader));
      expect(claimsIn(cluster)).to.eql([]);
      cluster.clients[0].start();
      await cluster.until("it to run", () => runsOf(cluster, "db").length === 1);
      await cluster.clock.run(restoreBackup(cluster.leader, chunks));
      expect(claimsIn(cluster)).to.eql([]);
      await cluster.until("the claim", () => claimsIn(cluster)[0]?.State === "attached");
      await stop(cluster, "db");
      await released(cluster);
    }),
  );

  it(
    "is not held up by an attachment that took effect after it had been undone",
    story({ servers: 1, clients: 2 }, async (cluster) => {
      const { name } = await inUse(cluster);
      await stop(cluster, "db");
      await released(cluster);
      cluster.storage.disks.get("disk-data").attachedTo.add(name);
      const Constraints = [{ LTarget: "${node.unique.name}", Operand: "!=", RTarget: name }];
      await run(cluster, userOf("next", "data", {}, { job: { Constraints } }));
      expect(cluster.storage.disks.get("disk-data").attachedTo.has(name)).to.equal(false);
    }),
  );

  it(
    "cannot be detached while its allocation runs, but what no claim accounts for can",
    story(ONE, async (cluster) => {
      const { nodeId: node, name } = await inUse(cluster);
      const detach = () => cluster.ask("volumes.detach", { params: { id: "data", node } });
      expect((await rejection(detach())).message).to.include("volume in use");
      await stop(cluster, "db");
      await detach();
      expect(leftovers(cluster)).to.eql([]);
      cluster.storage.disks.get("disk-data").attachedTo.add(name);
      await detach();
      expect(leftovers(cluster)).to.eql([]);
    }),
  );

  it(
    "can be given new secrets while its release waits for them, or be given up by force",
    story(ONE, async (cluster) => {
      await inUse(cluster, LIKE_DISKS, { Secrets: { key: "expired" } });
      cluster.storage.intercept = ({ method, request }) => {
        if (method === "detach" && request.Secrets.key !== "fresh")
          throw new DroverError("invalid", "access denied");
      };
      await stop(cluster, "db");
      const deregister = (force) => cluster.ask("volumes.deregister", { params: { id: "data", force } });
      expect((await rejection(deregister("false"))).hint).to.match(/still detaching .* access denied/);
      await addVolume(cluster, volumeSpec("data", "single-node-writer", { Secrets: { key: "fresh" } }));
      await released(cluster, "1s");

      await addVolume(cluster, volumeSpec("data", "single-node-writer", { Secrets: { key: "expired" } }));
      await run(cluster, userOf("db", "data"));
      expect((await rejection(deregister("true"))).message).to.equal("volume in use: data");
      await stop(cluster, "db");
      await cluster.advance("5s");
      await deregister("true");
      expect(claimsIn(cluster)).to.eql([]);
    }),
  );
});
