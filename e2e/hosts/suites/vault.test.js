import { expect } from "chai";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { quickTemplate } from "../../support/workloads.js";
import { lookUp } from "../../system/vault/set-up.js";
import { fleet, logsOf, saysIn, tidyUp, vault } from "./scene.js";

function reader(id, path, group) {
  const Templates = [
    quickTemplate("secrets/env", `WORD={{ (secret "${path}").Data.word }}`, { Envvars: true }),
  ];
  return shellJob(id, `echo $WORD $VAULT_TOKEN; ${IDLE}`, {
    group,
    task: { Vault: { Role: "tasks" }, Templates },
  });
}

describe("on hosts, Vault's secrets", () => {
  afterEach(tidyUp);

  it("reach a task, and again when they change, and its token is revoked when it ends", async () => {
    await vault.api("POST", "one/word", { word: "first" });
    await fleet.submit(reader("reader", "one/word"));
    const [allocation] = await fleet.allocations("reader");
    await saysIn(allocation, "first");
    const [, token] = (await logsOf(allocation)).trim().split(" ");
    expect((await lookUp(vault, token)).policies).to.include("app");
    await vault.api("POST", "one/word", { word: "second" });
    await saysIn(allocation, "second");
    await fleet.cli("job stop -detach reader");
    await until("the token to be revoked", async () => !(await lookUp(vault, token)));
  });

  it("keep a job that may not read them from ever getting healthy", async () => {
    const Update = { MinHealthyTime: "1ms", HealthyDeadline: "2s", ProgressDeadline: "3s" };
    await fleet.submit(reader("denied", "sys/config/cors", { Update }));
    await fleet.deployment("denied", "failed");
    const [{ TaskStates, DeploymentStatus }] = await fleet.get("/v1/job/denied/allocations");
    const story = TaskStates.main.Events.map(({ DisplayMessage }) => DisplayMessage).join("\n");
    expect(story)
      .to.include("Permission denied for vault.read(sys/config/cors)")
      .and.not.include("Task started");
    expect(DeploymentStatus.Healthy).to.equal(false);
  });
});
