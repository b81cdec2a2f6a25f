import { rejection } from "@drover/base/testing";
import { latestDeployment } from "@drover/fsm";
import { sampleFingerprint, sampleInstance, writtenJob } from "@drover/model/testing";
import { nodeSession, OUTSET } from "@drover/rpc";
import { expect } from "chai";
import { story } from "../story.js";

const Networks = [{ DynamicPorts: [{ Label: "http" }] }];
const Checks = [{ Name: "up", Type: "http", Path: "/", Interval: "2s", Timeout: "1s" }];
const Services = [{ Name: "web", PortLabel: "http", Tags: ["live"], CanaryTags: ["canary"], Checks }];
const web = (V, group = {}) =>
  writtenJob("web", { group: { Count: 2, Networks, Services, ...group }, task: { Env: { V } } });

/** The version "sick" runs, and fails its checks. */
const SHAPE = {
  servers: 1,
  settings: { servesConsul: true },
  machine: { responder: (_, { spec }) => ({ statusCode: spec.env.V === "sick" ? 500 : 200 }) },
};

const catalogue = async (cluster) =>
  (await cluster.ask("services.read", { params: { name: "web" } }))
    .map(({ Tags, Health }) => `${Tags} ${Health}`)
    .sort();
const deployment = (cluster) => latestDeployment(cluster.tables, { Namespace: "default", JobID: "web" });

async function deploy(cluster, job) {
  await cluster.register(job);
  await cluster.advance("20s");
}

describe("services with checks", () => {
  it(
    "keep a canary under its own tags until it is promoted",
    story(SHAPE, async (cluster) => {
      const Update = { Canary: 2 };
      await deploy(cluster, web("1", { Update }));
      await deploy(cluster, web("2", { Update }));
      expect(await catalogue(cluster)).to.eql([
        "canary passing",
        "canary passing",
        "live passing",
        "live passing",
      ]);
      await cluster.ask("deployments.promote", {
        params: { id: deployment(cluster).ID },
        body: { All: true },
      });
      await cluster.advance("1s");
      expect(await catalogue(cluster)).to.eql(["live passing", "live passing"]);
    }),
  );

  it(
    "stop an update whose tasks run but fail them",
    story(SHAPE, async (cluster) => {
      const Update = { HealthyDeadline: "30s", ProgressDeadline: "1m" };
      await deploy(cluster, web("1", { Update }));
      await cluster.register(web("sick", { Update }));
      await cluster.advance("2m");
      expect(deployment(cluster).Status).to.equal("failed");
      expect(await catalogue(cluster)).to.eql(["live critical", "live passing"]);
    }),
  );

  it(
    "hold a drain back until a replacement passes them",
    story({ ...SHAPE, clients: 1 }, async (cluster) => {
      await deploy(cluster, web("1"));
      const [old, fresh] = [
        cluster.clients[0],
        cluster.addClient({ responder: () => ({ statusCode: 500 }) }),
      ];
      await cluster.advance("1s");
      await cluster.ask("nodes.drain", { params: { id: old.nodeId }, body: { DrainSpec: { Deadline: 0 } } });
      await cluster.advance("1m");
      expect([old.driver.running.length, fresh.driver.running.length]).to.eql([1, 1]);
      fresh.prober.responder = () => ({});
      await cluster.advance("15s");
      expect([old.driver.running.length, fresh.driver.running.length]).to.eql([0, 2]);
    }),
  );

  it(
    "leave their rows untouched when an agent restarts, even with its clock set back",
    story({ ...SHAPE, clients: 1 }, async (cluster) => {
      const [client] = cluster.clients;
      const rows = () => cluster.ask("services.read", { params: { name: "web" } });
      await deploy(cluster, web("1"));
      const before = await rows();
      client.crash();
      client.skew(-3_600_000);
      client.start();
      await cluster.advance("5s");
      expect(await rows())
        .to.eql(before)
        .and.have.length(2);
      client.prober.responder = () => ({ isRefused: true });
      await cluster.advance("3s");
      expect(await catalogue(cluster)).to.eql(["live critical", "live critical"]);
    }),
  );
});

describe("a node that is disconnected", () => {
  it(
    "keeps its services, except those of a job that is then stopped or purged",
    story({ ...SHAPE, clients: 1 }, async (cluster) => {
      const group = { Networks, Services, Disconnect: { LostAfter: "24h", Replace: false } };
      for (const id of ["kept", "purged", "stopped"]) await deploy(cluster, writtenJob(id, { group }));
      const jobs = () => Array.from(cluster.tables.services.scan(), ({ JobID }) => String(JobID)).sort();
      cluster.clients[0].crash();
      await cluster.advance("2m");
      expect(jobs()).to.eql(["kept", "purged", "stopped"]);
      await cluster.ask("jobs.stop", { params: { id: "purged", purge: "true" } });
      await cluster.ask("jobs.stop", { params: { id: "stopped" } });
      await cluster.advance("1s");
      expect(jobs()).to.eql(["kept"]);
    }),
  );
});

describe("the leader", () => {
  it(
    "refuses a listing of services that is malformed",
    story({ servers: 1, clients: 0 }, async (cluster) => {
      const connection = cluster.network.host("node").connect(cluster.leader.options.self.rpcAddress);
      async function report(Instances, Revision = 1) {
        const stream = connection.open(nodeSession, new AbortController().signal);
        const Allocations = [
          { ID: "a", ClientStatus: "running", TaskStates: {}, Services: { Revision, Instances } },
        ];
        stream.send({ Hello: { Fingerprint: sampleFingerprint("node"), Secret: "secret", Seen: OUTSET } });
        for await (const message of stream) {
          if (message.Recorded) return;
          if (message.Alive) stream.send({ Reports: { Sequence: 1, Allocations } });
        }
      }
      const refusal = async (...args) => (await cluster.clock.run(rejection(report(...args)))).message;

      await cluster.clock.run(report([sampleInstance("web")]));
      expect(await refusal([sampleInstance("")])).to.include("its name is empty");
      expect(await refusal([sampleInstance("a\0b")])).to.include("its name must be one line");
      expect(await refusal([sampleInstance("a", { Port: 70_000 })])).to.include("there is no port");
      expect(await refusal([sampleInstance("a", { Health: "fine" })])).to.include("its health cannot be");
      expect(await refusal([sampleInstance("a", { Tags: ["x".repeat(300_000)] })])).to.include("bytes");
      expect(await refusal(Array(201).fill(sampleInstance("a")))).to.include("more than 200");
      expect(await refusal([], 2 ** 53)).to.include("its revision");
    }),
  );
});
