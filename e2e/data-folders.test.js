// data-folders/ has what an agent that was a server and a client left on disk, under each feature level.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { FEATURE_LEVEL } from "@drover/base";
import { expect } from "chai";
import { extract } from "tar";
import { Agent } from "./support/agent.js";
import { freePorts } from "./support/ports.js";
import { until } from "./support/waiting.js";

const CONFIG = `
  server {
    enabled          = true
    bootstrap_expect = 1
  }
  autopilot { server_stabilization_time = "1ms" }
  client {
    enabled           = true
    cpu_total_compute = 1000
  }
  plugin "raw_exec" {
    config { enabled = true }
  }`;

describe("a data folder", () => {
  let root, agent;
  beforeEach(() => (root = mkdtempSync(join(tmpdir(), "drover-e2e-"))));
  afterEach(async () => {
    await agent.kill();
    rmSync(root, { recursive: true, force: true });
  });

  async function expectWhole() {
    const word = async (path) => (await agent.get(`/v1/var/${path}?namespace=kept`)).Items.word;
    expect([await word("early"), await word("late")]).to.eql(["first", "last"]);
    const [allocation, ...others] = await agent.get("/v1/job/once/allocations");
    expect([allocation.ClientStatus, others]).to.eql(["complete", []]);
    const node = await until("its node to report", async () => {
      const one = await agent.get(`/v1/node/${allocation.NodeID}`);
      return one.FeatureLevel === FEATURE_LEVEL && one.HTTPAddr.endsWith(`:${agent.ports.http}`) && one;
    });
    expect([node.Meta.colour, (await agent.get("/v1/nodes")).length]).to.eql(["teal", 1]);
    expect((await agent.exits(0, `alloc logs ${allocation.ID}`)).stdout).to.equal("ran\n");
  }

  for (let level = 1; level <= FEATURE_LEVEL; level++)
    it(`of feature level ${level} opens whole, and again once it has been brought to the latest`, async () => {
      agent = new Agent({ name: "server0", root, ports: await freePorts(), config: CONFIG });
      mkdirSync(agent.dataDir);
      const file = fileURLToPath(new URL(`data-folders/level-${level}.tar.gz`, import.meta.url));
      await extract({ file, cwd: agent.dataDir, preserveOwner: false });
      await agent.start();
      await expectWhole();
      await until(
        "the latest level",
        async () => (await agent.get("/v1/operator/upgrade")).Level === FEATURE_LEVEL,
      );
      await agent.kill();
      await agent.start();
      await expectWhole();
    });
});
