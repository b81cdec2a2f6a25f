import { rejection } from "@drover/base/testing";
import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { story } from "../story.js";
import { secretJob } from "../upgrades/fixtures.js";
import { eventsOf, folderOf, put, runsOf, valuesOf } from "./fixtures.js";

const SMALL = { servers: 1, clients: 1 };

async function running(cluster) {
  await put(cluster, "nomad/jobs/web", { value: "first", unasked: "other" });
  await cluster.register(secretJob("web"));
  await cluster.until("the task", () => cluster.tasks.length === 1);
}

async function restartUnderNewAgent(cluster) {
  await put(cluster, "nomad/jobs/web", "second");
  cluster.clients[0].crash();
  cluster.clients[0].start();
  await cluster.advance("1s");
  cluster.tasks[0].exit(1);
  await cluster.advance("30s");
}

describe("a secret block", () => {
  it(
    "holds its task back until the secret exists, and says so",
    story(SMALL, async (cluster) => {
      await cluster.register(secretJob("web"));
      await cluster.advance("5s");
      expect(eventsOf(cluster, "web").at(-1)).to.equal(
        'Secrets: Waiting for the secret "own" at nomad/jobs/web: it does not exist',
      );
      await put(cluster, "nomad/jobs/web", "late");
      await cluster.advance("1s");
      expect(valuesOf(cluster.tasks)).to.eql(["late"]);
    }),
  );

  it(
    "gives only what is referred to, and the same to every run, under any agent",
    story(SMALL, async (cluster) => {
      await running(cluster);
      expect(Object.values(cluster.tasks[0].spec.env)).to.not.include("other");
      await restartUnderNewAgent(cluster);
      expect(valuesOf(runsOf(cluster, "web"))).to.eql(["first", "first"]);
    }),
  );

  it(
    "fails its task if that refers to an item which it lacks",
    story(SMALL, async (cluster) => {
      await put(cluster, "nomad/jobs/web", { valeu: "hush" });
      await cluster.register(secretJob("web"));
      await cluster.advance("5s");
      expect(eventsOf(cluster, "web").join()).to.include(
        "no secret block of this task gives ${secret.own.value}",
      );
      expect(cluster.tasks).to.eql([]);
    }),
  );

  it(
    "is read anew if the task has changed what was kept",
    story(SMALL, async (cluster) => {
      await running(cluster);
      const forged = Buffer.from(JSON.stringify(["", { "secret.own.value": "forged" }]));
      const folder = folderOf(cluster, cluster.tasks[0].spec.allocationId);
      await folder.putFile(["main", "secrets", ".secret-blocks"], forged, { mode: 0o600 });
      await restartUnderNewAgent(cluster);
      expect(valuesOf(runsOf(cluster, "web"))).to.eql(["first", "second"]);
    }),
  );

  it(
    "is refused for a provider that is not built in, and for Vault with no vault block",
    story(SMALL, async (cluster) => {
      const refusal = async (secret) => {
        const Secrets = [{ Name: "a", Path: "p", ...secret }];
        return (await rejection(cluster.register(writtenJob("web", { task: { Secrets } })))).message;
      };
      expect(await refusal({ Provider: "aws" })).to.include('The provider "aws" is not supported');
      expect(await refusal({ Provider: "vault" })).to.include("needs a vault block");
      expect(await refusal({ Provider: "nomad", Config: { engine: "kv" } })).to.include(
        "holds only namespace",
      );
    }),
  );
});
