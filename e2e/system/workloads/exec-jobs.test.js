import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { ONCE } from "../../support/workloads.js";

describe("exec jobs on a real agent", () => {
  let cluster;

  before(async () => {
    cluster = await new Cluster().start({
      client: `reservable_cores = "0-1"
               options { "user.checked_drivers" = "exec,raw_exec" }`,
      config: 'plugin "exec" { config { allow_caps = ["net_raw"] } }',
    });
  });
  after(() => cluster?.stop());

  const run = (id, script, task) =>
    cluster.register(shellJob(id, script, { type: "batch", group: ONCE, task: { Driver: "exec", ...task } }));
  const logOf = async ({ ID }) =>
    (await cluster.server.fetch(`/v1/client/fs/cat/${ID}?path=alloc/logs/main.stdout.0`)).text();
  const eventsOfFailed = async (id) => (await cluster.allocations(id, "failed"))[0].TaskStates.main.Events;

  it("runs in its sandbox with the node's settings, and outlives its agent", async () => {
    const script = `echo $(id -un) $NOMAD_TASK_DIR $(stat -fc %T $NOMAD_SECRETS_DIR) $(grep CapEff /proc/self/status)
      trap 'exit 0' HUP; sleep 600 & wait`;
    await run("boxed", "", { Config: { command: "sh", args: ["-c", script], cap_add: ["net_raw"] } });
    const [allocation] = await cluster.allocations("boxed");
    expect(await until("its output", () => logOf(allocation))).to.equal(
      "nobody /local tmpfs CapEff: 0000000000002000\n",
    );
    await cluster.clients[0].kill();
    await cluster.clients[0].start();
    await until("the signal to be taken", () =>
      cluster.server.exits(0, `alloc signal -s SIGHUP ${allocation.ID}`),
    );
    const [{ TaskStates }] = await cluster.allocations("boxed", "complete");
    expect(TaskStates.main.Events.filter(({ Type }) => Type === "Started")).to.have.length(1);
  });

  it("takes commands from the CLI into the sandbox", async () => {
    await run("host", "exec sleep 600");
    const [{ ID }] = await cluster.allocations("host");
    const script = "cat; echo $(id -un) $NOMAD_TASK_DIR >&2; exit 3";
    expect(await cluster.server.drover(["exec", ID, "sh", "-c", script], { input: "in" })).to.include({
      stdout: "in",
      stderr: "nobody /local\n",
      code: 3,
    });
  });

  it("shows a task its templates, also among the host's folders, with their owners", async () => {
    const Templates = [
      { DestPath: "/etc/drover-test.conf", EmbeddedTmpl: '{{ env "NOMAD_TASK_DIR" }}\n' },
      { DestPath: "${NOMAD_ALLOC_DIR}/key", EmbeddedTmpl: "k", Perms: "600", Uid: 65534, Gid: 65534 },
    ];
    await run("rendered", "cat /etc/drover-test.conf; stat -c '%U %a' /alloc/key", { Templates });
    expect(await logOf((await cluster.allocations("rendered", "complete"))[0])).to.equal(
      "/local\nnobody 600\n",
    );
  });

  it("gives a task of any user its token, for it alone, and a socket that takes it", async () => {
    const script = `stat -c '%U %a' $NOMAD_SECRETS_DIR/nomad_token
      echo $(basename $NOMAD_UNIX_ADDR) $(curl -s --unix-socket $NOMAD_SECRETS_DIR/api.sock \\
        -H "X-Nomad-Token: $(cat $NOMAD_SECRETS_DIR/nomad_token)" http://localhost/v1/regions)`;
    for (const Driver of ["exec", "raw_exec"]) {
      await run(`known-${Driver}`, script, {
        Driver,
        User: "daemon",
        Identity: { Env: true, File: true },
        Resources: { CPU: 10, MemoryMB: 64 },
      });
      const [allocation] = await cluster.allocations(`known-${Driver}`, "complete");
      expect(await logOf(allocation)).to.equal('daemon 600\napi.sock ["global"]\n');
    }
  });

  it("reports a task that the kernel killed for its memory", async () => {
    await run("greedy", "exec dd if=/dev/zero of=/dev/null bs=200M count=1");
    const { Details, DisplayMessage } = (await eventsOfFailed("greedy")).find(
      ({ Type }) => Type === "Terminated",
    );
    expect(Details).to.include({ oom_killed: "true", exit_code: "137" });
    expect(DisplayMessage).to.include("OOM Killed");
  });

  it("refuses root to the drivers that are checked", async () => {
    for (const Driver of ["exec", "raw_exec"]) {
      await run(`root-${Driver}`, "true", { Driver, User: "root" });
      expect(JSON.stringify(await eventsOfFailed(`root-${Driver}`))).to.include("user.denylist");
    }
  });

  it("gives a task with cores a core that no other task runs on", async () => {
    const script = "while :; do grep Cpus_allowed_list /proc/self/status | cut -f2; sleep 0.05; done";
    const coresOf = async (allocation) => (await logOf(allocation)).trim().split("\n").at(-1);
    await run("sharer", script, { Driver: "raw_exec" });
    const [sharer] = await cluster.allocations("sharer");
    await run("owner", `echo $NOMAD_CPU_CORES; ${script}`, { Resources: { Cores: 1, MemoryMB: 32 } });
    const [owner] = await cluster.allocations("owner");
    const lines = await until("two lines", async () => /^(.+)\n(.+)\n/.exec(await logOf(owner)));
    expect(lines[2]).to.equal(lines[1]);
    await until("the other to move", async () => (await coresOf(sharer)) === String(1 - Number(lines[1])));
  });
});
