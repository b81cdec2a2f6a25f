import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { story } from "../story.js";

const ONE = { servers: 1, clients: 1 };
const volume = (Source, ReadOnly) => ({ Volumes: { v: { Type: "host", Source, ReadOnly } } });

async function reasons(cluster, id, group) {
  const { EvalID } = await cluster.register(writtenJob(id, { group }));
  await cluster.advance("1s");
  return Object.keys(cluster.tables.evaluations.get(EvalID).FailedTGAllocs?.app?.ConstraintFiltered ?? {});
}

describe("what a node must have", () => {
  it(
    "includes the group's host volumes, which a blocked job waits for",
    story(ONE, async (cluster) => {
      expect(await reasons(cluster, "reads", volume("db", true))).to.eql([
        'missing compatible host volumes: "db" is not there',
      ]);
      cluster.addClient({ hostVolumes: [{ Name: "db", Path: "/srv/db", ReadOnly: true }] });
      await cluster.until("the job to run", () => cluster.statuses("reads")[0] === "running");
      expect(cluster.allocations("reads")[0].NodeName).to.equal("client1");
      expect(await reasons(cluster, "writes", volume("db", false))).to.include(
        'missing compatible host volumes: "db" is read-only',
      );
    }),
  );

  it(
    "includes the group's kind of network",
    story(ONE, async (cluster) => {
      expect(await reasons(cluster, "j", { Networks: [{ Mode: "cni/lan" }] })).to.eql([
        'missing network "cni/lan"',
      ]);
    }),
  );

  it(
    "includes room for its tasks' own ports and secrets",
    story(ONE, async (cluster) => {
      const task = (Name) => ({
        Name,
        Driver: "raw_exec",
        Config: { command: "true" },
        Resources: { MemoryMB: 100, SecretsMB: 4, Networks: [{ DynamicPorts: [{ Label: "http" }] }] },
      });
      await reasons(cluster, "j", { Tasks: [task("a"), task("b")] });
      expect(new Set(cluster.tasks.map(({ spec }) => spec.env.NOMAD_PORT_http)).size).to.equal(2);
      expect(cluster.allocations("j")[0].AllocatedResources.Tasks.a.Memory.MemoryMB).to.equal(104);
    }),
  );

  it(
    "includes a driver, and a job is warned at once if none has it",
    story(ONE, async (cluster) => {
      for (const name of ["jobs.validate", "jobs.register"]) {
        const warnings = async (Driver) =>
          (await cluster.ask(name, { body: { Job: writtenJob("j", { task: { Driver } }) } })).Warnings;
        expect(await warnings("rawexec")).to.include(
          'No node has the driver "rawexec". Did you mean "raw_exec"?',
        );
        expect(await warnings("exec")).to.match(/No node has the driver "exec".\s*$/);
        expect(await warnings("raw_exec")).to.equal("");
      }
    }),
  );
});
