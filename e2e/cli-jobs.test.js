import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { DevCluster } from "./support/dev-cluster.js";
import { drover } from "./support/drover.js";
import { IDLE, shellJob } from "./support/jobs.js";
import { freePort } from "./support/ports.js";

const WEB = `
  variable "word" {}
  variable "count" { default = 1 }
  job "web" {
    group "app" {
      count = var.count
      network {
        port "http" {}
      }
      update { min_healthy_time = "1ms" }
      task "main" {
        driver = "raw_exec"
        env { WORD = var.word }
        config {
          command = "sleep"
          args    = ["600"]
        }
      }
    }
  }`;

describe("the job commands", () => {
  let cluster;
  before(() => (cluster = new DevCluster()).start());
  after(() => cluster.stop());

  async function exits(expected, line, input) {
    const result = await cluster.server.drover(line.split(" "), { cwd: cluster.root, input });
    expect(result.code, `${line}\n${result.stdout}${result.stderr}`).to.equal(expected);
    return result;
  }
  const submit = (expected, flags, job) => exits(expected, `job run ${flags}-`, JSON.stringify(job));
  const write = (name, text) => writeFileSync(join(cluster.root, name), text);
  const idle = (id) => shellJob(id, IDLE, { count: 0 });
  const isStopped = async (id) => (await cluster.get(`/v1/job/${id}`)).Stop;

  it("plan, run and update a service, guarded by the check index", async () => {
    write("web.hcl", WEB);
    write("two.vars", "count = 2");
    expect((await exits(1, "job plan -var word=a web.hcl")).stdout).to.include(
      '+ Task Group: "app" (1 create)',
    );
    const { stdout } = await exits(0, "run -check-index 0 -var word=a -var-file two.vars web.hcl");
    expect(stdout.match(/Allocation "\w{8}" created/g)).to.have.length(2);
    expect((await cluster.get("/v1/job/web/deployment")).Status).to.equal("successful");
    await exits(0, "plan -var word=a -var count=2 web.hcl");

    const plan = await exits(1, "job plan -var word=b; web.hcl");
    expect(plan.stdout).to.include('Env[WORD]: "a" => "b;"');
    const [, index] = /^drover job run -check-index (\d+) '-var=word=b;' web.hcl$/m.exec(plan.stdout);
    await exits(1, `job run -check-index ${index - 1} -var word=b web.hcl`);
    await exits(0, `job run -check-index ${index} -var word=b web.hcl`);

    const [{ ID }] = await cluster.allocations("web");
    expect((await exits(0, "job status we")).stdout).to.match(
      new RegExp(`^${ID.slice(0, 8)} .* app +1 +run +running`, "m"),
    );
    expect((await exits(0, `alloc status ${ID.slice(0, 7)}`)).stdout).to.match(
      /^\*http +yes +127\.0\.0\.1:\d+$/m,
    );
    const first = JSON.parse((await exits(0, "job inspect -version 0 web")).stdout);
    expect(first.Job.TaskGroups[0].Count).to.equal(2);
  });

  it("stop and start a job, keeping its file", async () => {
    const source = WEB.replace('"web"', '"paused"');
    await exits(0, "job run -detach -var word=a -", source);
    expect((await exits(1, "job start paused")).stderr).to.include("has not been stopped");
    await exits(0, "job stop paused");
    expect((await exits(0, "job status")).stdout).to.match(/^paused +service +50 +\w+ \(stopped\)/m);
    await exits(0, "job start paused");
    await cluster.allocations("paused");
    expect((await exits(0, "job inspect -hcl paused")).stdout).to.equal(`${source}\n`);
    await exits(0, "job stop -purge -detach paused");
    expect((await exits(1, "job status paused")).stderr).to.equal(
      'No job(s) with prefix or ID "paused" found\n',
    );
  });

  it("return at once with -detach from a job that is never healthy, and stop it during its deployment", async () => {
    const job = shellJob("slow", IDLE, { group: { Update: { MinHealthyTime: 240e9 } } });
    const { stdout } = await submit(0, "-detach ", job);
    const [, id] = /^Job registration successful\nEvaluation ID: (\S+)\n$/.exec(stdout);
    await cluster.allocations("slow");
    expect((await exits(0, `status ${id}`)).stdout).to.match(/TriggeredBy += job-register/);
    await exits(0, "job stop slow");
    const deployment = await cluster.get("/v1/job/slow/deployment");
    expect((await exits(0, `status ${deployment.ID}`)).stdout).to.match(/Status += cancelled/);
  });

  it("exit with 2 when something finds no node, and say why", async () => {
    const job = shellJob("huge", IDLE, { type: "batch", task: { Resources: { MemoryMB: 1e8 } } });
    expect((await submit(2, "", job)).stdout).to.include('Dimension "memory" exhausted on 1 nodes');
    expect((await exits(0, "job status huge")).stdout).to.match(/Placement Failure\n[^]*"memory" exhausted/);
  });

  it("exit with 1 when the deployment fails", async () => {
    const group = { RestartPolicy: { Attempts: 0, Mode: "fail" }, Update: { ProgressDeadline: 0 } };
    expect((await submit(1, "", shellJob("sick", "exit 3", { group }))).stderr).to.include(
      "The deployment did not succeed",
    );
  });

  it("change nothing when given back an inspected job", async () => {
    await cluster.register(idle("same"));
    await exits(0, "job run -detach -json -", (await exits(0, "job inspect same")).stdout);
    expect((await cluster.get("/v1/job/same")).Version).to.equal(0);
  });

  it("stop nothing on an ambiguous, unknown or unconfirmed name", async () => {
    await Promise.all(["twin-a", "twin-bb"].map((id) => cluster.register(idle(id))));
    expect((await exits(1, "job stop twin")).stderr).to.match(
      /matched multiple jobs\n\nID .*\ntwin-a .*\ntwin-bb /,
    );
    await exits(1, "job stop twin-a nobody");
    await exits(1, "job stop twin-b");
    await exits(0, "job stop twin-b", "n\n");
    expect([await isStopped("twin-a"), await isStopped("twin-bb")]).to.eql([false, false]);
    await exits(0, "job stop -detach twin-a twin-b", "y\n");
    expect([await isStopped("twin-a"), await isStopped("twin-bb")]).to.eql([true, true]);
  });

  it("show control characters in a job's text, and never send them", async () => {
    const job = { ...idle("odd\x1b[2J"), Name: "a\nStatus = fine\x9b", Meta: { "k\x1b": "\x9b" } };
    await cluster.register(job);
    const results = await Promise.all([
      exits(0, "job status"),
      exits(0, "job status odd"),
      exits(0, "job inspect odd"),
      exits(0, "job plan -", JSON.stringify({ ...job, Meta: {} })),
    ]);
    for (const { stdout } of results)
      expect(stdout)
        .to.include("odd\\u001b[2J")
        .and.not.match(/[^\P{Cc}\n]/u);
    expect(results[1].stdout).not.to.match(/^Status = fine/m);
    expect(JSON.parse(results[2].stdout).Job.Name).to.equal(job.Name);
  });

  it("point at the mistake in a file", async () => {
    write("wrong.hcl", WEB.replace("count = var", "cuont = var"));
    const results = await Promise.all([
      exits(1, "job validate -var word=a wrong.hcl"),
      exits(1, "job run -var word=a wrong.hcl"),
      exits(255, "job plan -var word=a wrong.hcl"),
    ]);
    for (const { stderr } of results)
      expect(stderr)
        .to.match(/^wrong\.hcl:6:7: [^]*"count"/)
        .and.not.match(/^ +at /m);
    expect((await exits(1, "job run missing.hcl")).stderr).to.equal(
      'Cannot read "missing.hcl": there is no such file.\n',
    );
  });

  it("validate and print a job with no agent, and otherwise say that there is none", async () => {
    const address = `http://127.0.0.1:${await freePort()}`;
    const alone = (...args) =>
      drover(args, { input: WEB, env: { NOMAD_ADDR: address, NOMAD_VAR_word: "env" } });
    expect(await alone("job", "validate", "-")).to.include({
      code: 0,
      stdout: "Job validation successful\n",
    });
    const { Job } = JSON.parse((await alone("job", "run", "-output", "-")).stdout);
    expect([Job.Priority, Job.TaskGroups[0].Tasks[0].Env]).to.eql([null, { WORD: "env" }]);
    const { code, stderr } = await alone("job", "run", "-");
    expect([code, stderr.split("\n")[0]]).to.eql([
      1,
      `Cannot reach an agent at ${address}: connection refused.`,
    ]);
  });
});
