import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { story } from "./story.js";

/** The gauges under a prefix that have those labels, by the rest of their names. */
async function gauges(cluster, { metrics }, prefix, wanted = {}) {
  const matching = (await cluster.clock.run(metrics.gauges())).filter(
    ({ name, labels }) =>
      name.startsWith(prefix) && Object.entries(wanted).every(([key, value]) => labels[key] === value),
  );
  return Object.fromEntries(matching.map(({ name, value }) => [name.slice(prefix.length), value]));
}
const followerOf = (cluster) => cluster.servers.find(({ leads }) => !leads);
const sized = (MemoryMB, Count = 1) => ({ task: { Resources: { CPU: 100, MemoryMB } }, group: { Count } });

describe("a cluster's metrics", () => {
  it(
    "tell how each job stands, from the leader alone, until it is purged",
    story({}, async (cluster) => {
      await cluster.register(writtenJob("web", sized(10, 3)));
      await cluster.advance("1s");
      const summary = (server) =>
        gauges(cluster, server, "nomad.nomad.job_summary.", { job: "web", task_group: "app" });
      const none = { queued: 0, starting: 0, complete: 0, failed: 0, lost: 0, unknown: 0 };
      expect(await summary(cluster.leader)).to.eql({ ...none, running: 3 });
      expect(await gauges(cluster, cluster.leader, "nomad.nomad.job_status.")).to.eql({
        pending: 0,
        running: 1,
        dead: 0,
      });
      expect(await gauges(cluster, followerOf(cluster), "nomad.nomad.job_")).to.eql({});

      await cluster.ask("jobs.stop", { params: { id: "web", purge: "true" } });
      expect(await summary(cluster.leader)).to.eql({});
    }),
  );

  it(
    "tell what blocked jobs lack, until room appears",
    story({ clients: 1 }, async (cluster) => {
      await cluster.register(writtenJob("a", sized(10_000, 2)));
      await cluster.register(writtenJob("b", sized(9000)));
      await cluster.advance("1s");
      const blocked = (labels = {}) => gauges(cluster, cluster.leader, "nomad.nomad.blocked_evals.", labels);
      expect(await blocked()).to.include({ total_blocked: 2 });
      expect(await blocked({ job: "a" })).to.eql({ "job.cpu": 0, "job.memory": 20_000 });
      expect(await blocked({ datacenter: "dc1", node_pool: "default" })).to.eql({ cpu: 0, memory: 29_000 });

      cluster.addClient({ memoryMiB: 30_000 });
      await cluster.advance("2s");
      expect(await blocked()).to.eql({ total_blocked: 0, total_escaped: 0, total_quota_limit: 0 });
    }),
  );

  it(
    "show a plan that cannot commit, and an evaluation that waits for its time",
    story({ machine: { script: () => ({ exitAfterMs: 100, exitCode: 1 }) } }, async (cluster) => {
      const { leader } = cluster;
      await cluster.register(writtenJob("web", { group: { RestartPolicy: { Attempts: 0, Mode: "fail" } } }));
      const work = () => gauges(cluster, leader, "nomad.nomad.");
      cluster.network.setDelay({ minMs: 30, maxMs: 30 });
      for (let ms = 0; ms < 200 && (await work())["plan.queue_depth"] === 0; ms++)
        await cluster.advance("1ms");
      expect(await work()).to.include({ "plan.queue_depth": 1, "broker.service.unacked": 1 });

      await cluster.advance("5s");
      expect(await work()).to.include({
        "plan.queue_depth": 0,
        "broker.total_unacked": 0,
        "broker.total_waiting": 1,
      });
      const { samples } = await cluster.clock.run(leader.metrics.takeMeasurements());
      expect(samples.get("nomad.nomad.plan.submit").max).to.be.at.least(60);
      expect(samples.get("nomad.nomad.worker.invoke_scheduler.service").count).to.be.at.least(2);
    }),
  );

  it(
    "count heartbeats that are awaited and missed",
    story({}, async (cluster) => {
      expect(await gauges(cluster, cluster.leader, "nomad.nomad.heartbeat.")).to.eql({ active: 2 });
      expect(await gauges(cluster, followerOf(cluster), "nomad.nomad.heartbeat.")).to.eql({ active: 0 });
      cluster.network.isolate("client0");
      await cluster.advance("21s");
      expect(await gauges(cluster, cluster.leader, "nomad.nomad.heartbeat.")).to.eql({ active: 1 });
      const { samples } = await cluster.clock.run(cluster.leader.metrics.takeMeasurements());
      expect(samples.get("nomad.nomad.heartbeat.invalidate").count).to.equal(1);
    }),
  );

  it(
    "count writes and elections, and go on without a leader",
    story({ clients: 0 }, async (cluster) => {
      const old = cluster.leader;
      const counted = async ({ metrics }, name) =>
        (await metrics.takeMeasurements()).counters.get(`nomad.raft.${name}`)?.sum;
      const raft = (server) => gauges(cluster, server, "nomad.raft.");
      await cluster.advance("1s");
      for (const server of cluster.servers) await cluster.clock.run(server.metrics.takeMeasurements());
      await cluster.register(writtenJob("idle", { group: { Count: 0 } }));
      await cluster.advance("1s");
      // The job, and the plan that ends its evaluation.
      expect(await cluster.clock.run(counted(old, "apply"))).to.equal(2);
      const before = await raft(old);
      const { index } = old.state;
      expect(before).to.include({
        isLeader: 1,
        peers: 3,
        lastIndex: index,
        commitIndex: index,
        appliedIndex: index,
      });

      cluster.network.isolate(old.name);
      await cluster.until("a new leader", () => !old.leads);
      expect(await cluster.clock.run(counted(cluster.leader, "state.leader"))).to.equal(1);
      expect(await cluster.clock.run(counted(old, "state.follower"))).to.be.at.least(1);
      expect((await raft(cluster.leader)).term).to.be.above(before.term);
      expect(await raft(old))
        .to.include({ isLeader: 0 })
        .and.not.have.property("peers");
    }),
  );

  it(
    "tell how many more servers can be lost, and how long one has been silent",
    story({ clients: 0 }, async (cluster) => {
      const autopilot = (server) => gauges(cluster, server, "nomad.nomad.autopilot.");
      const contact = async () =>
        (await cluster.clock.run(cluster.leader.metrics.takeMeasurements())).samples.get(
          "nomad.raft.leader.lastContact",
        );
      await cluster.advance("2s");
      expect(await autopilot(cluster.leader)).to.eql({ healthy: 1, failure_tolerance: 1 });
      expect(await autopilot(followerOf(cluster))).to.eql({});
      expect((await contact()).max).to.be.below(200);

      cluster.network.isolate(followerOf(cluster).name);
      await cluster.advance("3s");
      expect(await autopilot(cluster.leader)).to.eql({ healthy: 0, failure_tolerance: 0 });
      const { count, min, max } = await contact();
      expect([count, min < 200, max >= 3000]).to.eql([2, true, true]);
    }),
  );

  it(
    "tell what a node holds and has left, and what waits for others to end",
    story({ clients: 1, machine: { script: () => ({ stopMs: 3000 }) } }, async (cluster) => {
      const [client] = cluster.clients;
      const node = () =>
        gauges(cluster, client, "nomad.client.", { node_id: client.nodeId, node_status: "ready" });
      await cluster.register(writtenJob("web", sized(1000)));
      await cluster.advance("11s");
      expect(await node()).to.include({
        "allocations.running": 1,
        "tasks.running": 1,
        "allocated.cpu": 100,
        "allocated.memory": 1000,
        "allocated.disk": 300,
        "unallocated.cpu": 3900,
        "unallocated.memory": 7192,
        "unallocated.disk": 102_100,
      });

      await cluster.register(writtenJob("web", sized(2000)));
      await cluster.advance("1s");
      expect(await node()).to.include({
        "allocations.blocked": 1,
        "allocations.pending": 0,
        "tasks.pending": 1,
      });
      await cluster.advance("3s");
      expect(await node()).to.include({
        "allocations.blocked": 0,
        "allocations.terminal": 1,
        "tasks.dead": 1,
        "allocated.memory": 2000,
      });
    }),
  );
});
