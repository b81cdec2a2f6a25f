import { DroverError, seconds } from "@drover/base";
import { expect } from "chai";
import { story } from "../story.js";
import { addVolume, PLUGIN, pluginJob, runPlugin, runsOf, userOf, volumeSpec } from "./fixtures.js";

const ONE = { servers: 1, clients: 1 };
const read = (cluster) => cluster.ask("plugins.read", { params: { id: PLUGIN } });
const servingOn = (cluster) => cluster.tables.nodes.get(cluster.clients[0].nodeId).CSINodePlugins[PLUGIN];
const eventsOf = (cluster, jobId) =>
  cluster.allocations(jobId)[0].TaskStates.main?.Events.map(({ Type }) => Type) ?? [];

function failProbes(cluster, isFailing) {
  const times = [];
  cluster.storage.intercept = ({ method }, moment) => {
    if (method !== "probe" || moment !== "before") return;
    times.push(cluster.clock.monotonicMs());
    if (isFailing()) throw new DroverError("conflict", "no credentials");
  };
  return times;
}

describe("a CSI plugin", () => {
  it(
    "is told where to serve, in a folder of its allocation's own, unless its env says",
    story(ONE, async (cluster) => {
      await cluster.register(pluginJob("plain", "node"));
      await cluster.register(
        pluginJob("own", "node", { task: { Env: { CSI_ENDPOINT: "unix://elsewhere" } } }),
      );
      await cluster.until("both to run", () => cluster.tasks.length === 2);
      const [{ spec }] = runsOf(cluster, "plain");
      expect(spec.env.CSI_ENDPOINT).to.equal(`unix:///state/csi/plugins/${spec.allocationId}/csi.sock`);
      expect(runsOf(cluster, "own")[0].spec.env.CSI_ENDPOINT).to.equal("unix://elsewhere");
    }),
  );

  it(
    "is served by its newest allocation on a node, also after a restart, and by an older one when that stops",
    story(ONE, async (cluster) => {
      const ids = {};
      for (const name of ["oldest", "older", "newest"]) {
        await cluster.register(pluginJob(name, "node"));
        await cluster.until(
          name,
          () => servingOn(cluster)?.AllocID === (ids[name] = cluster.allocations(name)[0]?.ID ?? "none"),
        );
      }
      cluster.clients[0].crash();
      cluster.clients[0].start();
      await cluster.advance("10s");
      expect(servingOn(cluster)).to.include({ AllocID: ids.newest, Healthy: true });
      expect(cluster.clients[0].driver.runs).to.have.length(3);

      const { ModifyIndex } = cluster.tables.nodes.get(cluster.clients[0].nodeId);
      await cluster.ask("jobs.stop", { params: { id: "oldest" } });
      await cluster.advance("10s");
      expect(cluster.tables.nodes.get(cluster.clients[0].nodeId).ModifyIndex).to.equal(ModifyIndex);
      await cluster.ask("jobs.stop", { params: { id: "newest" } });
      await cluster.until("the older one", () => servingOn(cluster)?.AllocID === ids.older);
    }),
  );

  it(
    "is probed within every 5s until it is up and then every 30s, with an event for each change",
    story(ONE, async (cluster) => {
      let isFailing = true;
      const times = failProbes(cluster, () => isFailing);
      const gaps = () => times.slice(1).map((at, i) => Math.round(at - times[i]));
      await cluster.register(pluginJob("plugin", "node"));
      await cluster.advance("20s");
      expect(Math.max(...gaps())).to.equal(5000);
      expect(servingOn(cluster)).to.equal(undefined);
      isFailing = false;
      await cluster.advance("70s");
      expect(gaps().slice(-2)).to.eql([30_000, 30_000]);
      isFailing = true;
      await cluster.advance("31s");
      expect(servingOn(cluster)).to.include({ Healthy: false, HealthDescription: "no credentials" });
      isFailing = false;
      await cluster.advance("6s");
      expect(eventsOf(cluster, "plugin").slice(-4)).to.eql([
        "Started",
        "Plugin became healthy",
        "Plugin became unhealthy",
        "Plugin became healthy",
      ]);
    }),
  );

  it(
    "that is not up within its health_timeout has failed, and is restarted by its policy",
    story(ONE, async (cluster) => {
      failProbes(cluster, () => true);
      const task = { CSIPluginConfig: { ID: PLUGIN, Type: "node", HealthTimeout: seconds(12) } };
      const group = { RestartPolicy: { Attempts: 1, Delay: seconds(1), Mode: "fail" } };
      await cluster.register(pluginJob("plugin", "node", { task, group }));
      await cluster.advance("11s");
      expect(cluster.clients[0].driver.runs).to.have.length(1);
      await cluster.advance("16s");
      expect(cluster.clients[0].driver.runs).to.have.length(2);
      expect(cluster.statuses("plugin")).to.eql(["failed"]);
      expect(eventsOf(cluster, "plugin")).to.include("Plugin became unhealthy");
    }),
  );

  it(
    "is counted against what its jobs expect, and not on a node that is down",
    story({ servers: 1, clients: 3 }, async (cluster) => {
      await runPlugin(cluster);
      await cluster.advance("1s");
      const plugin = await read(cluster);
      expect(plugin).to.include({
        ControllerRequired: true,
        ControllersExpected: 1,
        NodesExpected: 3,
        Provider: "simulated",
      });
      const order = plugin.Allocations.map(({ CreateIndex, ID }) => `${1e6 - CreateIndex} ${ID}`);
      expect(order).to.have.length(4).and.to.eql(order.toSorted());
      cluster.clients[0].cutPower();
      await cluster.until(
        "the count to fall",
        () => cluster.tables.csiPlugins.get(PLUGIN).NodesHealthy === 2,
      );
    }),
  );

  it(
    "goes with its job, even if it never registered, but stays while a volume needs it",
    story(ONE, async (cluster) => {
      const purge = (id) => cluster.ask("jobs.stop", { params: { id, purge: "true" } });
      await cluster.register(pluginJob("never", "node", { task: { Driver: "missing" } }));
      expect(await read(cluster)).to.include({ NodesHealthy: 0, Provider: "" });
      await purge("never");
      expect(await cluster.ask("plugins.list")).to.eql([]);

      await runPlugin(cluster, {});
      await addVolume(cluster, volumeSpec("data"));
      await purge("plugin");
      await cluster.advance("10s");
      expect(await cluster.ask("volumes.read", { params: { id: "data" } })).to.include({
        Schedulable: false,
      });
      await cluster.ask("volumes.deregister", { params: { id: "data" } });
      expect(await cluster.ask("plugins.list")).to.eql([]);
    }),
  );

  it(
    "leaves a draining node last, whatever its job's type, once system jobs too have released their volumes",
    story(ONE, async (cluster) => {
      await cluster.register(pluginJob("plugin", "monolith", { job: { Type: "service" } }));
      await cluster.until("the plugin", () => servingOn(cluster));
      for (const [id, Type] of [
        ["web", "service"],
        ["agent", "system"],
      ]) {
        await addVolume(cluster, volumeSpec(id));
        await cluster.register(userOf(id, id, {}, { job: { Type } }));
      }
      await cluster.until("all to run", () => cluster.tasks.length === 3);
      await cluster.advance("20s");
      const { nodeId: id, driver } = cluster.clients[0];
      const seen = [];
      cluster.storage.intercept = ({ method, request }, moment) => {
        if (method === "detach" && moment === "after")
          seen.push([request.ExternalID, runsOf(cluster, "plugin").length]);
      };
      await cluster.ask("nodes.drain", { params: { id }, body: { DrainSpec: { Deadline: -1 } } });
      await cluster.until("the drain", () => cluster.tables.nodes.get(id).LastDrain?.Status === "complete");
      expect(seen).to.eql([
        ["disk-web", 1],
        ["disk-agent", 1],
      ]);
      expect(driver.running).to.eql([]);
    }),
  );
});
