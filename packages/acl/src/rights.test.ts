import { expect } from "chai";
import * as fc from "fast-check";
import { matches } from "./grants.js";
import { birthrightOf, isAttachedTo, Rights } from "./index.js";

const namespace = (Name, Capabilities, paths = {}) => ({
  Namespaces: [
    {
      Name,
      Capabilities,
      Variables: {
        Paths: Object.entries(paths).map(([PathSpec, held]) => ({ PathSpec, Capabilities: held })),
      },
    },
  ],
});
const rightsOf = (...policies) => new Rights(policies);

describe("rights", () => {
  it("add up over policies, and a denial beats them all", () => {
    const [lists, reads] = [namespace("a", ["list-jobs"]), namespace("a", ["read-job"])];
    const held = (rights) =>
      ["list-jobs", "read-job", "read-fs"].filter((one) => rights.inNamespace("a", one));
    expect(held(rightsOf(lists, reads))).to.eql(["list-jobs", "read-job"]);
    expect(held(rightsOf(lists, namespace("a", ["deny"]), reads))).to.eql([]);
    expect(held(rightsOf(namespace("a", ["deny"]), lists))).to.eql([]);
  });

  it("come from the closest pattern alone", () => {
    const rights = rightsOf(
      namespace("*", ["read-job", "read-fs"]),
      namespace("prod-*", ["read-job"]),
      namespace("prod-db*", ["deny"]),
      namespace("prod-db-logs", ["read-fs"]),
    );
    const held = (name) => ["read-job", "read-fs"].filter((one) => rights.inNamespace(name, one)).join();
    expect(["dev", "prod-web", "prod-db", "prod-db-2", "prod-db-logs"].map(held)).to.eql([
      "read-job,read-fs",
      "read-job",
      "",
      "",
      "read-fs",
    ]);
  });

  // Each is what Nomad 1.11.3 does.
  for (const [name, winner, loser] of [
    ["ab", "a*", "*b"],
    ["ab", "a**", "a*"],
    ["abc", "ab*", "a*c"],
    ["prod-api", "prod*", "*-api"],
    ["prod-api", "pro*", "p*-*i"],
  ])
    it(`come for ${name} from ${winner} and not ${loser}, which is as close`, () => {
      const reads = (allowed, denied) =>
        rightsOf(namespace(allowed, ["read-job"]), namespace(denied, ["deny"])).inNamespace(name, "read-job");
      expect([reads(winner, loser), reads(loser, winner)]).to.eql([true, false]);
    });

  it("keep a namespace's denial of all variables against as close a rule for every namespace", () => {
    const rights = rightsOf(
      namespace("*", null, { "x/*": ["read"] }),
      namespace("ab", null, { "*": ["deny"] }),
    );
    expect(["ab", "cd"].map((name) => rights.onVariable(name, "x/y", "read"))).to.eql([false, true]);
  });

  it("match a pattern as a regular expression would", () => {
    const text = (letters) => fc.string({ unit: fc.constantFrom(...letters.split("")), maxLength: 7 });
    fc.assert(
      fc.property(text("ab*"), text("ab"), (pattern, name) => {
        expect(matches(pattern, name)).to.equal(new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(name));
      }),
      { seed: 1, numRuns: 3000 },
    );
  });

  it("include what a wider capability stands for, and never the reverse", () => {
    const implies = (given, wanted) => rightsOf(namespace("a", given)).inNamespace("a", wanted);
    expect([implies(["submit-job"], "purge-job"), implies(["read-fs"], "read-logs")]).to.eql([true, true]);
    expect(implies(["dispatch-job"], "force-periodic-job")).to.equal(true);
    expect([implies(["deregister-job"], "purge-job"), implies(["read-logs"], "read-fs")]).to.eql([
      false,
      false,
    ]);
    expect([implies(["submit-job"], "read-job"), implies(["alloc-exec"], "alloc-node-exec")]).to.eql([
      false,
      false,
    ]);
  });

  it("go by path for variables, which no capability of the namespace opens", () => {
    const rights = rightsOf(
      namespace("a", ["submit-job", "read-job"], {
        "team/*": ["read"],
        "team/secret": ["deny"],
        "team/w*": ["write"],
      }),
    );
    const reads = (path) => rights.onVariable("a", path, "read");
    expect(["team/db/x", "team/secret", "team/web", "team", "other"].map(reads)).to.eql([
      true,
      false,
      false,
      false,
      false,
    ]);
    expect(rights.onVariable("b", "team/db", "read")).to.equal(false);
  });

  it("keep a wildcard's variables out of a namespace that is denied, but not that rule's own", () => {
    const rights = rightsOf(
      namespace("*", null, { "*": ["read"] }),
      namespace("prod", ["deny"], { open: ["read"] }),
    );
    const reads = ([name, path]) => rights.onVariable(name, path, "read");
    expect(
      [
        ["dev", "x"],
        ["prod", "x"],
        ["prod", "open"],
      ].map(reads),
    ).to.eql([true, false, true]);
  });

  it("show a namespace to whoever holds a capability in it, which variables are not", () => {
    const rights = rightsOf(
      namespace("a", ["dispatch-job"]),
      namespace("b*", null, { x: ["read"] }),
      namespace("bc", ["deny"]),
    );
    expect(["a", "b", "bb", "bc", "c"].filter((name) => rights.seesNamespace(name))).to.eql(["a"]);
  });

  it("let a writer read, over the whole cluster, unless any policy denies", () => {
    const levels = (...said) =>
      ["read", "write"].filter((level) =>
        rightsOf(...said.map((Policy) => ({ Node: { Policy } }))).over("Node", level),
      );
    expect([levels(), levels("read"), levels("read", "write"), levels("write", "deny")]).to.eql([
      [],
      ["read"],
      ["read", "write"],
      [],
    ]);
    const saves = { Operator: { Policy: "", Capabilities: ["snapshot-save"] } };
    expect(rightsOf(saves).asOperator("snapshot-save")).to.equal(true);
    expect(rightsOf(saves).asOperator("keyring-read")).to.equal(false);
    expect(rightsOf(saves, { Operator: { Policy: "deny" } }).asOperator("snapshot-save")).to.equal(false);
  });

  it("let a host volume be mounted for writing only by mount-readwrite", () => {
    const mounts = (held) =>
      [true, false].map((isOnlyRead) =>
        rightsOf({ HostVolumes: [{ Name: "d*", Capabilities: held }] }).mounts("data", { isOnlyRead }),
      );
    expect([["mount-readonly"], ["mount-readwrite"], []].map(mounts)).to.eql([
      [true, false],
      [true, true],
      [false, false],
    ]);
  });
});

describe("a workload", () => {
  const web = { Namespace: "dev", JobID: "web", Group: "g", Task: "t" };
  const readable = (workload, paths, name = "dev") =>
    paths.filter((path) => rightsOf(birthrightOf(workload)).onVariable(name, path, "read"));

  it("reads the variables of its job, group and task, in its own namespace", () => {
    const own = ["nomad/jobs", "nomad/jobs/web", "nomad/jobs/web/g", "nomad/jobs/web/g/t"];
    expect(
      readable(web, [...own, "nomad/jobs/web/h", "nomad/jobs/web/g/u", "nomad/jobs/webs", "nomad"]),
    ).to.eql(own);
    expect(readable(web, own, "prod")).to.eql([]);
    expect(rightsOf(birthrightOf(web)).onSomeVariable("write")).to.equal(false);
  });

  it("gains nothing from a star in its name", () => {
    expect(readable({ ...web, JobID: "*" }, ["nomad/jobs/db", "nomad/jobs/db/g", "nomad/jobs"])).to.eql([
      "nomad/jobs",
    ]);
  });

  it("has the policies of its namespace, job, group and task", () => {
    const has = (scope) => isAttachedTo({ Namespace: "dev", JobID: "", Group: "", Task: "", ...scope }, web);
    expect([{}, { JobID: "web" }, { JobID: "web", Group: "g" }, web].map(has)).to.not.include(false);
    const others = ["Namespace", "JobID", "Group", "Task"].map((key) => ({ ...web, [key]: "other" }));
    expect(others.map(has)).to.not.include(true);
  });
});
