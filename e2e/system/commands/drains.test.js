import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { launch } from "../../support/drover.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";

const DRAIN_ON_SHUTDOWN = `
  leave_on_terminate = true
  client {
    drain_on_shutdown { deadline = "1m" }
  }`;

describe("draining a node", () => {
  let cluster, client, id;
  before(async () => {
    await (cluster = new Cluster()).start({ config: DRAIN_ON_SHUTDOWN });
    [client] = cluster.clients;
    [{ ID: id }] = await cluster.get("/v1/nodes");
    await cluster.register(shellJob("crunch", IDLE, { type: "batch" }));
  });
  beforeEach(async () => {
    await cluster.server.api("PUT", `/v1/node/${id}/drain`, { MarkEligible: true });
    await cluster.allocations("crunch");
  });
  after(() => cluster.stop());

  const run = (line, options) => client.drover(line.split(" "), options);
  const node = () => cluster.get(`/v1/node/${id}`);
  const unstamped = (text) =>
    text
      .replaceAll(/^\d{4}-\S+: /gm, "")
      .trimEnd()
      .split("\n");

  it("is refused with flags that contradict each other", async () => {
    const cases = {
      "drain -self": "Either the '-enable' or '-disable' flag must be set",
      "drain -enable": "Node ID must be specified",
      "drain -self -enable -monitor": "The -monitor flag cannot be used",
      "drain -self -disable -force": "-disable can't be combined",
      "drain -self -enable -force -deadline 1s": "-deadline can't be combined",
      "drain -self -enable -force -no-deadline": "mutually exclusive",
      "drain -self -enable -deadline 0s": "A positive drain duration",
      "eligibility -self": "Either the '-enable' or '-disable' flag must be set",
    };
    for (const [line, complaint] of Object.entries(cases)) {
      const { code, stderr } = await run(`node ${line}`);
      expect(stderr).to.include(complaint);
      expect(code, line).to.equal(1);
    }
    expect((await node()).LastDrain).to.equal(null);
  });

  it("asks first if it is given only the start of an ID", async () => {
    const { stdout } = await run(`node drain -enable ${id.slice(0, 8)}`, { input: "n\n" });
    expect(stdout).to.equal(
      `Are you sure you want to enable drain mode for node "${id}"? [y/N] Canceling drain toggle\n`,
    );
    expect((await node()).Drain).to.equal(false);
  });

  it("shows in the node's status, and can be monitored and cancelled", async () => {
    const set = await run(
      `node drain -enable -detach -no-deadline -ignore-system -m kernel -meta by=a=b ${id}`,
    );
    expect(set.stdout).to.equal(`Node "${id}" drain strategy set\n`);
    expect((await run("node status -self")).stdout)
      .to.match(/^Drain += true; no deadline; ignoring system jobs$/m)
      .and.match(/^Last Drain += draining since \S+; by: a=b, message: kernel$/m);
    expect((await run("node eligibility -self -enable")).code).to.equal(1);

    const monitor = launch(["node", "drain", "-monitor", id], { env: { DROVER_ADDR: client.url } });
    await until("the monitor to start", () => monitor.stdout.includes("Monitoring node"));
    const unset = await run("node drain -self -disable -keep-ineligible -m later");
    expect(unset.stdout).to.equal(`Node "${id}" drain strategy unset\n`);
    expect(await monitor.exited).to.include({ code: 1, stderr: `The drain of node "${id}" was canceled.\n` });
    const { SchedulingEligibility, LastDrain } = await node();
    expect([SchedulingEligibility, LastDrain.Meta]).to.eql([
      "ineligible",
      { by: "a=b", message: "kernel", cancel_message: "later" },
    ]);

    expect((await run("node eligibility -self -enable")).stdout).to.equal(
      `Node "${id}" scheduling eligibility set: eligible for scheduling\n`,
    );
    expect(await run("node drain -self -monitor")).to.include({ code: 0, stderr: "No drain strategy set\n" });
  });

  it("is followed until the node is empty", async () => {
    const [{ ID }] = await cluster.allocations("crunch");
    const { code, stdout } = await run("node drain -self -enable -force");
    expect([code, ...unstamped(stdout)]).to.eql([
      0,
      "Ctrl-C to stop monitoring: will not cancel the node drain",
      `Node "${id}" drain strategy set`,
      `Alloc "${ID}" marked for migration`,
      `Alloc "${ID}" draining`,
      `Alloc "${ID}" status running -> complete`,
      `Drain complete for node ${id}`,
      `All allocations on node "${id}" have stopped`,
    ]);
  });

  it("comes before a client stops, on the signal that it leaves on", async () => {
    await cluster.server.api("DELETE", "/v1/job/crunch");
    const group = { ShutdownDelay: 500e6 };
    await cluster.register(shellJob("web", IDLE, { group }));
    await cluster.allocations("web");
    await client.kill("SIGINT");
    expect((await node()).SchedulingEligibility).to.equal("eligible");

    await client.start();
    expect(await client.kill("SIGTERM")).to.include({ code: 0 });
    const [{ DesiredStatus, ClientStatus }] = await cluster.get("/v1/job/web/allocations");
    expect([DesiredStatus, ClientStatus]).to.eql(["stop", "complete"]);
    expect((await node()).LastDrain).to.deep.include({
      Status: "complete",
      Meta: { message: "shutting down" },
    });
  });
});
