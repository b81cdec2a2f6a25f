import { writtenJob } from "@drover/model/testing";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { guardedStory } from "../acl/keyholder.js";
import { story } from "../story.js";

const SMALL = { servers: 1, clients: 1 };
const service = (Name, ...Tags) => ({ Name, Provider: "nomad", PortLabel: "http", Tags });

async function run(cluster, id, Count, Services, { job, task } = {}) {
  const Networks = [{ DynamicPorts: [{ Label: "http" }] }];
  await cluster.register(
    writtenJob(id, { job, task, group: { Count, Networks, Services, Update: { MaxParallel: 0 } } }),
  );
  const listed = () => [...cluster.tables.services.scan()].filter(({ JobID }) => JobID === id);
  await cluster.until("its services", () => listed().length === Count * Services.length);
}

const read = (cluster, params, more) =>
  cluster.ask("services.read", { params: { name: "web", ...params }, ...more });
const idsOf = (rows) => rows.map(({ ID }) => ID);

describe("the catalogue's API", () => {
  let statusCode;
  beforeEach(() => void (statusCode = 200));

  it(
    "lists names with their tags merged, and instances by name, job, allocation, filter and page",
    story(SMALL, async (cluster) => {
      await run(cluster, "shop", 3, [service("web", "public", "i${NOMAD_ALLOC_INDEX}"), service("Web")]);
      expect(await cluster.ask("services.list")).to.eql([
        {
          Namespace: "default",
          Services: [
            { ServiceName: "Web", Tags: [] },
            { ServiceName: "web", Tags: ["i0", "i1", "i2", "public"] },
          ],
        },
      ]);
      const all = await read(cluster);
      expect([
        all.length,
        (await read(cluster, { ignore_case: "" })).length,
        await read(cluster, { name: "WEB" }),
      ]).to.eql([3, 6, []]);
      expect(await read(cluster, { filter: '"i1" in Tags' })).to.eql(
        all.filter(({ Tags }) => Tags.includes("i1")),
      );

      const { NextToken } = await cluster.clock.run(
        cluster.answer("services.read", { params: { name: "web", per_page: "2" } }),
      );
      expect(NextToken).to.equal(`default.${all[2].ID}`);
      expect(await read(cluster, { next_token: NextToken })).to.eql(all.slice(2));

      expect(await cluster.ask("services.ofJob", { params: { id: "shop" } })).to.have.length(6);
      expect(await cluster.ask("services.ofAllocation", { params: { id: all[0].AllocID } })).to.have.length(
        2,
      );
      expect(await rejection(cluster.ask("services.ofJob", { params: { id: "none" } }))).to.include({
        message: "job not found",
      });
    }),
  );

  it(
    "chooses the same instances for a key, and changes one of them at most when one is added",
    story(SMALL, async (cluster) => {
      await run(cluster, "shop", 6, [service("web")]);
      const keys = Array.from({ length: 20 }, (_, i) => `key${i}`);
      const choices = async () => {
        const all = [];
        for (const key of keys) all.push(idsOf(await read(cluster, { choose: `2|${key}` })));
        return all;
      };
      const before = await choices();
      expect([await choices(), new Set(before.flat()).size]).to.eql([before, 6]);

      await run(cluster, "shop", 7, [service("web")]);
      const changes = (await choices()).map((ids, i) => ids.filter((id) => !before[i].includes(id)).length);
      expect(new Set(changes)).to.eql(new Set([0, 1]));
      for (const choose of ["2", "-1|a", "2|"])
        expect((await rejection(read(cluster, { choose }))).message).to.include("must be a number and a key");
    }),
  );

  it(
    "wakes a blocking read for its own service alone",
    story(SMALL, async (cluster) => {
      await run(cluster, "shop", 1, [service("web")]);
      const [{ ID: id }] = await read(cluster);
      let answer;
      const params = { name: "web", index: String(cluster.leader.state.index) };
      void cluster.send("services.read", { params }).then((rows) => (answer = rows));
      await run(cluster, "other", 1, [service("other")]);
      expect(answer).to.equal(undefined);

      await cluster.ask("services.delete", { params: { name: "web", id } });
      await cluster.advance("1s");
      expect(answer).to.eql([]);
      expect(await rejection(cluster.ask("services.delete", { params: { name: "web", id } }))).to.include({
        code: "not-found",
      });
    }),
  );

  it(
    "wakes a blocking list of names for a new instance or new tags, and not for health",
    story({ ...SMALL, machine: { responder: () => ({ statusCode }) } }, async (cluster) => {
      const Checks = [{ Type: "http", Path: "/", Interval: "1s", Timeout: "1s" }];
      const web = (Count, tag) => run(cluster, "shop", Count, [{ ...service("web", tag), Checks }]);
      async function tagsAtWaking(change) {
        let answer;
        const params = { index: String(cluster.leader.state.index) };
        void cluster.send("services.list", { params }).then((all) => (answer = all));
        await change();
        await cluster.advance("5s");
        return answer?.flatMap(({ Services }) => Services.flatMap(({ Tags }) => Tags));
      }
      await web(1, "old");
      await cluster.advance("5s");
      expect(await tagsAtWaking(() => (statusCode = 500))).to.equal(undefined);
      expect(await read(cluster)).to.have.nested.property("[0].Health", "critical");
      expect(await tagsAtWaking(() => web(1, "new"))).to.eql(["new"]);
      expect(await tagsAtWaking(() => web(2, "new"))).to.eql(["new"]);
      expect(await tagsAtWaking(() => web(1, "new"))).to.eql(["new"]);
      expect(await tagsAtWaking(() => web(0, "new"))).to.eql([]);
    }),
  );

  it(
    "shows a token the namespaces that it may read, and a task every one",
    guardedStory(SMALL, async (keyholder, cluster) => {
      await run(cluster, "a", 1, [service("web")], {
        job: { Namespace: "dev" },
        task: { Identity: { Env: true } },
      });
      await run(cluster, "b", 1, [service("web")], { job: { Namespace: "prod" } });
      await cluster.until("both tasks", () => cluster.tasks.length === 2);
      const { token } = await keyholder.issue('namespace "dev" { policy = "read" }');
      const ofTask = cluster.tasks.map(({ spec }) => spec.env.NOMAD_TOKEN).find(Boolean);
      const seenBy = async (one) => {
        const asking = { params: { namespace: "*", name: "web" }, token: one };
        const rows = [
          ...(await cluster.ask("services.list", asking)),
          ...(await cluster.ask("services.read", asking)),
        ];
        return rows.map(({ Namespace }) => Namespace).join();
      };
      expect([await seenBy(token), await seenBy(ofTask)]).to.eql(["dev,dev", "dev,prod,dev,prod"]);
      expect(await rejection(read(cluster, { namespace: "prod" }, { token }))).to.include({
        code: "forbidden",
      });
      const ofJob = cluster.ask("services.ofJob", { params: { namespace: "dev", id: "a" }, token: ofTask });
      expect(await rejection(ofJob)).to.include({ code: "forbidden" });
    }),
  );
});
