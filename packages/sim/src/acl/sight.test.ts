import { rejection } from "@drover/base/testing";
import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { ALONE, guardedStory } from "./keyholder.js";

const READS_DEV = 'namespace "dev" { policy = "read" }';
const ONE = { servers: 1, clients: 1 };

async function runIn(cluster, Namespace, ...ids) {
  for (const id of ids) await cluster.register(writtenJob(id, { job: { Namespace } }));
  await cluster.advance("1s");
}

const refusalOf = async (answer) => {
  const { code, hint } = await rejection(answer);
  expect(code).to.equal("forbidden");
  return hint;
};

describe("a token", () => {
  it(
    "sees only its own namespaces in every list, which is cut to them before it is paged or counted",
    guardedStory(ONE, async (keyholder, cluster) => {
      await runIn(cluster, "prod", "a", "b");
      await runIn(cluster, "dev", "c", "d");
      await runIn(cluster, "prod", "e");
      const { token } = await keyholder.issue(
        `${READS_DEV}\nnode { policy = "read" }\nnode_pool "default" { policy = "read" }`,
      );
      const [id] = cluster.clients.map(({ nodeId }) => nodeId);
      const params = { namespace: "*", name: "default", id };
      for (const list of [
        "jobs.list",
        "evaluations.list",
        "allocations.list",
        "deployments.list",
        "nodes.allocations",
        "nodePools.jobs",
      ]) {
        const rows = await cluster.ask(list, { token, params });
        expect([...new Set(rows.map(({ Namespace }) => Namespace))], list).to.eql(["dev"]);
      }
      const page = await cluster.clock.run(
        cluster.answer("jobs.list", { token, params: { ...params, per_page: "2" } }),
      );
      expect([JSON.parse(page.Json).map(({ ID }) => ID), page.NextToken]).to.eql([["c", "d"], ""]);
      const count = (asking) => cluster.ask("evaluations.count", asking);
      expect(await count({ token, params })).to.eql(await count({ params: { namespace: "dev" } }));
      const names = async (list) => (await cluster.ask(list, { token })).map(({ Name }) => Name);
      expect([await names("namespaces.list"), await names("nodePools.list")]).to.eql([["dev"], ["default"]]);
    }),
  );

  it(
    "finds by search only what it could read",
    guardedStory(ONE, async (keyholder, cluster) => {
      await runIn(cluster, "prod", "a");
      await runIn(cluster, "dev", "b");
      const { token } = await keyholder.issue(READS_DEV);
      const search = (Context, namespace = "*") =>
        cluster.ask("search.prefix", { token, params: { namespace }, body: { Context } });
      const { Matches } = await search("all");
      expect(Matches).to.deep.include({ jobs: ["b"], namespaces: ["dev"] });
      expect([Matches.allocs.length, Matches.nodes]).to.eql([1, undefined]);
      await refusalOf(search("nodes"));
      await refusalOf(search("jobs", "prod"));
      expect((await search("all", "prod")).Matches).to.eql({});

      const lister = await keyholder.issue('namespace "dev" { capabilities = ["list-jobs"] }');
      const body = { Context: "jobs" };
      await refusalOf(
        cluster.ask("search.prefix", { token: lister.token, params: { namespace: "dev" }, body }),
      );
    }),
  );

  it(
    "cannot submit to another namespace, however the request names it",
    guardedStory(ONE, async (keyholder, cluster) => {
      const { token } = await keyholder.issue('namespace "default" { policy = "write" }');
      const Job = writtenJob("web");
      for (const asking of [
        { params: { namespace: "prod" }, body: { Job, Namespace: "default" } },
        { body: { Job: { ...Job, Namespace: "default" }, Namespace: "prod" } },
        { body: { Job, namespace: "prod" } },
        { body: { Job: { ...Job, Namespace: "prod" } } },
        { body: { Job: { ...Job, namespace: "prod" } } },
        { params: { namespace: "*" }, body: { Job } },
      ])
        expect(await refusalOf(cluster.ask("jobs.register", { token, ...asking }))).to.include(
          "register-job in the namespace",
        );
      expect(cluster.tables.jobs.size).to.equal(0);
    }),
  );

  it(
    "mounts only the host volumes that it may, also by going back to an earlier version",
    guardedStory(ONE, async (keyholder, cluster) => {
      const mounting = (ReadOnly) =>
        writtenJob("web", { group: { Volumes: { v: { Type: "host", Source: "certs", ReadOnly } } } });
      const { token } = await keyholder.issue(
        'namespace "default" { policy = "write" }\nhost_volume "cert*" { policy = "read" }',
      );
      const register = (Job) => cluster.ask("jobs.register", { token, body: { Job } });
      expect(await refusalOf(register(mounting(false)))).to.include(
        'mount-readwrite on the host volume "certs"',
      );
      await cluster.register(mounting(false));
      await register(mounting(true));
      await refusalOf(cluster.ask("jobs.revert", { token, params: { id: "web" }, body: { JobVersion: 0 } }));
    }),
  );

  it(
    "does not read a variable by a write that conflicts or takes its lock",
    guardedStory(ONE, async (keyholder, cluster) => {
      await cluster.ask("variables.put", {
        params: { path: "db" },
        body: { Items: { password: "hunter2" } },
      });
      const { token } = await keyholder.issue(
        'namespace "default" { variables { path "*" { capabilities = ["write", "destroy"] } } }',
      );
      for (const [name, params, body, Status] of [
        ["variables.put", { cas: "0" }, { Items: { a: "b" } }, 409],
        ["variables.delete", { cas: "1" }, undefined, 409],
        ["variables.put", { "lock-acquire": "" }, {}, 200],
      ]) {
        const answer = await cluster.clock.run(
          cluster.answer(name, { token, params: { path: "db", ...params }, body }),
        );
        expect([answer.Status, JSON.parse(answer.Json).Items]).to.eql([Status, {}]);
      }
    }),
  );

  it(
    "gets past reject_job_registration only if it is for management, and is named in a drain",
    guardedStory(ONE, async (keyholder, cluster) => {
      const { token, accessor } = await keyholder.issue(
        'namespace "*" { policy = "write" }\nnode { policy = "write" }',
      );
      await cluster.ask("scheduler.configure", { body: { RejectJobRegistration: true } });
      await refusalOf(cluster.ask("jobs.register", { token, body: { Job: writtenJob("web") } }));
      await cluster.register(writtenJob("web"));
      await cluster.advance("1s");
      const params = { id: cluster.clients[0].nodeId };
      await cluster.ask("nodes.drain", { token, params, body: { DrainSpec: { Deadline: -1 } } });
      await cluster.advance("10s");
      expect((await cluster.ask("nodes.read", { params })).LastDrain).to.include({
        Status: "complete",
        AccessorID: accessor,
      });
    }),
  );
});

describe("a request with no token", () => {
  it(
    "has the anonymous policy, which a request with a token has not",
    guardedStory(ONE, async (keyholder, cluster) => {
      const list = (token) => cluster.ask("jobs.list", { token, params: { namespace: "dev" } });
      expect(await refusalOf(list(""))).to.include("has no token");
      await keyholder.setPolicy("anonymous", READS_DEV);
      expect(await list("")).to.eql([]);
      await refusalOf(list((await keyholder.issue('node { policy = "read" }')).token));
      await refusalOf(list("no-such-token"));
    }),
  );

  it(
    "cannot have a large body parsed, by an open operation or by the audit log",
    guardedStory(ALONE, async (keyholder, cluster) => {
      const body = { Name: "named", Padding: "x".repeat(128 << 10) };
      const codes = [];
      for (const name of ["search.prefix", "acl.login", "acl.bootstrap", "namespaces.apply"])
        codes.push((await rejection(cluster.ask(name, { token: "", body }))).code);
      expect(codes).to.eql(["too-large", "too-large", "too-large", "forbidden"]);
      expect(keyholder.audit.slice(-3).map(({ about }) => about)).to.eql([{}, {}, {}]);
    }),
  );
});

describe("the audit log", () => {
  it(
    "has each write once and each refusal, with who, what and the outcome, and no read that was let in",
    guardedStory({ servers: 3, clients: 0 }, async (keyholder, cluster) => {
      const { token, accessor, policy } = await keyholder.issue('namespace "dev" { policy = "write" }');
      const at = cluster.servers.find(({ leads }) => !leads);
      const before = keyholder.audit.length;
      const ask = (name, asking) => cluster.ask(name, { at, token, ...asking }).catch(() => {});
      await ask("jobs.register", { params: { namespace: "dev" }, body: { Job: writtenJob("web") } });
      await ask("jobs.list", { params: { namespace: "dev" } });
      await ask("jobs.revert", { params: { namespace: "dev", id: "web" }, body: { JobVersion: 9 } });
      await ask("jobs.stop", { params: { namespace: "prod", id: "db" } });
      await ask("nodes.list", { token: "no-such-token" });

      const [registered, ...rest] = keyholder.audit.slice(before);
      const who = { Kind: "token", ID: accessor, Name: policy };
      expect(registered).to.deep.include({
        who,
        source: "operator",
        operation: "jobs.register",
        outcome: "done",
      });
      expect(registered.about).to.include({ namespace: "dev", ID: "web" });
      expect(rest.map((one) => [one.who, one.operation, one.about.id, one.outcome])).to.eql([
        [who, "jobs.revert", "web", "failed"],
        [who, "jobs.stop", "db", "refused"],
        [null, "nodes.list", undefined, "refused"],
      ]);
      expect(JSON.stringify(keyholder.audit)).to.not.include(token).and.not.include(cluster.token);
    }),
  );

  it(
    "does not copy a secret that was given in place of an accessor",
    guardedStory(ALONE, async (keyholder, cluster) => {
      const { token } = await keyholder.issue(READS_DEV);
      await rejection(cluster.ask("aclTokens.delete", { params: { id: token } }));
      expect(keyholder.audit.at(-1)).to.deep.include({ outcome: "failed", about: { id: "<redacted>" } });
    }),
  );
});
