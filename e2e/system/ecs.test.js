// The ecs driver with real agents, against moto. It needs micromamba, to install moto from conda-forge.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { Agent } from "../support/agent.js";
import { Cluster } from "../support/cluster.js";
import { CHECKOUT } from "../support/npm-start.js";
import { freePorts } from "../support/ports.js";
import { until } from "../support/waiting.js";
import { Moto, REGION } from "./ecs/moto.js";
import { INSTALL_TIMEOUT_MS } from "./workbench.js";

const EXAMPLE = readFileSync(join(CHECKOUT, "examples/ecs.nomad.hcl"), "utf8");
const KEYS = ["AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test"];

describe("a task on ECS", () => {
  let moto;
  let cluster;
  /** The allocation that has the task, and the task. */
  let holder;
  let arn;

  const cli = async (line) => (await cluster.server.exits(0, line)).stdout;
  const remoteOf = (allocation) => allocation.TaskStates?.web.Remote;
  const clientOf = ({ NodeName }) => cluster.clients.find(({ name }) => name === NodeName);
  const nodeOf = async ({ name }) => (await cluster.get("/v1/nodes")).find(({ Name }) => Name === name);

  /** It has none of this process's AWS settings. */
  async function addClient(name, { ecsCluster = "main", keys = KEYS } = {}) {
    const env = [
      `PATH=${process.env.PATH}`,
      `HOME=${cluster.root}`,
      `AWS_ENDPOINT_URL=${moto.url}`,
      "AWS_EC2_METADATA_DISABLED=true",
      "HOST_SYS=/nonexistent",
    ];
    const client = new Agent({
      name,
      root: cluster.root,
      ports: await freePorts(),
      host: { address: "127.0.0.1", launcher: ["env", "-i", ...env, ...keys] },
      config: `
        client {
          enabled           = true
          servers           = ${JSON.stringify(cluster.servers.map(({ ports }) => `127.0.0.1:${ports.rpc}`))}
          network_interface = "lo"
          cpu_total_compute = 1000
        }
        plugin "nomad-driver-ecs" {
          config {
            enabled = true
            cluster = "${ecsCluster}"
            region  = "${REGION}"
          }
        }`,
    });
    cluster.clients.push(client);
    await client.start();
    await until(`${name} to be ready`, async () => (await nodeOf(client)).Status === "ready");
    return client;
  }

  async function submit({ id = "ecs", definition = "web:1", revision = 1 } = {}) {
    const input = EXAMPLE.replace(
      'job "ecs" {',
      `job "${id}" {\nmeta { revision = ${revision} }\nupdate { min_healthy_time = "1ms" }`,
    );
    const variables = {
      task_definition: definition,
      subnet: moto.subnet,
      security_group: moto.securityGroup,
    };
    const flags = Object.entries(variables).map(([name, value]) => `-var=${name}=${value}`);
    const { code, stderr } = await cluster.server.drover(["job", "run", "-detach", ...flags, "-"], { input });
    expect(code, stderr).to.equal(0);
  }

  async function nextHolder() {
    const before = holder?.CreateIndex ?? 0;
    const isNext = ({ CreateIndex, ClientStatus }) => CreateIndex > before && ClientStatus === "running";
    const { ID } = await until("another allocation to run", async () =>
      (await cluster.get("/v1/job/ecs/allocations")).find(isNext),
    );
    holder = await cluster.get(`/v1/allocation/${ID}`);
  }

  async function expectTheSameTask() {
    expect(remoteOf(await cluster.get(`/v1/allocation/${holder.ID}`)).Attributes.arn).to.equal(arn);
    expect(await moto.running()).to.eql([arn]);
    expect([moto.count("RunTask"), moto.count("StopTask")]).to.eql([1, 0]);
  }

  /** Resolves once the old allocation's client has let go, unless that client is dead. */
  async function expectAdoption() {
    const old = holder;
    await nextHolder();
    expect(remoteOf(holder).AdoptedFrom).to.equal(old.ID);
    if (clientOf(old).isRunning) await hasLetGo(old);
    await expectTheSameTask();
    return old;
  }

  const logOf = (allocation) =>
    readFileSync(
      join(clientOf(allocation).dataDir, "alloc", allocation.ID, "alloc/logs/web.stdout.0"),
      "utf8",
    );
  const hasLetGo = (old) => until("the old client to detach", () => logOf(old).includes("is left running"));

  before(async function () {
    this.timeout(INSTALL_TIMEOUT_MS);
    [moto, cluster] = [new Moto(), new Cluster()];
    await moto.start();
    await cluster.start({
      servers: 3,
      clients: 0,
      server: 'min_heartbeat_ttl = "2s"\nheartbeat_grace = "5s"',
    });
    for (const name of ["left", "right"]) await addClient(name);
  });

  after(async () => {
    try {
      await cluster.stop();
    } finally {
      await moto.stop();
    }
  });

  it("starts with one RunTask, and shows its ARN in its handle, its log and alloc status", async () => {
    await submit();
    await nextHolder();
    [arn] = await moto.running();
    await expectTheSameTask();
    const state = JSON.parse(Buffer.from(holder.TaskStates.web.TaskHandle.DriverState, "base64").toString());
    expect(state).to.include({ ARN: arn }).and.have.property("StartedAt");
    expect(await cli(`alloc logs ${holder.ID}`)).to.include(`${arn} RUNNING`);
    expect(await cli(`alloc status ${holder.ID}`))
      .to.include(arn)
      .and.not.include("Adopted From");
  });

  it("keeps its ARN across a drain, and alloc status says where it was adopted from", async () => {
    await cli(`node drain -enable -yes -detach ${holder.NodeID}`);
    const old = await expectAdoption();
    expect(holder.NodeID).to.not.equal(old.NodeID);
    expect(await cli(`alloc status ${holder.ID}`))
      .to.include(arn)
      .and.match(new RegExp(`Adopted From += ${old.ID.slice(0, 8)}`));
    await cli(`node drain -disable -yes ${old.NodeID}`);
  });

  it("keeps its ARN across alloc stop", async () => {
    await cli(`alloc stop -detach ${holder.ID}`);
    await expectAdoption();
  });

  it("keeps its ARN when its node is killed, and when that node returns", async () => {
    await clientOf(holder).kill();
    const lost = await expectAdoption();
    await clientOf(lost).start();
    await hasLetGo(lost);
    await expectTheSameTask();
  });

  it("keeps its ARN across a restart of its client", async () => {
    await clientOf(holder).kill("SIGTERM");
    const logged = logOf(holder).length;
    await clientOf(holder).start();
    await until("the client to watch it again", () => logOf(holder).includes(`${arn} RUNNING`, logged));
    await expectTheSameTask();
  });

  it("keeps its ARN across a change of leader, under which it can still be adopted", async () => {
    await (await cluster.leader()).kill();
    await cluster.leader();
    await expectTheSameTask();
    await cli(`alloc stop -detach ${holder.ID}`);
    await expectAdoption();
  });

  it("is stopped and replaced by a destructive update", async () => {
    await submit({ revision: 2 });
    await nextHolder();
    const { Attributes, AdoptedFrom } = remoteOf(holder);
    await until("the old task to stop", async () => !(await moto.running()).includes(arn));
    expect(await moto.running()).to.eql([Attributes.arn]);
    expect([AdoptedFrom, moto.count("RunTask")]).to.eql(["", 2]);
  });

  it("is stopped by job stop", async () => {
    await cli("job stop -detach ecs");
    await until("the servers to forget it", async () => (await cluster.get("/v1/remote-tasks")).length === 0);
    expect(await moto.running()).to.eql([]);
    expect(moto.count("RunTask")).to.equal(2);
  });

  it("shows a wrong task definition as a task event", async () => {
    await submit({ id: "wrong", definition: "wbe:1" });
    const [{ ID }] = await cluster.allocations("wrong", "failed");
    expect(await cli(`alloc status ${ID}`)).to.match(
      /Driver Failure +cannot run "wbe:1": .*task definition/i,
    );
  });

  it("shows missing credentials and an unknown cluster in the node's status", async () => {
    const statusOf = async (client) => cli(`node status -verbose ${(await nodeOf(await client)).ID}`);
    expect(await statusOf(addClient("keyless", { keys: [] }))).to.include("no AWS credentials");
    expect(await statusOf(addClient("astray", { ecsCluster: "mian" }))).to.include(
      'cluster "mian" in us-east-1 does not exist',
    );
  });
});
