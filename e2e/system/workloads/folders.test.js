import { createHash } from "node:crypto";
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { mounts } from "./support/leftovers.js";

describe("an allocation's folder", () => {
  let cluster;
  before(async () => (cluster = await new Cluster().start({ clients: 2 })));
  after(() => cluster?.stop());

  const folderOf = ({ ID, NodeName }) => join(cluster.root, NodeName, "data/alloc", ID);
  const finished = (allocation) =>
    until("its script", () => existsSync(join(folderOf(allocation), "alloc/tmp/done")));
  const script = (text) => `${text}\ntouch $NOMAD_ALLOC_DIR/tmp/done; ${IDLE}`;
  const roomy = { Resources: { CPU: 10, MemoryMB: 100 } };

  it("keeps secrets in memory, within their size and out of the API's reach, until its tasks have ended", async () => {
    const fill = script(
      "echo hush > secrets/key; ln -s ../secrets/key local/link; head -c 9000000 /dev/zero > secrets/big",
    );
    await cluster.register(
      shellJob("vault", fill, { task: { Resources: { ...roomy.Resources, SecretsMB: 2 } } }),
    );
    const [allocation] = await cluster.allocations("vault");
    await finished(allocation);
    const secrets = join(folderOf(allocation), "main/secrets");
    expect(readFileSync("/proc/self/mounts", "utf8")).to.match(new RegExp(`${secrets} tmpfs .*noexec`));
    expect(lstatSync(join(secrets, "big")).size).to.be.within(2_000_000, 2 << 20);

    const get = (route) => cluster.server.fetch(`/v1/client/${route.replace("ID", allocation.ID)}`);
    for (const route of [
      "cat/ID?path=main/secrets/key",
      "stream/ID?path=main/local/link",
      "ls/ID?path=main/secrets",
    ])
      expect((await get(`fs/${route}`)).status, route).to.equal(403);
    expect(await (await get("allocation/ID/snapshot")).text())
      .to.include("main/local/link")
      .and.not.include("hush");

    await cluster.server.api("DELETE", "/v1/job/vault");
    await cluster.allocations("vault", "complete");
    expect([mounts().includes(secrets), readdirSync(secrets)]).to.eql([false, []]);
  });

  it("moves to another node with its owners, modes and links, and with nothing that a link leads to", async () => {
    const outside = join(cluster.root, "outside");
    writeFileSync(outside, "not the task's");
    const fill = script(`[ -e local/blob ] || {
      head -c 30000000 /dev/urandom > local/blob; chmod 640 local/blob
      mkdir -p $NOMAD_ALLOC_DIR/data/deep; ln -s ${outside} $NOMAD_ALLOC_DIR/data/deep/link; }`);
    await cluster.register(
      shellJob("db", fill, {
        group: { EphemeralDisk: { Migrate: true } },
        task: { User: "nobody", ...roomy },
      }),
    );
    const [first] = await cluster.allocations("db");
    await finished(first);
    const survey = (allocation) => {
      const blob = join(folderOf(allocation), "main/local/blob");
      const { uid, mode } = lstatSync(blob);
      const digest = createHash("sha256").update(readFileSync(blob)).digest("hex");
      return {
        uid,
        mode: mode & 0o777,
        digest,
        link: readlinkSync(join(folderOf(allocation), "alloc/data/deep/link")),
      };
    };
    const before = survey(first);
    expect(before).to.include({ uid: 65534, mode: 0o640, link: outside });

    await cluster.server.exits(0, `node drain -enable -yes ${first.NodeID}`);
    const [second] = await cluster.allocations("db");
    await finished(second);
    expect(second.NodeName).to.not.equal(first.NodeName);
    expect(survey(second)).to.eql(before);
    expect(lstatSync(join(folderOf(second), "main/local")).mode & 0o777).to.equal(0o777);
  });
});
