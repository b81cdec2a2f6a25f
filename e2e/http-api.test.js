import { expect } from "chai";
import { Cluster } from "./support/cluster.js";
import { IDLE, shellJob } from "./support/jobs.js";

const idle = (id, options) => shellJob(id, IDLE, { count: 0, ...options });
const json = (value) => JSON.stringify(value);
const NO_SUCH_ID = "00000000-0000-0000-0000-000000000000";

describe("the HTTP API", () => {
  let cluster;
  before(async () => {
    cluster = new Cluster();
    await cluster.start();
    await cluster.register(idle("known"));
  });
  after(() => cluster.stop());

  const badRequests = [
    [404, "GET /v1/nonsense", /no API at/],
    [405, "DELETE /v1/jobs", /takes GET, PUT/],
    [400, "GET /v1/job/%zz", /percent-encoding/],
    [400, "GET /v1/jobs?index=soon", /"index" must be a whole number/],
    [400, "GET /v1/jobs?wait=5", /"wait" must be a duration/],
    [400, "GET /v1/jobs?region=mars", /No path to region/],
    [404, "GET /v1/job/unknown", /^job not found$/],
    [404, `GET /v1/allocation/${NO_SUCH_ID}`, /^alloc not found$/],
    [404, `GET /v1/client/fs/ls/${NO_SUCH_ID}`, /Unknown allocation/],
    [400, `GET /v1/client/fs/logs/${NO_SUCH_ID}`, /"task" must be given/],
    [400, "PUT /v1/jobs", /needs a JSON body/],
    [400, "PUT /v1/jobs", /not JSON/, "{"],
    [400, "PUT /v1/jobs", /invalid/, "[]"],
    [400, "PUT /v1/jobs", /Job must be specified/, "{}"],
    [400, "PUT /v1/jobs", /invalid/, json({ Job: "web" })],
    [400, "PUT /v1/jobs", /priority/i, json({ Job: { ...idle("a"), Priority: 500 } })],
    [400, "PUT /v1/jobs", /Colour/, json({ Job: { ...idle("a"), Colour: "red" } })],
    [400, "PUT /v1/jobs?namespace=dev", /nonexistent namespace "dev"/, json({ Job: idle("a") })],
    [400, "PUT /v1/job/b", /does not match/, json({ Job: idle("a") })],
    [400, "PUT /v1/jobs", /from type "service" to "batch"/, json({ Job: idle("known", { type: "batch" }) })],
    [409, "PUT /v1/jobs", /job already exists/, json({ Job: idle("known"), EnforceIndex: true })],
    [400, "PUT /v1/jobs/parse", /input\.hcl:1/, json({ JobHCL: 'job "a" {' })],
    [400, "PUT /v1/jobs", /surrogate/, json({ Job: idle("half\ud800") })],
    [413, "PUT /v1/jobs", /at most 4 MiB/, " ".repeat(5 << 20)],
  ];

  for (const [status, request, message, body] of badRequests) {
    it(`answers ${request} with ${status} and ${message}, on a server and on a client`, async () => {
      const [method, path] = request.split(" ");
      for (const agent of [cluster.server, cluster.clients[0]]) {
        const response = await agent.fetch(path, { method, body });
        expect(await response.text()).to.match(message);
        expect(response.status).to.equal(status);
      }
    });
  }

  it("holds a blocking query until what it asked about changes", async () => {
    const [client] = cluster.clients;
    await cluster.register(idle("watched"));
    const index = (await client.fetch("/v1/job/watched/versions")).headers.get("X-Nomad-Index");
    const blocked = client.get(`/v1/job/watched/submission?index=${Number(index) + 1}&wait=15s`);
    await cluster.register(idle("bystander"));
    await client.api("POST", "/v1/jobs", {
      Job: { ...idle("watched"), Priority: 60 },
      Submission: { Source: "text" },
    });
    expect(await blocked).to.include({ Source: "text", Version: 1 });
  });

  it("gives an index to wait on for a job that does not exist yet", async () => {
    const [client] = cluster.clients;
    const missing = await client.fetch("/v1/job/awaited");
    expect(missing.status).to.equal(404);
    const blocked = client.get(`/v1/job/awaited?index=${missing.headers.get("X-Nomad-Index")}&wait=0s`);
    await cluster.register(idle("awaited"));
    expect(await blocked).to.include({ ID: "awaited" });
    expect(Number(missing.headers.get("X-Nomad-Index"))).to.be.above(0);
  });

  it("keeps a job's odd ID and keys as they were sent", async () => {
    const ID = "équipe/<b>?x=1#%";
    const Meta = JSON.parse('{"__proto__": "a", "toJSON": "b", "constructor": "c"}');
    await cluster.register({ ...idle(ID), Meta }, cluster.clients[0]);
    const stored = await cluster.get(`/v1/job/${encodeURIComponent(ID)}`);
    expect(stored.ID).to.equal(ID);
    expect(Object.entries(stored.Meta)).to.eql(Object.entries(Meta));
  });

  it("pages a list by its next token, whatever characters the IDs have", async () => {
    const ids = ["page-a.b", "page-line\nbreak", "page-é", "page-日本"];
    for (const id of ids) await cluster.register(idle(id));
    const seen = [];
    for (let token = ""; token !== null;) {
      const response = await cluster.server.fetch(
        `/v1/jobs?prefix=page-&per_page=1&next_token=${encodeURIComponent(token)}`,
      );
      seen.push(...(await response.json()).map(({ ID }) => ID));
      token = response.headers.get("X-Nomad-NextToken");
    }
    expect(seen).to.eql(ids);
  });

  it("serves the logs of a task that was restarted after deleting its log folder", async () => {
    const script = `[ -e ran ] && echo again && exit; touch ran; rm -rf "$NOMAD_ALLOC_DIR"/*; exit 1`;
    const group = { RestartPolicy: { Attempts: 1, Delay: 1e6 } };
    await cluster.register(shellJob("vandal", script, { type: "batch", group }));
    const [{ ID }] = await cluster.allocations("vandal", "complete");
    const logs = await cluster.server.fetch(`/v1/client/fs/logs/${ID}?task=main&type=stdout&plain=true`);
    expect(await logs.text()).to.equal("again\n");
  });

  it("reports the health of each role that an agent has", async () => {
    expect(await cluster.server.get("/v1/agent/health")).to.eql({ server: { ok: true, message: "ok" } });
    expect(await cluster.clients[0].get("/v1/agent/health")).to.eql({ client: { ok: true, message: "ok" } });
    expect((await cluster.server.fetch("/v1/agent/health?type=client")).status).to.equal(500);
  });

  it("says so when a client can reach no server", async () => {
    await cluster.server.kill();
    const response = await cluster.clients[0].fetch("/v1/jobs");
    expect(await response.text()).to.match(/cannot reach any server/);
    expect(response.status).to.equal(503);
  });
});
