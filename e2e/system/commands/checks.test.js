import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { DevCluster } from "../../support/dev-cluster.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { isAlive, until } from "../../support/waiting.js";

describe("script checks of real tasks", () => {
  let cluster;
  before(() => (cluster = new DevCluster()).start());
  after(() => cluster.stop());

  const output = async (line) => (await cluster.server.exits(0, line)).stdout;
  const checkedBy = (script, more) => {
    const check = {
      Name: "probe",
      Type: "script",
      Command: "sh",
      Args: ["-c", script],
      Interval: "1s",
      Timeout: "1s",
    };
    return { task: { Services: [{ Checks: [{ ...check, ...more }] }] } };
  };
  const resultOf = (id, wanted) =>
    until(`the check to be ${wanted}`, async () => {
      const [result] = Object.values(await cluster.get(`/v1/allocation/${id}/checks`));
      return result.Status === wanted && result;
    });

  it("hold a deployment back, and show their output as text in alloc checks and alloc status", async () => {
    const sick = join(cluster.root, "sick");
    writeFileSync(sick, "");
    const script = `printf '%s\\n\\033[2J' $NOMAD_TASK_NAME; test ! -e ${sick} || exit 2`;
    await cluster.register(shellJob("web", IDLE, checkedBy(script)));
    const [{ ID }] = await cluster.allocations("web");
    await resultOf(ID, "failure");
    expect(await output(`alloc checks ${ID.slice(0, 8)}`))
      .to.match(/^Status of 1 Nomad Service Checks\n\nID +=  [\da-f]{32}\nName +=  probe\n/)
      .and.match(/Status +=  failure\n[^]*Output +=  main\\n\\u001b\[2J\n$/);
    expect(await output(`alloc status ${ID}`)).to.match(
      /Checks:\n.*\nweb-app-main +main +probe +healthiness +failure/,
    );
    expect((await cluster.get("/v1/job/web/deployment")).Status).to.equal("running");

    rmSync(sick);
    await until(
      "the deployment",
      async () => (await cluster.get("/v1/job/web/deployment")).Status === "successful",
    );
    expect((await cluster.get("/v1/service/web-app-main"))[0].Health).to.equal("passing");
  });

  it("are killed at their timeout, with their children", async () => {
    const pids = join(cluster.root, "pids");
    await cluster.register(
      shellJob("slow", IDLE, checkedBy(`sleep 600 & echo $! >>${pids}; wait`, { Interval: "1h" })),
    );
    const [{ ID }] = await cluster.allocations("slow");
    expect((await resultOf(ID, "failure")).Output).to.equal("nomad: timed out after 1s");
    await until("the child to go", () => existsSync(pids) && !isAlive(parseInt(readFileSync(pids, "utf8"))));
  });

  it("restart a task that has gone bad", async () => {
    const sick = join(cluster.root, "bad");
    const { task } = checkedBy(`test ! -e ${sick} || exit 2`, { CheckRestart: { Limit: 1, Grace: "1s" } });
    await cluster.register(
      shellJob("healed", `rm -f ${sick}; ${IDLE}`, { task, group: { RestartPolicy: { Delay: 1e6 } } }),
    );
    const [{ ID }] = await cluster.allocations("healed");
    await until("a restart", async () => {
      if ((await cluster.get(`/v1/allocation/${ID}`)).TaskStates.main.Restarts > 0) return true;
      writeFileSync(sick, "");
    });
    const { Events } = (await cluster.get(`/v1/allocation/${ID}`)).TaskStates.main;
    expect(Events.map(({ DisplayMessage }) => DisplayMessage)).to.include(
      'healthcheck: check "probe" unhealthy',
    );
  });
});
