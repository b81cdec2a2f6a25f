import { once } from "node:events";
import { connect } from "node:net";
import { expect } from "chai";
import { Cluster } from "./support/cluster.js";
import { IDLE, shellJob } from "./support/jobs.js";
import { until } from "./support/waiting.js";

const TELEMETRY = `
  telemetry {
    prometheus_metrics = true
    use_node_name      = true
  }`;

describe("metrics", () => {
  const cluster = new Cluster();
  let server, client, allocation;
  before(async () => {
    await cluster.start({ config: TELEMETRY });
    [server, client] = [cluster.server, cluster.clients[0]];
    await cluster.register(shellJob("web", `echo hello; ${IDLE}`));
    [allocation] = await cluster.allocations("web");
  });
  after(() => cluster.stop());

  const scrape = async (agent) => (await agent.fetch("/v1/metrics?format=prometheus")).text();
  const gauge = async (agent, name) =>
    (await agent.get("/v1/metrics")).Gauges.find(({ Name }) => Name === name);

  it("reach Prometheus under Nomad's names", async () => {
    const response = await server.fetch("/v1/metrics?format=prometheus");
    expect(response.headers.get("content-type")).to.equal("text/plain; version=0.0.4; charset=utf-8");
    expect(await response.text())
      .to.include(
        '\nnomad_nomad_job_summary_running{host="server0",job="web",namespace="default",task_group="app"} 1\n',
      )
      .and.include('\nnomad_raft_state_leader{host="server0"} 1\n')
      .and.match(/^nomad_raft_commitTime\{host="server0",quantile="0.99"\} \d/m)
      .and.match(/^process_resident_memory_bytes [1-9]/m);
  });

  it("are a client's own, and not its server's", async () => {
    expect(await gauge(client, "nomad.client.unallocated.memory")).to.eql({
      Name: "nomad.client.unallocated.memory",
      Value: 9990,
      Labels: {
        host: "client0",
        node_id: allocation.NodeID,
        datacenter: "dc1",
        node_class: "none",
        node_pool: "default",
        node_status: "ready",
        node_scheduling_eligibility: "eligible",
      },
    });
    expect(await scrape(client))
      .to.match(/^nomad_client_host_memory_total\{.*\} [1-9]/m)
      .and.not.include("nomad_raft");
  });

  it("hold a job's odd ID as text, until the job is purged", async () => {
    const id = 'a"b\\c{é}';
    await cluster.register(shellJob(id, IDLE, { count: 0 }));
    const label = 'job="a\\"b\\\\c{é}"';
    expect(await scrape(server)).to.include(label);
    await server.api("DELETE", `/v1/job/${encodeURIComponent(id)}?purge=true`);
    expect(await scrape(server)).not.to.include(label);
  });

  it("are printed by operator metrics", async () => {
    const print = (...flags) => server.drover(["operator", "metrics", ...flags]);
    const [plain, pretty, text, wrong] = await Promise.all(
      [[], ["-pretty"], ["-format=prometheus"], ["-format=xml"]].map((flags) => print(...flags)),
    );
    expect(JSON.parse(plain.stdout)).to.include.keys("Timestamp", "Gauges", "Counters", "Samples", "Points");
    expect(pretty.stdout).to.include('\n    "Gauges": [\n');
    expect(text.stdout).to.include("\n# TYPE nomad_raft_apply counter\n");
    expect([wrong.code, wrong.stderr.split("\n")[0]]).to.eql([
      1,
      '-format must be json or prometheus; got "xml".',
    ]);
  });

  describe("show that nothing waits on for a caller who has hung up", () => {
    const CALLERS = 60;
    const timers = async (agent) => (await gauge(agent, "nomad.runtime.num_timers")).Value;
    /** For the timers of heartbeats and the like, which come and go. */
    const SLACK = 10;
    const idle = new Map();
    before(async () => {
      for (const agent of [server, client]) idle.set(agent, await timers(agent));
    });

    /** Each of `waiting` must hold a timer for every request, and give them up. */
    async function hangUp(path, { at, waiting, perConnection = 1 }) {
      const extra = () => Promise.all(waiting.map(async (agent) => (await timers(agent)) - idle.get(agent)));
      const sockets = Array.from({ length: CALLERS / perConnection }, () =>
        connect(at.ports.http, "127.0.0.1"),
      );
      try {
        await Promise.all(sockets.map((socket) => once(socket, "connect")));
        for (const socket of sockets)
          socket.write(`GET ${path} HTTP/1.1\r\nHost: drover\r\n\r\n`.repeat(perConnection));
        await until("the requests to wait", async () => Math.min(...(await extra())) > CALLERS - SLACK);
      } finally {
        for (const socket of sockets) socket.destroy();
      }
      // Sooner than any of the waits would end by itself.
      await until("the timers to be released", async () => Math.max(...(await extra())) < SLACK, 8000);
      for (const agent of waiting) expect(agent.output).not.to.include("MaxListenersExceededWarning");
    }
    const BLOCKING = "/v1/nodes?index=1000000";

    it("on a blocking query", () => hangUp(BLOCKING, { at: server, waiting: [server] }));

    it("on many that share a connection", () =>
      hangUp(BLOCKING, { at: server, waiting: [server], perConnection: 30 }));

    it("on one that a client forwarded", () => hangUp(BLOCKING, { at: client, waiting: [client, server] }));

    it("on a log that a server fetches from a client", () =>
      hangUp(`/v1/client/fs/logs/${allocation.ID}?task=main&type=stdout&follow=true`, {
        at: server,
        waiting: [client],
      }));
  });

  it("show the log's write and read latency, batch size and file size", async () => {
    const log = async () => {
      const lines = (await scrape(server)).matchAll(/^nomad_raft_boltdb_(\w+)\{host="server0"\} (.*)$/gm);
      return Object.fromEntries([...lines].map(([, name, value]) => [name, Number(value)]));
    };
    const before = await log();
    await cluster.register({ ...shellJob("big", IDLE, { count: 0 }), Meta: { filler: "x".repeat(50_000) } });
    const after = await log();
    const growth = (name) => after[name] - before[name];
    expect(growth("storeLogs_sum")).to.be.above(0);
    expect(growth("logsPerBatch_sum")).to.be.at.least(1);
    expect(growth("logBatchSize_sum")).to.be.above(50_000);
    expect(growth("fileBytes")).to.be.above(50_000);

    // The log is read only to replay it, or for a follower that lags.
    await server.kill("SIGTERM");
    await server.start();
    await until("the client to be back", () => server.get(`/v1/client/fs/ls/${allocation.ID}`));
    expect((await log()).getLog_sum).to.be.above(0);
  });
});
