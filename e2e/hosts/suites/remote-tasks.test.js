import { expect } from "chai";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { cutOff, fleet, reconnect, remote, tidyUp } from "./scene.js";

describe("on hosts, a remote task", () => {
  const group = { RestartPolicy: { Attempts: 5, Delay: "1ms" }, Migrate: { MinHealthyTime: "1ms" } };
  const afar = (more) => ({ ...remote.job("afar", { group, ...more }), Priority: 20 });
  let holder;

  async function nextHolder() {
    const since = holder?.CreateIndex ?? 0;
    [holder] = await fleet.allocations("afar", { also: ({ CreateIndex }) => CreateIndex > since });
  }

  /** The last of so many that have been started is the only one that runs. */
  async function expectTask(number) {
    await until(
      `task ${number} alone`,
      () => remote.running("afar").join() === String(remote.started("afar")[number - 1]),
    );
    expect(remote.started("afar")).to.have.length(number);
  }

  const ended = () => until("it to be stopped", () => remote.running("afar").length === 0);

  before(async () => {
    await fleet.submit(afar());
    await nextHolder();
    await expectTask(1);
  });
  after(async () => {
    await fleet.cli("operator scheduler set-config -preempt-service-scheduler=false");
    await tidyUp();
  });

  it("keeps its identity across a drain", async () => {
    const { NodeID } = holder;
    await fleet.cli(`node drain -enable -yes ${NodeID}`);
    await nextHolder();
    await fleet.cli(`node eligibility -enable ${NodeID}`);
    await expectTask(1);
  });

  it("keeps it across alloc stop", async () => {
    await fleet.cli(`alloc stop -detach ${holder.ID}`);
    await nextHolder();
    await expectTask(1);
  });

  it("keeps it across its node's going down, and that node's return", async () => {
    const old = holder;
    cutOff(fleet.clientOf(old));
    await nextHolder();
    reconnect();
    await until("the old client to let go", async () => {
      const { TaskStates } = await fleet.get(`/v1/allocation/${old.ID}`);
      return TaskStates.main.State === "dead";
    });
    await expectTask(1);
  });

  it("keeps it across a restart of its agent, and an update in place", async () => {
    await fleet.clientOf(holder).kill();
    await fleet.clientOf(holder).start();
    await fleet.submit(afar({ task: { KillTimeout: "4s" } }));
    await fleet.deployment("afar", "successful");
    await fleet.allocations("afar", { also: ({ ID, JobVersion }) => ID === holder.ID && JobVersion === 1 });
    await expectTask(1);
  });

  it("is stopped, and another started, by a destructive update, a restart and a failure", async () => {
    await fleet.submit(afar({ task: { Meta: { revision: "2" } } }));
    await nextHolder();
    await expectTask(2);
    await fleet.cli(`alloc restart ${holder.ID}`);
    await expectTask(3);
    process.kill(remote.running("afar")[0], "SIGKILL");
    await expectTask(4);
  });

  it("is stopped by scaling down, by preemption and by job stop", async () => {
    await fleet.deployment("afar", "successful");
    await fleet.cli("job scale -detach afar 0");
    await ended();

    await fleet.submit(afar({ task: { Resources: { CPU: 6000, MemoryMB: 10 } } }));
    await expectTask(5);
    await fleet.cli("operator scheduler set-config -preempt-service-scheduler=true");
    const task = { Resources: { CPU: 6000, MemoryMB: 10 } };
    await fleet.submit({ ...shellJob("urgent", IDLE, { count: 2, task }), Priority: 90 });
    await ended();

    await fleet.cli("job stop -detach urgent");
    await expectTask(6);
    await fleet.cli("job stop -detach afar");
    await ended();
  });
});
