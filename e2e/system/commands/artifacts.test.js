import { once } from "node:events";
import { createServer } from "node:http";
import { expect } from "chai";
import { DevCluster } from "../../support/dev-cluster.js";
import { shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";

describe("a task with artifacts", () => {
  const requests = [];
  const server = createServer((request, response) => {
    const path = request.url.split("?")[0];
    requests.push({ path, request, response });
    if (path === "/endless") response.write("x");
    else if (path === "/denied" || (path === "/flaky" && count(path) === 1)) response.writeHead(503).end();
    else response.end(`${path} ${String(request.headers["x-job"] ?? "")};`);
  });
  const count = (wanted) => requests.filter(({ path }) => path === wanted).length;
  let cluster;
  let host;

  function run(id, script, Artifacts, Attempts = 0) {
    const group = {
      RestartPolicy: { Attempts, Delay: 1e6, Mode: "fail" },
      ReschedulePolicy: { Attempts: 0, Unlimited: false },
    };
    return cluster.register(
      shellJob(id, script, { type: "batch", group, task: { Artifacts, Env: { KEY: "hush" } } }),
    );
  }

  before(async () => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    host = `127.0.0.1:${server.address().port}`;
    cluster = new DevCluster();
    await cluster.start();
  });
  after(async () => {
    server.close().closeAllConnections();
    await cluster.stop();
  });

  it("has each fetched once, to its place, with failures retried under the restart policy", async () => {
    const script =
      "[ -e ran ] || { touch ran; exit 1; }; cat ../alloc/main secrets/key local/flaky > local/seen";
    const artifacts = [
      {
        GetterSource: `http://${host}/\${NOMAD_TASK_NAME}`,
        GetterHeaders: { "X-Job": "${NOMAD_JOB_ID}" },
        RelativeDest: "${NOMAD_ALLOC_DIR}",
      },
      { GetterSource: `http://${host}/k`, GetterMode: "file", RelativeDest: "${NOMAD_SECRETS_DIR}/key" },
      { GetterSource: `http://${host}/flaky` },
    ];
    await run("once", script, artifacts, 2);
    const [{ ID, TaskStates }] = await cluster.allocations("once", "complete");
    const seen = await cluster.server.fetch(`/v1/client/fs/cat/${ID}?path=main/local/seen`);
    expect(await seen.text()).to.equal("/main once;/k ;/flaky ;");
    expect(["/main", "/k", "/flaky"].map(count)).to.eql([1, 1, 2]);
    expect(
      TaskStates.main.Events.map(({ Type }) => Type).filter((type) => /Artifact|Started/.test(type)),
    ).to.eql([
      "Downloading Artifacts",
      "Failed Artifact Download",
      "Downloading Artifacts",
      "Started",
      "Started",
    ]);
  });

  it("fails with a reason that has no secret in it, and logs none", async () => {
    const source = `http://me:hush@${host}/denied?token=hush`;
    await run("denied", "true", [
      { GetterSource: source, GetterOptions: { key: "${KEY}" }, GetterHeaders: { "X-Key": "hush" } },
    ]);
    const [{ TaskStates }] = await cluster.allocations("denied", "failed");
    expect(TaskStates.main.Events.at(-2).Details).to.eql({
      download_error: `failed to download artifact "http://${host}/denied": bad response code: 503`,
    });
    expect(JSON.stringify(TaskStates) + cluster.server.output).to.not.include("hush");
  });

  it("drops a download when it is stopped", async () => {
    await run("endless", "true", [{ GetterSource: `http://${host}/endless` }]);
    const { response } = await until("the request", () => requests.find(({ path }) => path === "/endless"));
    await Promise.all([once(response, "close"), cluster.server.api("DELETE", "/v1/job/endless")]);
    await cluster.allocations("endless", "complete");
  });
});
