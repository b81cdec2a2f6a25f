import { rejection } from "@drover/base/testing";
import { jobKey } from "@drover/model";
import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { story } from "../story.js";
import { runsOf } from "./fixtures.js";

const TWO = { servers: 1, clients: 2 };
const create = async (cluster, Volume) =>
  (await cluster.ask("hostVolumes.create", { body: { Volume: { Name: "data", ...Volume } } })).Volume;
const remove = (cluster, { ID: id }, force = "false") =>
  cluster.ask("hostVolumes.delete", { params: { id, force } });
const machineOf = (cluster, { NodeID }) => cluster.clients.find(({ nodeId }) => nodeId === NodeID);
const refusalOf = async (asked) => (await rejection(asked)).message;
const userOf = (ID, volume = {}, job = {}) =>
  writtenJob(ID, { job, group: { Volumes: { data: { Type: "host", Source: "data", ...volume } } } });

async function reasonsFor(cluster, JobID, Namespace = "default") {
  await cluster.advance("2s");
  const [blocked] = cluster.tables.evaluations.by("openForJob", jobKey({ Namespace, JobID }));
  return Object.keys(blocked?.FailedTGAllocs.app?.ConstraintFiltered ?? {}).join();
}

describe("a dynamic host volume", () => {
  it(
    "is a folder on one node, which draws the job that waits for it, outlasts the agent, and goes once it is unused",
    story(TWO, async (cluster) => {
      await cluster.register(userOf("db"));
      const volume = await create(cluster, { Parameters: { mode: "0750", uid: "1000" } });
      const client = machineOf(cluster, volume);
      expect(volume).to.include({
        State: "ready",
        PluginID: "mkdir",
        HostPath: `/host_volumes/${volume.ID}`,
      });
      expect(client.storage.folders.get(volume.HostPath)).to.eql({ mode: 0o750, uid: 1000, gid: -1 });
      await cluster.until("it to run", () => client.driver.running.length === 1);
      client.crash();
      client.start();
      await cluster.advance("5s");
      expect(cluster.tables.nodes.get(volume.NodeID).HostVolumes.data).to.include({
        ID: volume.ID,
        Path: volume.HostPath,
      });
      expect(await refusalOf(remove(cluster, volume))).to.include("volume in use");
      await cluster.ask("jobs.stop", { params: { id: "db" } });
      await cluster.advance("5s");
      await remove(cluster, volume);
      expect(client.storage.folders.size + cluster.tables.hostVolumes.size).to.equal(0);
    }),
  );

  it(
    "goes to a node that meets its constraints and has none of its name, even when several are made at once",
    story({ servers: 3, clients: 3 }, async (cluster) => {
      const Constraints = [{ LTarget: "${node.unique.name}", Operand: "!=", RTarget: "client1" }];
      const send = () =>
        cluster.send("hostVolumes.create", { body: { Volume: { Name: "data", Constraints } } });
      const made = await cluster.clock.run(Promise.all([send(), send()]));
      expect(made.map(({ Volume }) => machineOf(cluster, Volume).name)).to.have.members([
        "client0",
        "client2",
      ]);
      expect(await refusalOf(create(cluster, { Constraints }))).to.include(
        '1 did not match, and 2 already had a volume named "data"',
      );
    }),
  );

  it(
    "serves only its own namespace, in the modes that it has, and one writer if it says so",
    story(TWO, async (cluster) => {
      await cluster.ask("namespaces.apply", { body: { Name: "apps" } });
      await create(cluster, { RequestedCapabilities: [{ AccessMode: "single-node-single-writer" }] });
      await cluster.register(userOf("stranger", {}, { Namespace: "apps" }));
      await cluster.register(userOf("sharer", { AccessMode: "single-node-multi-writer" }));
      for (const id of ["first", "second"]) await cluster.register(userOf(id));
      await cluster.register(userOf("reader", { ReadOnly: true }));
      expect(await reasonsFor(cluster, "stranger", "apps")).to.equal(
        'missing compatible host volumes: "data" is not there',
      );
      expect(await reasonsFor(cluster, "sharer")).to.include("cannot be used as single-node-multi-writer");
      expect(await reasonsFor(cluster, "second")).to.include("has a writer already");
      expect(cluster.tasks.map(({ spec }) => spec.origin.jobId)).to.eql(["first", "reader"]);
      await cluster.ask("jobs.stop", { params: { id: "first" } });
      await cluster.until("the second", () => runsOf(cluster, "second").length === 1);
    }),
  );

  it(
    "that is registered must be a folder, and keeps its files when it is deleted",
    story(TWO, async (cluster) => {
      const [client] = cluster.clients;
      const register = () =>
        cluster.ask("hostVolumes.register", {
          body: { Volume: { Name: "data", NodeID: client.nodeId, HostPath: "/srv" } },
        });
      expect(await refusalOf(register())).to.equal(
        'The node cannot offer the volume: "/srv" is not a folder',
      );
      await cluster.advance("1s");
      await client.storage.makeFolder("/srv");
      await remove(cluster, (await register()).Volume);
      expect([...client.storage.folders.keys()]).to.eql(["/srv"]);
    }),
  );

  it(
    "is unavailable while its node is down, and is then deleted only by force",
    story(TWO, async (cluster) => {
      const [kept, dropped] = [await create(cluster, {}), await create(cluster, {})];
      const stateOf = ({ ID }) => cluster.tables.hostVolumes.get(ID)?.State;
      for (const client of cluster.clients) client.cutPower();
      await cluster.advance("1m");
      expect(stateOf(kept)).to.equal("unavailable");
      expect(await refusalOf(remove(cluster, dropped))).to.include("is down");
      await remove(cluster, dropped, "true");
      for (const client of cluster.clients) client.start();
      await cluster.until("it to be ready", () => stateOf(kept) === "ready");
      await cluster.advance("1s");
      expect(await create(cluster, {})).to.include({ NodeID: dropped.NodeID, State: "ready" });
      expect(machineOf(cluster, dropped).storage.isFolder(dropped.HostPath)).to.equal(true);
    }),
  );

  it(
    "is offered again after its node has gone down with a problem",
    story(TWO, async (cluster) => {
      const volume = await create(cluster, {});
      const client = machineOf(cluster, volume);
      client.cutPower();
      await cluster.advance("1m");
      const isFolder = client.storage.isFolder.bind(client.storage);
      client.storage.isFolder = (path) => {
        client.storage.isFolder = isFolder;
        queueMicrotask(() => client.crash());
        return isFolder(path);
      };
      client.start();
      await cluster.advance("3m");
      expect(cluster.tables.hostVolumes.get(volume.ID).State).to.equal("unavailable");
      client.start();
      await cluster.until(
        "it to be ready",
        () => cluster.tables.hostVolumes.get(volume.ID).State === "ready",
      );
    }),
  );

  it(
    "that its node cannot remove is forgotten by the first use of force",
    story(TWO, async (cluster) => {
      const volume = await create(cluster, {});
      machineOf(cluster, volume).storage.mounts.set(`${volume.HostPath as string}/inner`, {});
      await remove(cluster, volume, "true");
      expect(cluster.tables.hostVolumes.size).to.equal(0);
    }),
  );

  it(
    "goes to a system job once its writer has left",
    story(TWO, async (cluster) => {
      const alone = { AccessMode: "single-node-single-writer" };
      await create(cluster, { RequestedCapabilities: [alone] });
      await cluster.register(userOf("db", alone));
      await cluster.until("it to run", () => runsOf(cluster, "db").length === 1);
      await cluster.register(userOf("agent", alone, { Type: "system" }));
      await cluster.advance("5s");
      expect(runsOf(cluster, "agent")).to.eql([]);
      await cluster.ask("jobs.stop", { params: { id: "db" } });
      await cluster.until("the system job", () => runsOf(cluster, "agent").length === 1);
    }),
  );
});
