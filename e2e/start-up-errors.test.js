import { once } from "node:events";
import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect } from "chai";
import { Agent } from "./support/agent.js";
import { Cluster } from "./support/cluster.js";
import { freePorts } from "./support/ports.js";

const ROLES = {
  server: "server {\n enabled = true\n bootstrap_expect = 1\n }",
  client: 'client {\n enabled = true\n servers = ["127.0.0.1:1"]\n }',
};

describe("an agent that cannot start", () => {
  let cluster;
  let count = 0;
  before(async () => {
    cluster = new Cluster();
    await cluster.start();
  });
  after(() => cluster.stop());

  async function failure(config, { flags, ports } = {}) {
    const name = `failing${count++}`;
    const agent = new Agent({ name, root: cluster.root, ports: ports ?? (await freePorts()), config, flags });
    const { code, stdout, stderr } = await agent.launch();
    expect(code).to.equal(1);
    expect(stdout + stderr).not.to.match(/^\s+at |\[ERROR\]/m);
    return stderr;
  }

  it("points at an unknown key", async () => {
    expect(await failure("server {\n enabeld = true\n }")).to.match(/agent\.hcl:\d+:\d+[^]*"enabled"/);
  });

  for (const listener of ["http", "rpc", "serf"]) {
    it(`names its taken ${listener} port`, async () => {
      const ports = await freePorts();
      const squatter = createServer().listen(ports[listener], "127.0.0.1");
      await once(squatter, "listening");
      const said = await failure(ROLES.server, { ports }).finally(() => squatter.close());
      expect(said).to.include(`127.0.0.1:${ports[listener]}: the address is already in use`);
    });
  }

  for (const [role, config] of Object.entries(ROLES)) {
    it(`says that another ${role} holds its data folder, and leaves that one working`, async () => {
      const [holder] = cluster[`${role}s`];
      expect(await failure(config, { flags: [`-data-dir=${holder.dataDir}`] })).to.include(
        "locked by another process",
      );
      expect((await holder.fetch("/v1/agent/health")).status).to.equal(200);
    });

    it(`names a data folder that a ${role} cannot write to`, async () => {
      const obstacle = join(cluster.root, `${role}-obstacle`);
      // Permissions do not stop root, but a file in the way does.
      if (process.getuid() === 0) writeFileSync(obstacle, "");
      else chmodSync(mkdirSync(obstacle, { recursive: true }), 0o500);
      expect(await failure(config, { flags: [`-data-dir=${obstacle}/data`] }))
        .to.include(obstacle)
        .and.match(/data_dir/);
    });
  }
});
