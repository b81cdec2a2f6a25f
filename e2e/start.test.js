import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { drover } from "./support/drover.js";
import { IDLE, shellJob } from "./support/jobs.js";
import { freePortRange, NpmStart } from "./support/npm-start.js";
import { isAlive, until } from "./support/waiting.js";

describe("npm start", () => {
  let port, scratch, start;

  beforeEach(async () => {
    port = await freePortRange();
    scratch = mkdtempSync(join(tmpdir(), "drover-e2e-"));
  });

  afterEach(async () => {
    await start.signalGroup();
    rmSync(scratch, { recursive: true });
  });

  const begin = (env) => (start = new NpmStart(port, { env: { TMPDIR: scratch, ...env } }));
  const cli = (args, input) => drover(args, { env: { DROVER_ADDR: start.api }, input });
  const leftovers = () => readdirSync(scratch).filter((name) => name.startsWith("drover"));

  /** Runs a task on each client, and gives their pids. */
  async function runOtherJob() {
    const job = shellJob("other", `echo $$; ${IDLE}`, { count: 2 });
    job.Constraints = [{ Operand: "distinct_hosts" }];
    expect(await cli(["job", "run", "-"], JSON.stringify(job))).to.include({ code: 0 });
    const allocations = await (await fetch(`${start.api}/v1/job/other/allocations`)).json();
    const pidOf = async ({ ID }) => Number((await cli(["alloc", "logs", ID])).stdout);
    return Promise.all(allocations.map((allocation) => until("a task's pid", () => pidOf(allocation))));
  }

  async function expectAllGone({ url, folder, pids }, tasks = []) {
    expect(Object.values(pids).filter(isAlive)).to.eql([]);
    expect(tasks.filter(isAlive)).to.eql([]);
    expect(await fetch(url).catch(({ cause }) => cause.code)).to.equal("ECONNREFUSED");
    expect(existsSync(folder)).to.equal(false);
  }

  it("runs the example on three servers and two clients, and stops every job on Ctrl-C", async () => {
    // Meant for some other cluster, and so ignored.
    const cluster = await begin({ NOMAD_NAMESPACE: "elsewhere", NOMAD_VAR_greeting: "Hi" }).welcome();
    expect(cluster.pids).to.have.keys("server1", "server2", "server3", "client1", "client2");
    expect(cluster.url).to.match(/^http:\/\/127\.0\.0\.1:\d+$/);
    expect(await (await fetch(cluster.url)).text()).to.match(/^Hello from hello\.web\[0\] on client[12]\n$/);
    expect((await cli(["server", "members"])).stdout.match(/alive/g)).to.have.length(3);
    const tasks = await runOtherJob();
    expect(tasks.filter(isAlive)).to.have.length(2);

    expect((await start.signalGroup("SIGINT")).stderr).to.equal("");
    await expectAllGone(cluster, tasks);
  });

  it("stops every task on SIGTERM, though the servers and a client have been killed", async () => {
    const cluster = await begin().welcome();
    const tasks = await runOtherJob();
    for (const name of ["server1", "server2", "server3", "client2"]) {
      process.kill(cluster.pids[name], "SIGKILL");
      await until("the news", () => start.run.stdout.includes(`${name} has exited with SIGKILL`));
    }

    start.run.child.kill("SIGTERM");
    await start.exited;
    await expectAllGone(cluster, tasks);
  });

  it("cleans up when its terminal closes", async () => {
    const cluster = await begin().welcome();
    start.run.child.stdout.destroy();
    await start.signalGroup("SIGHUP");
    await expectAllGone(cluster);
  });

  it("cleans up when it is interrupted as it starts", async () => {
    begin();
    await until("its folder", () => start.run.stdout.includes("Starting") && leftovers().length > 0);
    expect((await start.signalGroup("SIGINT")).stderr).to.equal("");
    expect(leftovers()).to.eql([]);
  });

  it("names a port that is taken, and starts nothing", async () => {
    const squatter = createServer().listen(port + 4, "127.0.0.1");
    await once(squatter, "listening");
    const outcome = await begin().exited.finally(() => squatter.close());
    expect(outcome).to.include({
      code: 1,
      stdout: "",
      stderr:
        `Port ${port + 4} is in use, and the cluster needs ${port} to ${port + 13}. ` +
        "Free it, or choose others: npm start -- --port 5646\n",
    });
    expect(leftovers()).to.eql([]);
  });
});
