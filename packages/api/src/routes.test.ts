import { DroverError } from "@drover/base";
import { expect } from "chai";
import { matchRoute, operations, urlOf } from "./index.js";

const ODD_IDS = [
  "web",
  "a/b",
  "web/plan",
  "web/summary",
  "plan",
  "/",
  "a b+c",
  "50%",
  "%2F",
  "a?b#c&d=e",
  "é🐑",
  "a\nb",
  "$&",
  ":id",
];

function refusal(method, path) {
  try {
    return matchRoute(method, path);
  } catch ({ code, message }) {
    return `${code}: ${message}`;
  }
}

describe("routes", () => {
  it("take a pool for a pool, even one that is named like an action on a node", () => {
    expect(matchRoute("GET", "/v1/node/pool/allocations").name).to.equal("nodePools.read");
    expect(matchRoute("GET", "/v1/node/pools").name).to.equal("nodePools.list");
  });

  it("lead from every operation's URL back to it, whatever its ID holds", () => {
    for (const [name, { route }] of Object.entries(operations)) {
      const keys = route.match(/(?<=[:*])\w+/g) ?? [];
      for (const params of ODD_IDS.map((id) => Object.fromEntries(keys.map((key) => [key, id])))) {
        const { method, url } = urlOf(name, params);
        expect(matchRoute(method, url), url).to.eql({ name, params });
      }
    }
  });

  it("take bare slashes in a job's ID, and let the longer route win", () => {
    expect(matchRoute("GET", "/v1/job/web/periodic-1")).to.eql({
      name: "jobs.read",
      params: { id: "web/periodic-1" },
    });
    expect(matchRoute("GET", "/v1/job/a/b/summary")).to.eql({ name: "jobs.summary", params: { id: "a/b" } });
    expect(matchRoute("GET", "/v1/deployment/allocations/d1").name).to.equal("deployments.allocations");
  });

  it("let a query choose between two operations on one path", () => {
    const names = ["", "?format=json", "?pretty&format=prometheus"].map(
      (query) => matchRoute("GET", `/v1/metrics${query}`).name,
    );
    expect(names).to.eql(["metrics.summary", "metrics.summary", "metrics.prometheus"]);
    expect(refusal("PUT", "/v1/metrics")).to.equal('wrong-method: Invalid method: "/v1/metrics" takes GET.');
  });

  it("take POST for PUT", () => {
    expect(matchRoute("POST", "/v1/jobs").name).to.equal("jobs.register");
  });

  it("take GET for a node's garbage collection, as Nomad's clients send it, but not for the servers'", () => {
    for (const method of ["GET", "PUT", "POST"])
      expect(matchRoute(method, "/v1/client/gc").name).to.equal("nodes.gc");
    expect(refusal("GET", "/v1/system/gc")).to.match(/^wrong-method/);
  });

  it("refuse an unknown path", () => {
    for (const path of ["/", "", "/v1", "/v2/jobs", "/v1/job/", "/v1/node/a/b", "/v1/__proto__", "/v1/jobsx"])
      expect(refusal("GET", path)).to.equal(`not-found: There is no API at "${path}".`);
  });

  it("refuse a wrong method, and name the right ones", () => {
    expect(refusal("DELETE", "/v1/jobs")).to.equal(
      'wrong-method: Invalid method: "/v1/jobs" takes GET, PUT.',
    );
    // This must not stop a job named "web/plan".
    expect(refusal("DELETE", "/v1/job/web/plan")).to.match(/^wrong-method: .* takes PUT\.$/);
  });

  it("refuse broken percent-encoding", () => {
    expect(refusal("GET", "/v1/job/50%")).to.equal('invalid: "50%" is not valid percent-encoding.');
  });

  it("put other parameters in the query, unless they are unset", () => {
    const params = {
      id: "a/b",
      namespace: "x&y",
      purge: false,
      eval_priority: 0,
      index: undefined,
      wait: null,
    };
    expect(urlOf("jobs.stop", params)).to.eql({
      method: "DELETE",
      url: "/v1/job/a%2Fb?namespace=x%26y&purge=false&eval_priority=0",
    });
  });

  it("make no URL without an ID", () => {
    for (const id of [undefined, ""])
      expect(() => urlOf("jobs.read", { id })).to.throw(DroverError, 'jobs.read needs the parameter "id".');
  });
});
