import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { Cluster } from "./cluster.js";
import { IDLE, shellJob } from "./jobs.js";
import { isAlive, until } from "./waiting.js";

const WRITERS = 4;

/** Adds its tests to the suite that calls it, and gives a way to their cluster. `options` are `Cluster.start`'s. */
export function survivesFailover({ server: more = "", ...options } = {}) {
  let cluster;
  let pids;
  const recordedPids = () => readFileSync(join(cluster.root, "pids"), "utf8").trim().split("\n").map(Number);
  const idsAt = async (agent, query = "") => (await agent.get(`/v1/jobs${query}`)).map(({ ID }) => ID);

  before(async () => {
    cluster = new Cluster();
    await cluster.start({
      servers: 3,
      clients: 2,
      server: `raft_snapshot_threshold = 50\nraft_trailing_logs = 10\n${more}`,
      ...options,
    });
    await cluster.register(
      shellJob("steady", `echo $$ >> ${cluster.root}/pids; echo hello; ${IDLE}`, { count: 4 }),
    );
    await cluster.allocations("steady", "running", 4);
    pids = await until("every pid", () => recordedPids().length === 4 && recordedPids());
  });
  after(() => cluster.stop());

  afterEach("the tasks are the same processes", async () => {
    expect(recordedPids()).to.eql(pids);
    expect(pids.filter(isAlive)).to.eql(pids);
    expect(await cluster.get("/v1/job/steady/allocations")).to.have.length(4);
  });

  /** Registers jobs through every agent but `victim`, before, during and after `upset`. */
  async function writeThrough(prefix, victim, upset) {
    const entrances = [...cluster.servers, ...cluster.clients].filter((agent) => agent !== victim);
    const [acknowledged, refused] = [[], []];
    let [sent, goal] = [0, Infinity];
    const write = async (agent) => {
      while (acknowledged.length < goal && refused.length < 100) {
        const id = `${prefix}-${sent++}`;
        await cluster.register(shellJob(id, IDLE, { count: 0 }), agent).then(
          () => acknowledged.push(id),
          (error) => refused.push({ agent, error }),
        );
      }
    };
    const writing = Promise.all(entrances.slice(0, WRITERS).map(write));
    try {
      await until("writes to flow", () => acknowledged.length >= 40);
      await upset();
    } finally {
      goal = acknowledged.length + 40;
      await writing;
    }
    return { acknowledged, refused };
  }

  it("serves any allocation's logs through any agent", async () => {
    for (const { ID } of await cluster.allocations("steady", "running", 4)) {
      for (const agent of [...cluster.servers, ...cluster.clients]) {
        const response = await agent.fetch(`/v1/client/fs/logs/${ID}?task=main&type=stdout&plain=true`);
        expect(await response.text(), agent.name).to.equal("hello\n");
      }
    }
  });

  it("loses no acknowledged job when the leader is killed during writes, and runs new jobs", async () => {
    const leader = await cluster.leader();
    const { acknowledged, refused } = await writeThrough("crash", leader, () => leader.kill("SIGKILL"));

    expect(await cluster.leader()).not.to.equal(leader);
    expect(await idsAt(cluster.server)).to.include.members(acknowledged);
    // Only a client that was talking to the dead server can be left in doubt.
    for (const { agent, error } of refused) {
      expect(cluster.clients).to.include(agent);
      expect(error.message).to.include("504");
    }
    await cluster.register(shellJob("newcomer", IDLE, { count: 2 }));
    await cluster.allocations("newcomer", "running", 2);

    await leader.start();
    await until("the old leader to catch up", async () =>
      (await idsAt(leader, "?stale")).includes("newcomer"),
    );
    expect(await idsAt(leader, "?stale")).to.include.members(acknowledged);
  });

  it("refuses no write that a server took while the leader is stopped gracefully", async () => {
    const leader = await cluster.leader();
    const { acknowledged, refused } = await writeThrough("handover", leader, async () => {
      expect(await leader.kill("SIGINT")).to.include({ code: 0, stderr: "" });
    });
    expect(refused.filter(({ agent }) => cluster.servers.includes(agent))).to.eql([]);
    await leader.start();
    expect(await idsAt(leader)).to.include.members(acknowledged);
  });

  it("comes back whole after every agent is killed at once", async () => {
    const jobs = await idsAt(cluster.server);
    const agents = [...cluster.servers, ...cluster.clients];
    await Promise.all(agents.map((agent) => agent.kill("SIGKILL")));
    await Promise.all(agents.map((agent) => agent.start()));

    for (const server of cluster.servers) expect(await idsAt(server)).to.eql(jobs);
    await cluster.register(shellJob("afterwards", "true", { type: "batch" }));
    await cluster.allocations("afterwards", "complete");
  });

  return () => cluster;
}
