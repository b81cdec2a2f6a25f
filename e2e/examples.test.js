import { readdirSync } from "node:fs";
import { join } from "node:path";
import { loadAgentConfig } from "@drover/agent";
import { expect } from "chai";
import { DevCluster } from "./support/dev-cluster.js";
import { CHECKOUT } from "./support/npm-start.js";

const EXAMPLES = join(CHECKOUT, "examples");
const machine = {
  hostname: "box",
  interfaces: { eth0: [{ address: "10.0.0.1", family: "IPv4", internal: false }] },
};
const isJob = (name) => name.endsWith(".nomad.hcl");

describe("the examples", () => {
  const cluster = new DevCluster();
  const drover = (...args) => cluster.server.drover(args, { cwd: EXAMPLES });
  before(() => cluster.start());
  after(() => cluster.stop());

  for (const name of readdirSync(EXAMPLES).filter(isJob)) {
    it(`${name} is a valid job, with no warning but for a driver that this node lacks`, async () => {
      const { code, stderr } = await drover("job", "validate", name);
      expect(code).to.equal(0);
      expect(stderr).to.match(
        /^(Job Warnings:\n1 warning:\n\n\* No node has the driver "(docker|ecs)"\.\s*)?$/,
      );
    });
  }

  // They name machines that are not ours, so no agent is started from them.
  for (const name of readdirSync(EXAMPLES).filter((file) => file.endsWith(".hcl") && !isJob(file))) {
    it(`${name} is a valid configuration, with no warning`, () => {
      const { config, warnings } = loadAgentConfig({ paths: [join(EXAMPLES, name)], machine });
      expect(warnings).to.eql([]);
      expect(config.Server.Enabled).to.equal(name === "server.hcl");
      expect(config.Client.Enabled).to.equal(name === "client.hcl");
    });
  }

  it("batch.nomad.hcl runs its three shards to their end", async () => {
    expect(await drover("job", "run", "batch.nomad.hcl")).to.include({ code: 0 });
    const shards = await cluster.allocations("sums", "complete", 3);
    const logs = await Promise.all(shards.map(({ ID }) => drover("alloc", "logs", ID)));
    expect(logs.map(({ stdout }) => stdout)).to.have.members([
      "1 to 1000 add up to 500500\n",
      "1001 to 2000 add up to 1500500\n",
      "2001 to 3000 add up to 2500500\n",
    ]);
  });
});
