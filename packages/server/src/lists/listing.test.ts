import { ANYONE } from "@drover/acl";
import { createHash } from "node:crypto";
import { batchOn, LoneState, planFor } from "@drover/fsm/testing";
import { complete, NamespaceSpec } from "@drover/model";
import { sampleFingerprint, sampleJob } from "@drover/model/testing";
import { expect } from "chai";
import * as fc from "fast-check";
import { catalogs } from "./catalogs.js";
import { page } from "./listing.js";

const idFor = (text) => createHash("md5").update(text).digest("hex");

/** Jobs of the same names in three namespaces, placed in turns so that their allocations interleave. */
function populated(each) {
  const state = new LoneState();
  for (const id of ["n0", "n1"]) state.addNode(sampleFingerprint(id));
  for (const Name of ["a", "a-b"]) state.run("namespace.put", complete(NamespaceSpec, { Name }));
  for (const [turn, ID] of ["web", "web/é.1%", "api", "web"].entries()) {
    for (const Namespace of ["default", "a-b", "a"]) {
      const { EvalID } = state.register(sampleJob(ID, { job: { Namespace } }));
      const ids = Array.from({ length: Namespace === "a" ? 2 : each }, (_, i) =>
        idFor(`${turn}${Namespace}${i}`),
      );
      state.run("plan.apply", planFor(state.tables, EvalID, { Placements: [batchOn(`n${turn % 2}`, ids)] }));
    }
  }
  return state;
}

function everyPage(tables, catalog, query) {
  const pages = [];
  let next_token = "";
  do {
    const { items, nextToken } = page(tables, ANYONE.rights, catalog, { ...query, next_token }, (row) => row);
    pages.push(items);
    next_token = nextToken;
  } while (next_token !== "");
  return pages;
}

const byText = (a, b) => (a < b ? -1 : a > b ? 1 : 0);

describe("a list", () => {
  const { tables } = populated(6);
  const filters = {
    "": () => true,
    "JobID == web": (row) => row.JobID === "web",
    'JobID == "web/é.1%" or JobID == api': (row) => row.JobID !== "web",
    "NodeID == n1 and JobID == web": (row) => row.NodeID === "n1" && row.JobID === "web",
    'DeploymentID == ""': () => true,
  };
  const queries = fc.record({
    namespace: fc.constantFrom("*", "default", "a", "a-b", "none"),
    per_page: fc.nat(7),
    reverse: fc.boolean(),
  });

  function expectPages(catalog, query, expected) {
    const pages = everyPage(tables, catalog, query);
    const wanted = expected.filter(({ Namespace }) => ["*", Namespace].includes(query.namespace));
    expect(pages.flat()).to.eql(query.reverse ? wanted.reverse() : wanted);
    expect(pages.length).to.equal(Math.ceil(wanted.length / (query.per_page || Infinity)) || 1);
  }

  it("is oldest first, or by ID under a prefix, and is filtered before it is paged", () => {
    const kinds = fc.constantFrom("allocations", "evaluations");
    const asked = fc.record({
      prefix: fc.constantFrom("", "", "a", "3"),
      filter: fc.constantFrom(...Object.keys(filters)),
    });
    const property = fc.property(kinds, queries, asked, (kind, query, { prefix, filter }) => {
      const rows = [...tables[kind].scan(prefix)].filter(filters[filter]);
      if (prefix === "") rows.sort((a, b) => a.CreateIndex - b.CreateIndex);
      expectPages(catalogs[kind], { ...query, prefix, filter }, rows);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it("of jobs is by namespace and then ID, with tokens that a header can carry", () => {
    const heads = [...tables.jobs.scan()].sort(
      (a, b) => byText(a.Namespace, b.Namespace) || byText(a.JobID, b.JobID),
    );
    const property = fc.property(queries, fc.constantFrom("", "web", "web/", "x"), (query, prefix) => {
      const rows = heads.filter(({ JobID }) => JobID.startsWith(prefix));
      expectPages(catalogs.jobs, { ...query, prefix }, rows);
    });
    fc.assert(property, { seed: 1 });
    expect(
      page(tables, ANYONE.rights, catalogs.jobs, { namespace: "a", per_page: 2 }, String).nextToken,
    ).to.equal("a.web/%C3%A9.1%25");
  });

  it("names the next item in its token, goes on from one that is gone, and refuses a foreign one", () => {
    const list = (query) => page(tables, ANYONE.rights, catalogs.evaluations, query, (row) => row);
    const [, second, third] = list({}).items;
    expect(list({ per_page: 1 }).nextToken).to.equal(`${second.CreateIndex}.${second.ID}`);
    expect(list({ next_token: `${second.CreateIndex}.zzz` }).items[0]).to.equal(third);
    expect(() => list({ next_token: "default.web" })).to.throw("not a page token of this list");
  });

  it("lets a filter see the whole record, and what only the list shows", () => {
    const count = (kind, filter) =>
      page(tables, ANYONE.rights, catalogs[kind], { namespace: "a", filter }, String).items.length;
    expect(count("allocations", "Job.ID == api and JobType == service and Resources.CPU == 100")).to.equal(2);
    expect(count("jobs", "TaskGroups.0.Name == app and JobSummary.Summary.app.Starting == 4")).to.equal(1);
    expect(count("nodes", "NodeResources.Cpu.CpuShares != 0 and Address != x")).to.equal(2);
    expect(count("evaluations", "WaitUntil is empty")).to.equal(4);
  });

  it("lets a filter see a field as the API shows it, where the stored row differs", () => {
    const state = populated(1);
    state.register(sampleJob("scaled", { group: { Scaling: { Max: 3 } } }));
    const [policy] = state.tables.scalingPolicies.scan();
    const count = (kind, filter) =>
      page(state.tables, ANYONE.rights, catalogs[kind], { filter }, String).items.length;
    expect(count("allocations", "Metrics.ScoreMetaData.0.NodeID == n1")).to.equal(8);
    expect(count("jobs", `TaskGroups.0.Scaling.ID == "${policy.ID}"`)).to.equal(1);
    expect(count("namespaces", "Quota is empty")).to.equal(3);
    expect(count("nodePools", "SchedulerConfiguration is nil")).to.equal(2);
  });

  it("has tokens that a shell takes as one word", () => {
    const state = new LoneState();
    for (const ID of ["a", "it's(1)*!"]) state.register(sampleJob(ID));
    const list = (query) => page(state.tables, ANYONE.rights, catalogs.jobs, query, ({ JobID }) => JobID);
    const { nextToken: next_token } = list({ per_page: 1 });
    expect(next_token).to.equal("default.it%27s%281%29%2A%21");
    expect(list({ next_token }).items).to.eql(["it's(1)*!"]);
  });

  it("looks at about as many rows as it shows, however large the table", () => {
    const large = populated(400).tables;
    const looks = (query) => {
      let count = 0;
      const counting = { ...catalogs.allocations, namespaceOf: (row) => (count++, row.Namespace) };
      expect(
        page(large, ANYONE.rights, counting, { namespace: "default", per_page: 5, ...query }, String).items,
      ).to.have.length(5);
      return count;
    };
    const { nextToken: next_token } = page(
      large,
      ANYONE.rights,
      catalogs.allocations,
      { namespace: "default", per_page: 900 },
      String,
    );
    for (const query of [
      {},
      { next_token },
      { reverse: true },
      { namespace: "a" },
      { filter: "JobID == api" },
    ])
      expect(looks(query), JSON.stringify(query)).to.equal(6);
    expect(looks({ filter: "NodeID == n1" })).to.be.lessThan(20);
  });
});
