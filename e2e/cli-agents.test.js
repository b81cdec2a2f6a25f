import { expect } from "chai";
import { DevCluster } from "./support/dev-cluster.js";
import { until } from "./support/waiting.js";

describe("the commands for agents and nodes", () => {
  let cluster, agent;
  before(async () => {
    await (cluster = new DevCluster()).start();
    agent = cluster.server;
  });
  after(() => cluster.stop());

  const output = async (line) => (await agent.drover(line.split(" "))).stdout;

  it("show the server's Raft version", async () => {
    const [heading, row] = (await output("server members")).split("\n").map((line) => line.split(/ {2,}/));
    expect(row[heading.indexOf("Raft Version")]).to.equal("3");
  });

  it("describe the server, the node and the agent", async () => {
    const [{ ID }] = await cluster.get("/v1/nodes");
    expect(await output("server members")).to.match(
      new RegExp(`^dev.global +127.0.0.1 +${agent.ports.serf} +alive +true `, "m"),
    );
    expect(await output("server members -detailed")).to.match(/Leader +Protocol .* Tags\n.*region=global/);
    expect(await output("node status -os")).to.match(
      /Class +OS +Drain.*\n\w{8} +default +dc1 +dev +<none> +\w+ +false +eligible +ready/,
    );
    expect(await output("node status -self"))
      .to.include(ID)
      .and.match(/Driver Status += (exec( \(unhealthy\))?,)?raw_exec/);
    expect(await output(`node status -verbose ${ID.slice(0, 5)}`)).to.match(/^kernel\.name += /m);
    expect(JSON.parse(await output("node status -self -json")).ID).to.equal(ID);
    expect(await output("agent-info")).to.match(/^ {2}leader = true$/m);
  });

  it("simulate nodes, and list them a page at a time", async () => {
    const line = `simulate nodes -servers=127.0.0.1:${agent.ports.rpc} -count=3 -racks=2 -passive`;
    expect(await output(line)).to.equal("Registered 3 simulated nodes.\n");
    const first = await agent.drover(["node", "status", "-quiet", "-per-page=3"]);
    const rest = await output(`node status -quiet ${/-page-token \S+/.exec(first.stderr)[0]}`);
    expect((first.stdout + rest).trim().split("\n")).to.eql(
      (await cluster.get("/v1/nodes")).map(({ ID }) => ID),
    );
  });

  it("keep an agent running through SIGHUP", async () => {
    agent.signal("SIGHUP");
    await until("the signal to be noted", () => agent.output.includes("SIGHUP"));
    expect((await agent.fetch("/v1/agent/health")).status).to.equal(200);
  });

  for (const signal of ["SIGINT", "SIGTERM"])
    it(`stop an agent gracefully on ${signal}`, async () => {
      if (!agent.isRunning) await agent.start();
      await until("the banner", () => agent.output.includes(agent.url));
      expect(await agent.kill(signal)).to.include({ code: 0, stderr: "" });
    });

  it("stop an agent at once on a second signal", async () => {
    await agent.start();
    // While it is frozen the signals queue up, so both arrive before it can finish stopping.
    for (const signal of ["SIGSTOP", "SIGINT", "SIGTERM"]) agent.signal(signal);
    expect((await agent.kill("SIGCONT")).code).to.be.oneOf([130, 143]);
  });
});
