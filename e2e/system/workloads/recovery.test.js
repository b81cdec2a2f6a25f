import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, readlinkSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { shellJob } from "../../support/jobs.js";
import { isAlive, until } from "../../support/waiting.js";
import { ADDRESS } from "../sealed.js";
import { cgroups, mounts, networkTraces, processes, shell } from "./support/leftovers.js";

const BOOT_ID = "/proc/sys/kernel/random/boot_id";
const SERVE = `echo $$ > local/pid; echo started >> local/starts; ls secrets > local/secrets; touch secrets/key
               exec busybox httpd -f -p $NOMAD_PORT_http -h local`;

describe("a client whose machine reboots", () => {
  let cluster, client;
  before(async () => {
    cluster = await new Cluster().start({ device: "uplink" });
    [client] = cluster.clients;
  });
  after(async () => {
    await cluster?.stop();
    shell(`umount ${BOOT_ID}; ip link delete nomad`);
  });

  const fileOf = ({ ID }, name) =>
    readFileSync(join(client.dataDir, "alloc", ID, "main/local", name), "utf8");

  /** Takes away all that a real one would. */
  async function reboot(allocations) {
    await client.kill();
    const ours = processes().filter(({ pid }) => readlinkSync(`/proc/${pid}/cwd`).startsWith(client.dataDir));
    for (const { pid } of ours) process.kill(pid, "SIGSTOP");
    for (const { pid } of ours) process.kill(pid, "SIGKILL");
    const own = cgroups(allocations.map(({ ID }) => ID));
    for (const path of own) await until("an empty cgroup", () => rmdirSync(path) ?? true);
    for (const path of mounts().filter((one) => one.startsWith(client.dataDir))) shell(`umount -l ${path}`);
    for (const { ID } of allocations) shell(`ip netns delete ${ID}`);
    shell(
      "ip link delete nomad; for table in nat filter; do iptables -t $table -F; iptables -t $table -X; done",
    );
    rmSync("/run/cni", { recursive: true });
    writeFileSync(join(cluster.root, "boot_id"), `${randomUUID()}\n`);
    shell(`mount --bind ${join(cluster.root, "boot_id")} ${BOOT_ID}`);
  }

  it("starts only what is still its own, with a new network and empty secrets, and at no cost in attempts", async () => {
    const group = {
      Networks: [{ Mode: "bridge", DynamicPorts: [{ Label: "http" }] }],
      RestartPolicy: { Attempts: 0 },
    };
    for (const id of ["kept", "gone"]) await cluster.register(shellJob(id, SERVE, { group }));
    const [[kept], [gone]] = [await cluster.allocations("kept"), await cluster.allocations("gone")];
    const { Ports } = (await cluster.get(`/v1/allocation/${kept.ID}`)).AllocatedResources.Shared;
    const starts = async () =>
      (
        await fetch(`http://${ADDRESS}:${Ports[0].Value}/starts`, { signal: AbortSignal.timeout(1000) })
      ).text();
    await until("both to serve", async () => (await starts()) && fileOf(gone, "starts"));
    const pid = Number(fileOf(kept, "pid"));

    await reboot([kept, gone]);
    await until("the task to be gone", () => !isAlive(pid));
    await cluster.server.api("DELETE", "/v1/job/gone");
    await until(
      "the stop",
      async () => (await cluster.get(`/v1/allocation/${gone.ID}`)).DesiredStatus === "stop",
    );
    await client.start();

    await cluster.allocations("gone", "complete");
    await until("the other to serve again", async () => (await starts()) === "started\nstarted\n");
    expect([fileOf(gone, "starts"), fileOf(kept, "secrets")]).to.eql(["started\n", "api.sock\n"]);
    expect(networkTraces().namespaces).to.eql([kept.ID]);
    const [{ ID, TaskStates }] = await cluster.allocations("kept");
    expect([ID, TaskStates.main.Restarts]).to.eql([kept.ID, 0]);
    expect(readdirSync(join(client.dataDir, "client/networks"))).to.eql([`${kept.ID}.json`]);
  });
});
