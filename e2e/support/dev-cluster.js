import { Agent } from "./agent.js";
import { Cluster } from "./cluster.js";
import { freePorts } from "./ports.js";
import { until } from "./waiting.js";

/** One `agent -dev`, which is both the server and the client. */
export class DevCluster extends Cluster {
  async start() {
    const agent = new Agent({ name: "dev", root: this.root, ports: await freePorts(), flags: ["-dev"] });
    this.servers = [agent];
    await agent.start();
    await until("its node", async () => (await this.get("/v1/nodes"))[0].Status === "ready");
    return this;
  }

  /** A dev agent stops its own tasks as it leaves. */
  async stop() {
    await this.server?.kill("SIGTERM");
    await super.stop();
  }
}
