import { expect } from "chai";
import { DevCluster } from "../../support/dev-cluster.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";

describe("the deployment commands", () => {
  let cluster;
  before(() => (cluster = new DevCluster()).start());
  after(() => cluster.stop());

  const exits = (code, line, job) => cluster.server.exits(code, line, job);
  const output = async (line) => (await exits(0, line)).stdout;
  const release = (id, script, Update) =>
    shellJob(id, script, {
      group: { RestartPolicy: { Attempts: 0 }, Update: { MinHealthyTime: 1e6, ...Update } },
    });
  const deploymentOf = (id, version, holds = () => true) =>
    until(`a deployment of version ${version}`, async () => {
      const latest = await cluster.get(`/v1/job/${id}/deployment`);
      return latest?.JobVersion === version && holds(latest) && latest;
    });

  /** Gives a deployment whose one canary is healthy. */
  async function canary(id, version, Update) {
    await cluster.register(release(id, `${IDLE} # ${version}`, { Canary: version && 1, ...Update }));
    return deploymentOf(id, version, ({ Status, TaskGroups }) =>
      version === 0 ? Status === "successful" : TaskGroups.app.HealthyAllocs === 1,
    );
  }

  it("pause, resume and promote a canary release, which job run sees to its end", async () => {
    await canary("web", 0);
    const run = exits(0, "job run -", release("web", IDLE, { Canary: 1 }));
    const { ID } = await deploymentOf("web", 1, ({ TaskGroups }) => TaskGroups.app.HealthyAllocs === 1);
    const short = ID.slice(0, 8);

    expect(await output(`deployment pause ${short}`)).to.equal(`Deployment "${ID}" paused\n`);
    expect(await output("deployment list")).to.match(
      new RegExp(`^ID .*\n${short} +web +1 +paused +Deployment is paused\n`),
    );
    expect(await output(`deployment resume -detach ${short}`)).to.match(/resumed\nEvaluation ID: \S{36}\n$/);
    expect(await output(`deployment unblock ${short}`)).to.equal(`Deployment "${ID}" unblocked\n`);
    expect(await output(`deployment status ${short}`)).to.match(
      /requires manual promotion\n[^]*\napp +false +1 +1 +1 +1 +0 /,
    );
    expect((await exits(1, "job promote -group db web")).stderr).to.include('no task group "db"');
    expect(await output(`deployment promote -group app ${short}`)).to.match(/Status += successful/);

    expect((await run).stdout)
      .to.match(/Status += successful/)
      .and.not.include("\x1b");
    expect(JSON.parse(await output("job deployments -json web")).map((one) => one.JobVersion)).to.eql([1, 0]);
    expect(await output("job deployments -latest -verbose web")).to.include(`= ${ID}\n`);
    expect((await exits(1, "job promote web")).stderr).to.include("can't promote terminal deployment");
  });

  it("follow a rollback, after which job run has still failed", async () => {
    const rules = { AutoRevert: true, MinHealthyTime: 60e9, ProgressDeadline: 0 };
    await canary("undone", 0);
    const { stdout, stderr } = await exits(1, "job run -", release("undone", "exit 1", rules));
    const story = /Status += failed[^]*Job Version = 2\nStatus += successful/;
    expect(stdout).to.match(story);
    expect(stderr).to.include("rolling back to job version 0");
    const [, failed] = await cluster.get("/v1/job/undone/deployments");
    expect(await output(`deployment status -monitor ${failed.ID}`)).to.match(story);
  });

  it("fail a deployment with 0, whether or not that rolls the job back", async () => {
    await canary("doomed", 0);
    const kept = await canary("doomed", 1);
    expect(await output(`deployment fail ${kept.ID}`)).to.include(`Deployment "${kept.ID}" failed\n`);
    const { ID } = await canary("doomed", 2, { AutoRevert: true });
    expect(await output(`deployment fail ${ID}`)).to.match(
      /failed\. Auto-reverted to job version 0\.\n[^]*= successful/,
    );
  });
});
