import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { DevCluster } from "../../support/dev-cluster.js";
import { until } from "../../support/waiting.js";

const GUIDE = readFileSync(new URL("../../../docs/batch-jobs.md", import.meta.url), "utf8");
const [REPORT, RENDER] = [...GUIDE.matchAll(/```hcl\n(.*?)```/gs)].map(([, text]) => text);

describe("the commands for periodic and parameterized jobs, and for garbage", () => {
  let cluster;
  before(() => (cluster = new DevCluster()).start());
  after(() => cluster.stop());

  async function says(expected, line, input) {
    const { code, stdout, stderr } = await cluster.server.drover(line.split(" "), {
      cwd: cluster.root,
      input,
    });
    expect(code, `${line}\n${stdout}${stderr}`).to.equal(expected);
    return stdout + stderr;
  }
  const ended = (id) =>
    until(`${id} to end`, async () => (await cluster.get(`/v1/job/${id}`)).Status === "dead");

  it("show a periodic job's next launch in its own zone, and force one", async () => {
    const launch = String.raw`\S+T(06:30|12:00):00\+0[12]:00 \(\w+ from now\)`;
    expect(await says(1, "job plan -", REPORT)).to.match(
      new RegExp(`next periodic launch would be at ${launch}`),
    );
    expect(await says(0, "job run -", REPORT)).to.match(
      new RegExp(`Approximate next launch time: ${launch}`),
    );
    expect(await says(0, "job periodic force rep")).to.include('triggered by job "report/periodic-');
    expect(await says(0, "job status report")).to.match(
      new RegExp(`Next Periodic Launch = ${launch}[^]*Previously Launched Jobs\n.*\nreport/periodic-`),
    );
  });

  it("dispatch a payload byte for byte, once for a token, and collect the child", async () => {
    await says(0, "job run -", RENDER);
    const dispatch = "job dispatch -meta user=a=b -idempotency-token once render -";
    const [, id] = /Dispatched Job ID = (\S+)/.exec(await says(0, dispatch, "\ufeffpage\r\n"));
    await ended(id);
    expect(await says(0, `alloc logs -job ${id}`)).to.equal("a=b pdf\n\ufeffpage\r\n");
    expect(await says(0, dispatch, "other")).to.equal(`Dispatched Job ID = ${id}\n`);

    writeFileSync(join(cluster.root, "large"), Buffer.alloc(16_385));
    expect(await says(1, "job dispatch -meta user=a render large")).to.include("maximum size of 16384 bytes");
    await says(0, "system gc");
    expect(await says(0, "job status render")).to.match(/0 +0 +1\n\nNo dispatched instances/);
  });

  it("take a request's whole body as the payload, and delete evaluations", async () => {
    await says(0, "operator scheduler set-config -pause-eval-broker=true");
    await says(0, "job run -", RENDER.replace('"render"', '"hook"').replace(/meta_required.*/, ""));
    const response = await fetch(`${cluster.server.url}/v1/job/hook/dispatch/payload`, {
      method: "POST",
      body: "{not json",
    });
    const { DispatchedJobID, EvalID } = await response.json();
    expect(atob((await cluster.get(`/v1/job/${DispatchedJobID}`)).Payload)).to.equal("{not json");
    expect(await says(0, `eval delete ${EvalID}`)).to.include("Successfully deleted 1 evaluation");
    expect(await says(0, 'eval delete -yes -filter Status=="pending"')).to.include("deleted 0 evaluations");
  });
});
