// Dynamic host volumes, and the examples of docs/volumes.md, as a user would try them.
import { existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { holderOf } from "../../support/access.js";
import { Cluster } from "../../support/cluster.js";
import { until } from "../../support/waiting.js";
import { nomadCli } from "../nomad/agent.js";
import { EXAMPLE, operatorOf, pluginJob, userJob, volumeFile } from "./support/csi.js";
import { unmountBelow } from "./support/leftovers.js";

describe("volumes on one node with ACLs", () => {
  const cluster = new Cluster();
  const { cli, logOf, outputOf } = operatorOf(cluster);
  const hostJob = (id, script) => userJob(id, "data", script, { volume: { Type: "host" } });

  before(() => cluster.start({ acl: true }));
  after(() => cluster.stop({ beforeRemoval: () => unmountBelow(cluster.root) }));

  it("makes a host volume from the file that init writes, which passes data between jobs, and deletes it", async () => {
    const file = join(cluster.root, "volume.hcl");
    await cli(`volume init -type host ${file}`);
    expect(await cli(`volume create ${file}`)).to.include('Volume "data" ready');
    const { ID, HostPath } = JSON.parse(await cli("volume status -json data"));
    expect(HostPath).to.equal(join(cluster.clients[0].dataDir, "host_volumes", ID));
    expect(statSync(HostPath).mode & 0o777).to.equal(0o777);
    await outputOf(hostJob("writer", "id -un >/data/who"));
    expect(await outputOf(hostJob("reader", "cat /data/who"))).to.equal("nobody\n");
    expect(await cli(`volume create ${file}`, { code: 1 })).to.include('1 already had a volume named "data"');
    await cli("volume delete -type host data");
    expect(existsSync(HostPath)).to.equal(false);
  });

  it("makes, registers, shows and deletes host volumes through Nomad's CLI", async () => {
    const nomad = (line, input) => nomadCli(cluster.server.environment("NOMAD"), line, input);
    const [{ ID: node }] = await cluster.get("/v1/nodes");
    expect(await nomad("volume create -", 'type = "host"\nname = "made"\nplugin_id = "mkdir"')).to.include(
      "Created host volume made",
    );
    await nomad(
      "volume register -",
      `type = "host"\nname = "found"\nnode_id = "${node}"\nhost_path = "${cluster.root}"`,
    );
    for (const { ID, Name } of await cluster.get("/v1/volumes?type=host")) {
      expect(await nomad(`volume status -type host ${ID.slice(0, 8)}`)).to.match(
        new RegExp(`Name += ${Name}[^]*State += ready`),
      );
      await nomad(`volume delete -type host ${ID}`);
    }
    expect(await cli("volume status -type host")).to.include("No dynamic host volumes");
    expect(readFileSync(cluster.server.configFile, "utf8")).to.include("data_dir");
  });

  it("runs the example plugin's job, volume and user", async () => {
    const store = join(cluster.root, "store");
    mkdirSync(store);
    await cli(`job run -detach -var folder=${EXAMPLE} -var store=${store} ${EXAMPLE}/plugin.nomad.hcl`);
    await until("the volume to be made", () => cli(`volume create ${EXAMPLE}/volume.hcl`));
    await cli(`job run -detach ${EXAMPLE}/notes.nomad.hcl`);
    const [allocation] = await cluster.allocations("notes");
    expect(await until("its output", () => logOf(allocation))).to.equal("started on client0\n");
    await cli("job stop -detach notes");
    await cli("volume delete notes");
  });

  it("needs a capability to run a plugin, to mount a volume, and to add one in the namespace of its file", async () => {
    await cluster.server.api("PUT", "/v1/namespace", { Name: "apps" });
    const attempt = async (rules, line, input) => {
      const { SecretID } = await holderOf(cluster, rules);
      return (await cluster.server.drover(line.split(" "), { input, env: { DROVER_TOKEN: SecretID } }))
        .stderr;
    };
    const holding = (...capabilities) =>
      `namespace "default" { capabilities = ${JSON.stringify(["submit-job", ...capabilities])} }`;
    const run = (rules, Job) => attempt(rules, "job run -detach -json -", JSON.stringify({ Job }));
    const readsPlugins = 'plugin { policy = "read" }';
    const user = userJob("user", "absent", "true");

    expect(await run(holding(), pluginJob("plugin", { ID: "mine", Type: "node" }, []))).to.include(
      "csi-register-plugin",
    );
    expect(await run(`${holding()}\n${readsPlugins}`, user)).to.include("csi-mount-volume");
    expect(await run(holding("csi-mount-volume"), user)).to.include(readsPlugins);
    expect(await run(`${holding("csi-mount-volume")}\n${readsPlugins}`, user)).to.equal("");
    const file = volumeFile("data", "disks", 'namespace = "apps"');
    expect(
      await attempt(
        `${holding("csi-write-volume")}\n${readsPlugins}`,
        "volume create -namespace default -",
        file,
      ),
    ).to.include('csi-write-volume in the namespace "apps"');
  });
});
