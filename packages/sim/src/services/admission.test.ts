import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { SimulatedCluster } from "../cluster.js";
import { story } from "../story.js";

const NATIVE = { LTarget: "${attr.nomad.service_discovery}", Operand: "=", RTarget: "true" };
const CONSUL = { LTarget: "${attr.consul.version}", Operand: "semver", RTarget: ">= 1.7.0" };
const [PLAIN, SERVING] = [false, true].map((servesConsul) => ({ servers: 1, settings: { servesConsul } }));

const web = (service) => writtenJob("web", { task: { Services: [service] } });
const stored = (cluster) => cluster.ask("jobs.read", { params: { id: "web" } });

describe("a job with services", () => {
  it(
    "gets its provider's constraint once, however often it is read back and submitted",
    story(SERVING, async (cluster) => {
      await cluster.register(web({ Provider: "nomad" }));
      await cluster.register(await stored(cluster));
      const job = await stored(cluster);
      expect(job).to.include({ Version: 0, ServesConsulNatively: null });
      expect(job.TaskGroups[0].Constraints).to.eql([NATIVE]);
      await cluster.until("it to run", () => cluster.tasks.length === 1);
    }),
  );

  it(
    "waits for a node with Consul, and is told both ways out at run and at plan",
    story(PLAIN, async (cluster) => {
      const plan = await cluster.ask("jobs.plan", { params: { id: "web" }, body: { Job: web({}) } });
      const receipt = await cluster.register({ ...web({}), ServesConsulNatively: true });
      for (const { Warnings } of [plan, receipt])
        expect(Warnings).to.match(/no node has Consul.*provider = "nomad".*serve_consul_services/);
      await cluster.advance("5s");
      expect(cluster.allocations("web")).to.eql([]);
      expect((await stored(cluster)).ServesConsulNatively).to.equal(null);
    }),
  );

  it("swaps its constraint when it is read back and submitted under the other setting", async () => {
    const [plain, serving] = [await SimulatedCluster.start(PLAIN), await SimulatedCluster.start(SERVING)];
    let job = web({ Weights: { Passing: 2 } });
    for (const [cluster, constraint, stamp] of [
      [plain, CONSUL, null],
      [serving, NATIVE, true],
      [plain, CONSUL, null],
    ]) {
      const { Warnings } = await cluster.register(job);
      expect(Warnings.includes("weights has no effect")).to.equal(cluster === serving);
      job = await stored(cluster);
      expect(job).to.include({ Version: 0, ServesConsulNatively: stamp });
      expect(job.TaskGroups[0].Constraints).to.eql([constraint]);
    }
  });
});
