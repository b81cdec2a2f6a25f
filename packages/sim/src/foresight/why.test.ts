import { DroverError, seconds } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { guardedStory } from "../acl/keyholder.js";
import { batchJob, MORTAL, QUICK } from "../children/family.js";
import { addVolume, runPlugin, userOf, volumeSpec } from "../storage/fixtures.js";
import { story } from "../story.js";
import { launch, put, template, valueAt } from "../templates/fixtures.js";
import { join, RACK, sized } from "./fixtures.js";

const ONE = { ...MORTAL, servers: 1, clients: 1 };
const CRASHES = { Env: { EXIT_MS: "100", EXIT_CODE: "3" } };
const why = (cluster, id, { token, ...params } = {}) =>
  cluster.ask("jobs.why", { params: { id, ...params }, token });

async function told(cluster, id, kind) {
  const { Findings } = await why(cluster, id);
  const found = Findings.find(({ Kind }) => Kind === kind);
  expect(found, JSON.stringify(Findings)).to.be.an("object");
  return [found.Summary, ...found.Details, found.Advice].join("\n");
}

describe("why", () => {
  it(
    "finds nothing in the way of a job that runs, or has finished",
    story(ONE, async (cluster) => {
      await cluster.register(writtenJob("web"));
      await cluster.register(batchJob("work", {}, { task: QUICK }));
      await cluster.advance("15s");
      const answers = [await why(cluster, "web"), await why(cluster, "work")];
      expect(answers.flatMap(({ Summary, Findings }) => [Summary, ...Findings])).to.eql([
        'Job "web" is running, and nothing is in its way: 1 allocation running, 0 starting.',
        'Job "work" is dead: it has nothing left to run, and nothing has gone wrong.',
      ]);
      expect((await rejection(why(cluster, "nothing"))).code).to.equal("not-found");
    }),
  );

  it(
    "tells, for any node and at any server, which constraint or resource rules it out, with the wanted and actual values",
    story({ clients: 0 }, async (cluster) => {
      await join(cluster, "r1", 8192);
      await join(cluster, "r2");
      await cluster.register(
        sized("big", 1, 6000, { job: { Constraints: [{ LTarget: RACK, RTarget: "r2" }] } }),
      );
      await cluster.advance("1s");
      for (const at of cluster.servers) {
        const on = async (node) =>
          (await cluster.ask("jobs.why", { at, params: { id: "big", node } })).Findings[0];
        expect((await on("client0")).Node.Objections[0]).to.include({
          Kind: "constraint",
          Wanted: `${RACK} = r2`,
          Actual: '"r1"',
        });
        expect((await on(cluster.clients[1].nodeId.slice(0, 8))).Details).to.eql([
          "memory 6000 is wanted; it has 4096 free",
        ]);
      }
      const { Remedy } = await why(cluster, "big");
      expect(Remedy.Changes).to.eql(['lower memory of task "main" from 6000 to 4096']);
      await cluster.register(
        sized("big", 1, Remedy.Patch[0].value, { job: { Constraints: [{ LTarget: RACK, RTarget: "r2" }] } }),
      );
      await cluster.until("it to run", () => cluster.tasks.length === 1);
    }),
  );

  it(
    "judges a node for a job that waits by what is on it, and not by what would be",
    story({ servers: 1, clients: 0 }, async (cluster) => {
      await join(cluster, "r1");
      await cluster.register(sized("later", 2, 3000, { job: { DependsOn: [{ Job: "first" }] } }));
      expect((await why(cluster, "later", { node: "client0" })).Findings[0].Node.Objections).to.eql([]);
    }),
  );

  it(
    "explains a deployment that waits for health, for a promotion, or for a resume",
    story(ONE, async (cluster) => {
      const web = (V, Update) => writtenJob("web", { group: { Update }, task: { Env: { V } } });
      await cluster.register(web("1", {}));
      await cluster.advance("2s");
      expect(await told(cluster, "web", "deployment")).to.include(
        "yet to run for min_healthy_time, which is 10s",
      );
      await cluster.advance("15s");
      await cluster.register(web("2", { Canary: 1 }));
      await cluster.advance("15s");
      expect(await told(cluster, "web", "deployment")).to.match(
        /canaries to be promoted[^]*drover deployment promote/,
      );
      const { ID: id } = await cluster.ask("jobs.latestDeployment", { params: { id: "web" } });
      await cluster.ask("deployments.pause", { params: { id }, body: { Pause: true } });
      expect(await told(cluster, "web", "deployment")).to.include("is paused");
    }),
  );

  it(
    "explains a crash loop, and the failure that it ends in",
    story(ONE, async (cluster) => {
      const group = { Count: 2, RestartPolicy: { Attempts: 2, Delay: seconds(5), Mode: "fail" } };
      await cluster.register(writtenJob("web", { group, task: CRASHES }));
      await cluster.advance("8s");
      expect(await told(cluster, "web", "crash")).to.match(
        /keeps crashing, in allocation \w{8} and 1 other[^]*Exit Code: 3/,
      );
      await cluster.advance("10s");
      expect(await told(cluster, "web", "crash")).to.match(
        /has failed[^]*2 restarts[^]*It is rescheduled at/,
      );
    }),
  );

  it(
    "explains a waiting template, until it has its data",
    story(ONE, async (cluster) => {
      await launch(cluster, "web", [template(valueAt("nomad/jobs/web"))]);
      await cluster.advance("5s");
      expect(await told(cluster, "web", "template")).to.match(/Missing: .*nomad\/jobs\/web/);
      await put(cluster, "nomad/jobs/web", "here");
      await cluster.advance("20s");
      expect((await why(cluster, "web")).Findings).to.eql([]);
    }),
  );

  it(
    "explains a volume that another job has claimed, and a claim that is stuck",
    story(ONE, async (cluster) => {
      await runPlugin(cluster);
      for (const id of ["data", "slow"]) await addVolume(cluster, volumeSpec(id));
      for (const id of ["db", "rival"]) {
        await cluster.register(userOf(id, "data"));
        await cluster.advance("5s");
      }
      expect(await told(cluster, "rival", "placement")).to.include(
        "CSI volume data has exhausted its available writer claims",
      );
      cluster.storage.intercept = ({ method }) => {
        if (method === "attach") throw new DroverError("unavailable", "the array is busy");
      };
      await cluster.register(userOf("stuck", "slow"));
      await cluster.advance("20s");
      expect(await told(cluster, "stuck", "volume")).to.match(
        /Its own claim on volume "slow" is attaching: .*the array is busy/,
      );
    }),
  );

  it(
    "tells of a paused scheduler, a stopped job and a silent node",
    story(ONE, async (cluster) => {
      await cluster.register(
        writtenJob("far", { group: { Disconnect: { LostAfter: "1h", Replace: false } } }),
      );
      await cluster.register(writtenJob("old"));
      await cluster.advance("15s");
      await cluster.ask("jobs.stop", { params: { id: "old" } });
      cluster.clients[0].crash();
      await cluster.advance("1m");
      await cluster.ask("scheduler.configure", { body: { PauseEvalBroker: true } });
      await cluster.register(writtenJob("new"));
      expect(await told(cluster, "far", "disconnected")).to.include("fallen silent");
      expect(await told(cluster, "old", "stopped")).to.include("job start");
      expect(await told(cluster, "new", "scheduler")).to.include("-pause-eval-broker=false");
    }),
  );
});

describe("with ACLs, the scheduler's answers", () => {
  const DEV = 'namespace "dev" { policy = "read" }';
  const [NODES, OPERATOR] = ['node { policy = "read" }', 'operator { policy = "read" }'];
  const refusal = async (asked) => (await rejection(asked)).hint;

  it(
    "name nodes only to a token that may read them",
    guardedStory(ONE, async (keyholder, cluster) => {
      await cluster.register(sized("big", 1, 60_000, { job: { Namespace: "dev" } }));
      const [{ token }, wider] = [await keyholder.issue(DEV), await keyholder.issue(`${DEV}\n${NODES}`)];
      const answer = JSON.stringify(await why(cluster, "big", { namespace: "dev", token }));
      expect(answer)
        .to.include("memory 60000 is wanted")
        .and.not.match(/client0|lower memory/);
      expect(JSON.stringify(await why(cluster, "big", { namespace: "dev", token: wider.token }))).to.include(
        "client0",
      );
      expect(await refusal(why(cluster, "big", { namespace: "dev", node: "client0", token }))).to.include(
        NODES,
      );
    }),
  );

  it(
    "name only the jobs that a token may read, and try only those that it may plan",
    guardedStory({ servers: 1, clients: 0 }, async (keyholder, cluster) => {
      await join(cluster, "r1");
      for (const Namespace of ["dev", "prod"])
        await cluster.register(
          sized(`of-${Namespace}`, 2, 100, { job: { Namespace, Spreads: [{ Attribute: RACK }] } }),
        );
      await cluster.advance("15s");
      await join(cluster, "r2");
      const { token } = await keyholder.issue([DEV, NODES, OPERATOR].join("\n"));
      const [{ Jobs, HiddenJobs }] = (
        await cluster.ask("simulations.whatIf", { token, body: { LoseNodes: ["client0"] } })
      ).Scenarios;
      const { Moved, Moves } = await cluster.ask("rebalance.plan", { token });
      expect([Jobs.map(({ JobID }) => JobID), HiddenJobs, Moved, Moves.length]).to.eql([["of-dev"], 1, 2, 1]);
      const Job = sized("new", 1, 100, { job: { Namespace: "dev" } });
      expect(await refusal(cluster.ask("simulations.whatIf", { token, body: { Job } }))).to.include(
        "plan-job",
      );
      expect(await refusal(cluster.ask("rebalance.start", { token }))).to.include(
        'operator { policy = "write" }',
      );
    }),
  );
});
