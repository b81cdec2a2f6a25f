import { nodeToken } from "@drover/acl";
import { hours, minutes, unpack } from "@drover/base";
import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { outcome } from "../acl/requests.js";
import { copyRootKeys, restoreBackup, saveBackup, wipeServers } from "../backups.js";
import { story } from "../story.js";
import {
  envTemplate,
  eventsOf,
  filesOf,
  launch,
  put,
  runsOf,
  template,
  valueAt,
  valuesOf,
} from "./fixtures.js";

const SMALL = { servers: 1, clients: 1 };
const ACL = { acl: { shortestTtl: minutes(1), longestTtl: hours(24) } };
const QUIET = { ChangeMode: "noop" };
const PATH = "nomad/jobs/web";

const guardedStory = (play, shape = SMALL) =>
  story({ ...shape, settings: ACL }, async (cluster) => {
    cluster.token = (await cluster.ask("acl.bootstrap", { body: {} })).SecretID;
    await play(cluster);
  });

function allow(cluster, JobID, path) {
  const Rules = `namespace "default" { variables { path "${path}" { capabilities = ["read"] } } }`;
  const body = { Name: JobID, Rules, JobACL: { Namespace: "default", JobID } };
  return cluster.ask("aclPolicies.apply", { params: { name: JobID }, body });
}

/** The reads by nodes that a server has yet to answer. */
function openReads({ gateway }) {
  const open = new Set();
  const answer = gateway.answer.bind(gateway);
  gateway.answer = (request, signal) => {
    if (request.credentials.Token.startsWith("node:")) open.add(request);
    return answer(request, signal).finally(() => open.delete(request));
  };
  return open;
}

async function stop(cluster, id) {
  await cluster.ask("jobs.stop", { params: { id } });
  await cluster.advance("1s");
}

function backend(Count, Provider = "nomad") {
  const Checks = [{ Type: "http", Path: "/", Interval: "1s", Timeout: "1s" }];
  const Services = [{ Name: "db", Provider, PortLabel: "http", Tags: ["n${NOMAD_ALLOC_INDEX}"], Checks }];
  return writtenJob("db", { group: { Count, Networks: [{ DynamicPorts: [{ Label: "http" }] }], Services } });
}
const secondIsSick = (_, { spec }) => ({ statusCode: spec.env.NOMAD_ALLOC_INDEX === "1" ? 500 : 200 });
const tagsIn = (call) => `{{ range ${call} }}{{ index .Tags 0 }} {{ end }}`;
const words = ([text]) => text.split(" ").filter(Boolean).sort();

describe("a template's data", () => {
  it(
    "has the services of its job's namespace with no token, and follows them",
    guardedStory(async (cluster) => {
      await cluster.ask("namespaces.apply", { params: { name: "other" }, body: { Name: "other" } });
      await cluster.register({ ...backend(3), Namespace: "other" });
      await launch(cluster, "web", [
        template(tagsIn('nomadService "db"')),
        template(tagsIn('nomadService "n1.db"'), { DestPath: "local/tagged", ...QUIET }),
        template(tagsIn('nomadService 1 "key" "db"'), { DestPath: "local/chosen", ...QUIET }),
        template("{{ range nomadServices }}{{ .Name }} {{ .Tags }}{{ end }}", {
          DestPath: "local/all",
          ...QUIET,
        }),
      ]);
      expect(filesOf(cluster, "web")).to.eql([""]);
      await cluster.register(backend(2));
      await cluster.advance("5s");
      const at = (name) => filesOf(cluster, "web", `local/${name}`);
      expect([words(at("conf")), words(at("tagged")), words(at("chosen")).length, at("all")]).to.eql([
        ["n0", "n1"],
        ["n1"],
        1,
        ["db [n0 n1]"],
      ]);
      expect(runsOf(cluster, "web")).to.have.length(2);
    }),
  );

  it(
    "comes from the catalogue in Consul's place, healthy instances only",
    story(
      { ...SMALL, settings: { servesConsul: true }, machine: { responder: secondIsSick } },
      async (cluster) => {
        await cluster.register(backend(2, "consul"));
        const calls = [
          'service "db"',
          'service "db|any"',
          'service "db@dc1"',
          'service "db@dc2"',
          "services",
        ];
        await launch(
          cluster,
          "web",
          calls.map((call, i) => template(tagsIn(call), { DestPath: `local/${i}`, ...QUIET })),
        );
        await cluster.advance("5s");
        expect(calls.map((_, i) => words(filesOf(cluster, "web", `local/${i}`)).join())).to.eql([
          "n0",
          "n0,n1",
          "n0",
          "",
          "n0",
        ]);
      },
    ),
  );

  it(
    "earns a warning at submission if nothing here can give it",
    story({ servers: 1, clients: 0 }, async (cluster) => {
      const Templates = [template('{{ key "a" }}{{ secret "b" }}{{ services }}{{ nomadServices }}')];
      const Job = writtenJob("web", { task: { Templates } });
      for (const { Warnings } of [
        await cluster.ask("jobs.validate", { body: { Job } }),
        await cluster.register(Job),
      ])
        expect(Warnings.match(/"\w+"(?= will fail the task| reads from Consul)/g)).to.eql([
          '"secret"',
          '"key"',
          '"services"',
        ]);
    }),
  );

  it(
    "is never asked for by a template that does not parse, which servers refuse",
    story({ servers: 1, clients: 0 }, async (cluster) => {
      const body = { Job: writtenJob("web", { task: { Templates: [template("\n{{ if }}")] } }) };
      const problem = 'task "main" > template #1: In data, at line 2';
      expect((await cluster.ask("jobs.validate", { body })).Error).to.include(problem);
      for (const name of ["jobs.plan", "jobs.register"])
        expect(await outcome(cluster, name, { params: { id: "web" }, body })).to.include(problem);
    }),
  );

  it(
    "is withheld until the task may read it, and the task says why",
    guardedStory(async (cluster) => {
      await put(cluster, "shared", "a");
      await launch(cluster, "web", [template(valueAt("shared"))]);
      expect(eventsOf(cluster, "web").at(-1)).to.match(
        /^Template: Missing: .* Permission denied for nomad.var.block\(shared.* needs the variable capability read/,
      );
      await allow(cluster, "web", "shared");
      await cluster.advance("16s");
      expect(filesOf(cluster, "web")).to.eql(["a"]);
    }),
  );

  it(
    "is watched once for all the tasks of a node, and reaches only those that may read it",
    guardedStory(async (cluster) => {
      const open = openReads(cluster.leader);
      await put(cluster, "shared", "a");
      for (const id of ["first", "second", "revoked"]) await allow(cluster, id, "shared");
      for (const id of ["first", "second", "revoked", "stranger"])
        await launch(cluster, id, [template(valueAt("shared"), QUIET)], { group: { Count: 2 } });
      const seen = () =>
        ["first", "second", "revoked", "stranger"].map((id) => filesOf(cluster, id).join(""));
      expect([seen(), open.size]).to.eql([["aa", "aa", "aa", ""], 1]);

      await cluster.ask("aclPolicies.delete", { params: { name: "revoked" } });
      await put(cluster, "shared", "b");
      await cluster.advance("2s");
      expect([seen(), open.size]).to.eql([["bb", "bb", "aa", ""], 1]);

      // It is this job that has kept the lookout.
      await stop(cluster, "first");
      await put(cluster, "shared", "c");
      await cluster.advance("2s");
      expect([seen(), open.size]).to.eql([["", "cc", "aa", ""], 1]);
      for (const id of ["second", "revoked", "stranger"]) await stop(cluster, id);
      expect(open.size).to.equal(0);
    }),
  );

  it(
    "is not named in an event if its name is a variable's value",
    guardedStory(async (cluster) => {
      await put(cluster, "nomad/jobs/web", { path: "/hunter2/x\n", other: "shared" });
      const indirect = '{{ with nomadVar "nomad/jobs/web" }}{{ nomadVar .path.Value }}{{ end }}';
      await launch(cluster, "web", [template(indirect + valueAt("shared"))]);
      expect(eventsOf(cluster, "web").at(-1)).to.include(
        "Missing: nomad.var.block([redacted]@default.global), nomad.var.block(shared@default.global). Permission",
      );
      expect(eventsOf(cluster, "web").join()).not.to.include("hunter2");
    }),
  );

  it(
    "is missing in a template's first pass, even if another task on the node has it",
    story(SMALL, async (cluster) => {
      await put(cluster, "shared", "a");
      await launch(cluster, "guarded", [template(valueAt("shared"))]);
      await launch(cluster, "bare", [template('{{ (nomadVar "shared").value }}')]);
      expect([filesOf(cluster, "guarded"), cluster.statuses("bare")]).to.eql([["a"], ["failed"]]);
    }),
  );

  it(
    "lists for each task the variables that it may see",
    guardedStory(async (cluster) => {
      const list = template("{{ range nomadVarList }}{{ .Path }} {{ end }}", QUIET);
      for (const id of ["a", "b"]) await launch(cluster, id, [list]);
      for (const id of ["a", "b"]) await put(cluster, `nomad/jobs/${id}`, "x");
      await cluster.advance("2s");
      expect([filesOf(cluster, "a"), filesOf(cluster, "b")]).to.eql([["nomad/jobs/a "], ["nomad/jobs/b "]]);
    }),
  );

  it(
    "is no longer watched once the template has stopped asking for it",
    story(SMALL, async (cluster) => {
      const open = openReads(cluster.leader);
      await put(cluster, PATH, "a");
      await launch(cluster, "web", [
        template(`{{ with nomadVar "${PATH}" }}{{ nomadVarExists .value.Value }}{{ end }}`, QUIET),
      ]);
      for (const value of "bcd") await put(cluster, PATH, value).then(() => cluster.advance("1s"));
      expect(Array.from(open, ({ params }) => params.path)).to.have.members([PATH, "d"]);
    }),
  );

  it(
    "never goes back in time, whichever servers are cut off",
    story({ clients: 1 }, async (cluster) => {
      await put(cluster, PATH, "0");
      await launch(cluster, "web", [envTemplate("web")]);
      for (const [i, { name }] of cluster.servers.entries()) {
        const others = cluster.servers.filter((server) => server.name !== name);
        cluster.network.partition(
          [name],
          others.map((server) => server.name),
        );
        await cluster.until("the others to have a leader", () => others.some(({ leads }) => leads));
        const body = { Items: { value: String(i + 1) } };
        await cluster.ask("variables.put", { params: { path: PATH }, body, at: others[0] });
        await cluster.advance("20s");
        expect(valuesOf(cluster.tasks)).to.eql([String(i + 1)]);
        cluster.network.heal();
        await cluster.until("the servers to agree", () => cluster.settled);
      }
      expect(valuesOf(runsOf(cluster, "web")).join("")).to.equal("0123");
    }),
  );

  it(
    "is not taken from servers that have lost theirs, and follows a restored snapshot",
    story({ clients: 1 }, async (cluster) => {
      await cluster.register(backend(1));
      await put(cluster, PATH, "a");
      await cluster.advance("2s");
      await launch(cluster, "web", [
        envTemplate("web"),
        template(tagsIn('nomadService "db"'), { DestPath: "local/db" }),
      ]);
      const backup = await cluster.clock.run(saveBackup(cluster.leader));
      await put(cluster, PATH, "b");
      await cluster.advance("3s");

      await wipeServers(cluster);
      await cluster.advance("2m");
      expect([valuesOf(runsOf(cluster, "web")), filesOf(cluster, "web", "local/db")]).to.eql([
        ["a", "b"],
        ["n0 "],
      ]);
      copyRootKeys(backup, cluster.servers);
      await cluster.clock.run(restoreBackup(cluster.leader, backup.chunks));
      await cluster.advance("10s");
      await put(cluster, PATH, "c");
      await cluster.advance("3s");
      expect(valuesOf(runsOf(cluster, "web"))).to.eql(["a", "b", "a", "c"]);
    }),
  );

  it(
    "does not keep a lost allocation's poststop task waiting for ever",
    story(SMALL, async (cluster) => {
      await put(cluster, PATH, "a");
      const main = { Name: "main", Driver: "raw_exec", Config: { command: "x" } };
      const clean = {
        ...main,
        Name: "clean",
        Lifecycle: { Hook: "poststop" },
        Templates: [envTemplate("web")],
      };
      await launch(cluster, "web", [], { group: { Tasks: [main, clean] } });
      cluster.network.isolate("client0");
      await cluster.advance("1m");
      cluster.network.heal();
      await cluster.advance("30s");
      const [lost] = cluster.allocations("web");
      expect([lost.ClientStatus, lost.TaskStates.clean.State]).to.eql(["lost", "dead"]);
    }),
  );
});

describe("a node that acts for a task", () => {
  it(
    "has that task's rights, while the allocation is its own and has not ended",
    guardedStory(
      async (cluster) => {
        await put(cluster, PATH, "a");
        await put(cluster, "nomad/jobs/other", "a");
        await launch(cluster, "web", []);
        const [{ ID: allocationId, NodeID }] = cluster.allocations("web");
        const identities = await Promise.all(
          cluster.clients.map(async ({ store }) => unpack((await store.get("identity")).subarray(4))),
        );
        const [home, away] = identities.sort((a) => (a.nodeId === NodeID ? -1 : 1));
        const reads = async ({ nodeId, secret }, task = "main", path = PATH) => {
          const token = nodeToken(nodeId, secret, { allocationId, task });
          return (await outcome(cluster, "variables.read", { params: { path }, token })).split(":")[0];
        };
        expect(await reads(home)).to.equal("done");
        for (const asking of [
          [home, "main", "nomad/jobs/other"],
          [home, "none"],
          [away],
          [{ ...home, secret: away.secret }],
        ])
          expect(await reads(...asking)).to.equal("forbidden");
        await stop(cluster, "web");
        expect(await reads(home)).to.equal("forbidden");
      },
      { servers: 1, clients: 2 },
    ),
  );
});
