import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { ONCE } from "../../support/workloads.js";
import { ADDRESS } from "../sealed.js";
import { networkTraces, NO_TRACES, shell } from "./support/leftovers.js";

const SERVE =
  "echo $NOMAD_ALLOC_ADDR_http > local/index.html; exec busybox httpd -f -p $NOMAD_PORT_http -h local";
const BRIDGE = { Mode: "bridge", DynamicPorts: [{ Label: "http", To: 8080 }] };

/** It notes each call, and passes on what the plugins before it made. Its network's `args` can make it wait or fail. */
const WITNESS = (folder) => `#!/bin/sh
config=$(cat)
echo "$CNI_COMMAND $CNI_ARGS" >> ${folder}/calls
[ "$CNI_COMMAND" = ADD ] || exit 0
case $CNI_ARGS in
  *mood=cross*) echo '{"code": 7, "msg": "no cable", "details": "look again"}'; exit 1 ;;
  *mood=slow*) while [ -d ${folder} ] && [ ! -e ${folder}/go ]; do sleep 0.05; done ;;
esac
printf %s "$config" | ${process.execPath} -p 'JSON.stringify({...JSON.parse(fs.readFileSync(0)).prevResult, dns: {nameservers: ["10.9.0.53"]}})'
`;

const LAN = {
  cniVersion: "1.0.0",
  name: "lan",
  plugins: [
    {
      type: "bridge",
      bridge: "lan0",
      isGateway: true,
      ipMasq: true,
      ipam: { type: "host-local", subnet: "10.9.0.0/24", dataDir: "/run/cni" },
    },
    { type: "witness" },
  ],
};

describe("group networks", () => {
  let cluster, client, folder;

  before(async () => {
    folder = mkdtempSync(join(tmpdir(), "drover-cni-"));
    mkdirSync(join(folder, "config"));
    writeFileSync(join(folder, "witness"), WITNESS(folder));
    chmodSync(join(folder, "witness"), 0o755);
    writeFileSync(join(folder, "config/lan.conflist"), JSON.stringify(LAN));
    writeFileSync(join(folder, "config/broken.conf"), "{");
    // As Docker leaves it.
    shell("iptables -P FORWARD DROP");
    cluster = await new Cluster().start({
      device: "uplink",
      client: `cni_path = "/usr/lib/cni:${folder}"
               cni_config_dir = "${folder}/config"
               bridge_network_hairpin_mode = true
               bridge_network_subnet_ipv6 = "fd00:a110:c8::/80"`,
    });
    [client] = cluster.clients;
  });
  after(async () => {
    await cluster?.stop();
    shell("iptables -P FORWARD ACCEPT; ip link delete nomad; ip link delete lan0");
    rmSync(folder, { recursive: true, force: true });
  });
  afterEach("leaves nothing", async () => {
    for (const { ID } of await cluster.get("/v1/jobs")) await cluster.server.api("DELETE", `/v1/job/${ID}`);
    const isOver = ({ ClientStatus }) => ClientStatus === "complete" || ClientStatus === "failed";
    await until("the tasks to stop", async () => (await cluster.get("/v1/allocations")).every(isOver));
    await until("the interfaces to go", () => networkTraces().interfaces.length === 0);
    expect(networkTraces()).to.eql(NO_TRACES);
    rmSync(join(folder, "calls"), { force: true });
  });

  async function run(job, status = "running", count = 1) {
    await cluster.register(job);
    const stubs = await cluster.allocations(job.ID, status, count);
    return Promise.all(stubs.map(({ ID }) => cluster.get(`/v1/allocation/${ID}`)));
  }
  const urlOf = ({ AllocatedResources }) => `http://${ADDRESS}:${AllocatedResources.Shared.Ports[0].Value}/`;
  const page = (url) =>
    until(url, async () => (await (await fetch(url, { signal: AbortSignal.timeout(2000) })).text()).trim());
  const output = async ({ ID }, task = "main") =>
    (await client.fetch(`/v1/client/fs/logs/${ID}?task=${task}&type=stdout&plain=true`)).text();
  const calls = () =>
    existsSync(join(folder, "calls")) ? readFileSync(join(folder, "calls"), "utf8").trim().split("\n") : [];
  const lan = (id, mood, more) =>
    shellJob(id, IDLE, {
      group: { Networks: [{ Mode: "cni/lan", CNI: { Args: { mood, who: "${NOMAD_JOB_ID}" } } }], ...more },
    });

  it("are offered by mode, less those whose files are broken", async () => {
    const [{ ID }] = await cluster.get("/v1/nodes");
    const { NodeNetworks } = (await cluster.get(`/v1/node/${ID}`)).NodeResources;
    expect(NodeNetworks.map(({ Mode }) => Mode)).to.have.members(["host", "none", "bridge", "cni/lan"]);
    expect(client.output).to.match(/a CNI network is left out.*broken\.conf/);
  });

  it("give each allocation an address, and map its port for this machine, another and itself", async () => {
    const allocations = await run(
      shellJob("web", SERVE, { count: 2, group: { Networks: [BRIDGE] } }),
      "running",
      2,
    );
    shell(`ip netns add outside; ip link set nowhere netns outside
           ip -n outside address add 10.200.0.2/24 dev nowhere; ip -n outside link set nowhere up`);
    try {
      for (const allocation of allocations) {
        const { Address, AddressIPv6 } = allocation.NetworkStatus;
        expect(`${Address} ${AddressIPv6}`).to.match(/^172\.26\.64\.\d+ fd00:a110:c8::\w+$/);
        const from = (namespace) =>
          shell(`ip netns exec ${namespace} timeout 10 busybox wget -qO- ${urlOf(allocation)}`).trim();
        expect([await page(urlOf(allocation)), from("outside"), from(allocation.ID)]).to.eql(
          Array(3).fill(`${Address}:8080`),
        );
      }
    } finally {
      shell(
        `ip -n outside link set nowhere netns ${process.pid}; ip link set nowhere up; ip netns delete outside`,
      );
    }
    const { stdout } = await client.exits(0, `alloc status ${allocations[0].ID}`);
    expect(stdout).to.include('Allocation Addresses (mode = "bridge")');
  });

  it('share a loopback among a group\'s tasks until the last has ended, and with "none" nothing else', async () => {
    const job = shellJob(
      "closed",
      "until busybox wget -qO- http://127.0.0.1:81/tmp/word; do sleep 0.05; done",
      {
        type: "batch",
        group: { Networks: [{ Mode: "none" }] },
      },
    );
    const [main] = job.TaskGroups[0].Tasks;
    const beside = (Name, script, Lifecycle) => ({
      ...main,
      Name,
      Lifecycle,
      Config: { command: "/bin/sh", args: ["-c", script] },
    });
    job.TaskGroups[0].Tasks.push(
      beside("server", "echo hello > tmp/word; exec busybox httpd -f -p 81", {
        Hook: "prestart",
        Sidecar: true,
      }),
      beside("after", "ip -brief link | cut -d' ' -f1", { Hook: "poststop" }),
    );
    const [allocation] = await run(job, "complete");
    expect(await output(allocation)).to.equal("hello\n");
    expect((await output(allocation, "after")).split("\n"))
      .to.include("lo")
      .and.not.include("uplink")
      .and.not.include("eth0");
  });

  it("stay as they are when the agent is killed, and are removed by the next", async () => {
    const [allocation] = await run(shellJob("lasting", SERVE, { group: { Networks: [BRIDGE] } }));
    const before = [await page(urlOf(allocation)), networkTraces()];
    for (const [kind, traces] of Object.entries(before[1])) expect(traces, kind).to.not.eql([]);
    await client.kill();
    await client.start();
    await client.exits(0, `alloc restart ${allocation.ID}`);
    expect([await page(urlOf(allocation)), networkTraces()]).to.eql(before);
  });

  it("are made by an operator's plugins, with the job's arguments", async () => {
    const [{ ID, NetworkStatus }] = await run(lan("wired", "good"));
    expect(NetworkStatus).to.deep.include({
      InterfaceName: "eth0",
      DNS: { Servers: ["10.9.0.53"], Searches: [], Options: [] },
    });
    expect(shell(`ip -n ${ID} -brief address show eth0`)).to.include(`${NetworkStatus.Address}/24`);
    expect(calls()[0].split(/[ ;]/)).to.include.members([
      "ADD",
      "IgnoreUnknown=true",
      "who=wired",
      `NOMAD_ALLOC_ID=${ID}`,
    ]);
  });

  it("fail their allocation in the words of a plugin that fails", async () => {
    const [{ TaskStates }] = await run(lan("unwired", "cross", ONCE), "failed");
    expect(TaskStates.main.Events.map(({ DisplayMessage }) => DisplayMessage)).to.include(
      'network: CNI plugin "witness" failed: no cable: look again',
    );
  });

  it("are undone and made afresh when the agent is killed halfway", async () => {
    await cluster.register(lan("halfway", "slow"));
    await until("the second plugin", () => calls().length === 1);
    await client.kill();
    writeFileSync(join(folder, "go"), "");
    await client.start();
    await cluster.allocations("halfway");
    expect(calls().map((call) => call.slice(0, 3))).to.eql(["ADD", "DEL", "ADD"]);
    await until("the first interface to go", () => networkTraces().interfaces.length === 1);
  });

  it("are removed by an agent that has lost all record of their allocations", async () => {
    const [{ ID }] = await run(shellJob("stray", IDLE, { group: { Networks: [BRIDGE], ...ONCE } }));
    const record = join(client.dataDir, "client/networks", `${ID}.json`);
    await client.kill();
    execFileSync("ip", ["netns", "add", "forgotten"]);
    const stray = { ...JSON.parse(readFileSync(record, "utf8")), containerId: "forgotten", called: 0 };
    writeFileSync(record.replace(ID, "forgotten"), `${JSON.stringify(stray)}\n`);
    await client.start();
    await until("the stray to go", () => networkTraces().namespaces.join() === ID);
  });
});
