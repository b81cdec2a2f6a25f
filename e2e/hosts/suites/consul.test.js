import { expect } from "chai";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { quickTemplate } from "../../support/workloads.js";
import { consul, fleet, proxy, saysIn, tidyUp } from "./scene.js";

const script = (Name, more) => ({
  Name,
  Type: "script",
  Command: "/bin/sh",
  Args: ["-c", `exit $(cat local/${Name} || echo 0)`],
  Interval: "1s",
  Timeout: "5s",
  ...more,
});

function checked(id, { Namespace = "", Templates = [], command = IDLE } = {}) {
  const group = {
    Consul: { Namespace },
    Services: [{ Name: `${id}-group`, Checks: [script("group", { TaskName: "main" })] }],
  };
  const task = { Services: [{ Name: `${id}-task`, Checks: [script("task")] }], Templates };
  return shellJob(id, command, { group, task });
}

const becomes = (service, status) =>
  until(
    `${service} to be ${status}`,
    async () => (await consul.get(`/v1/health/checks/${service}`))[0]?.Status === status,
  );

describe("on hosts, script checks", () => {
  afterEach(tidyUp);

  it("of a task and of a group follow their commands, under the next agent too, and go with the job", async () => {
    await fleet.submit(checked("probed"));
    const [allocation] = await fleet.allocations("probed");
    const client = fleet.clientOf(allocation);
    const exitWith = (check, code) =>
      client.host.sh(`echo ${code} >/var/lib/drover/alloc/${allocation.ID}/main/local/${check}`);
    for (const check of ["task", "group"]) await becomes(`probed-${check}`, "passing");
    await Promise.all([exitWith("task", 1), exitWith("group", 2)]);
    await Promise.all([becomes("probed-task", "warning"), becomes("probed-group", "critical")]);

    await client.kill();
    await Promise.all([exitWith("task", 2), exitWith("group", 0)]);
    await client.start();
    await Promise.all([becomes("probed-task", "critical"), becomes("probed-group", "passing")]);
    await fleet.cli("job stop -detach probed");
    await until(
      "the services to go",
      async () => Object.keys(await consul.get("/v1/agent/services")).length === 0,
    );
    expect(client.name).to.equal("client0");
  });
});

describe("on hosts, a group's Consul namespace", () => {
  afterEach(tidyUp);

  for (const Namespace of ["apple", ""])
    it(`is used for its services, their script checks and its templates, when it is ${Namespace ? "set" : "unset"}`, async () => {
      const id = `in-${Namespace || "default"}`;
      await consul.api("PUT", `/v1/kv/${Namespace && `${Namespace}:`}${id}`, "found");
      const before = proxy.calls.length;
      const Templates = [quickTemplate("local/out", `{{ key "${id}" }}`)];
      await fleet.submit(checked(id, { Namespace, Templates, command: `cat local/out; ${IDLE}` }));
      await saysIn((await fleet.allocations(id))[0], "found");
      for (const check of ["task", "group"]) await becomes(`${id}-${check}`, "passing");
      for (const path of ["/v1/agent/service/register", "/v1/agent/check/update/", "/v1/kv/"]) {
        const calls = proxy.calls.slice(before).filter((call) => call.path.startsWith(path));
        expect(new Set(calls.map(({ namespace }) => namespace)), path).to.eql(new Set([Namespace]));
      }
    });
});
