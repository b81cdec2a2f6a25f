import { expect } from "chai";
import { reasonToDeny } from "./judge.js";
import { parseRules } from "./rules.js";

const NO_SERVICE = 'insufficient Consul ACL permissions to write service "web"';
const NO_TEMPLATE = "insufficient Consul ACL permissions to use template";

function judge(text, { token = "", job = "", service } = {}) {
  const rights = { isManagement: false, namespace: token, rules: parseRules(text) };
  return reasonToDeny(rights, { namespace: job, service });
}
const rule = (kind, name, policy) => `${kind} "${name}" {\n policy = "${policy}"\n}\n`;
const within = (kind, name, rules) => `${kind} "${name}" {\n${rules}}\n`;
const WRITES_WEB = rule("service", "web", "write");

describe("a submitter's Consul token", () => {
  it("needs write on each service, by its name, a star or a prefix", () => {
    const about = (text) => judge(text, { service: "web" });
    for (const allowing of [
      WRITES_WEB,
      rule("service", "*", "write"),
      rule("service_prefix", "", "write"),
      rule("service_prefix", "we", "write"),
      `operator = "read"\n${rule("node_prefix", "", "read")}${WRITES_WEB}`,
      'service "web" { policy = "write" intentions = "read" }',
      'service = { "web" = { policy = "write" } }',
      '{"service": {"web": {"policy": "write"}}}',
      '{"service_prefix": [{"w": [{"policy": "write"}]}]}',
    ])
      expect(about(allowing), allowing).to.equal(undefined);
    for (const lacking of [
      "",
      rule("service", "web", "read"),
      rule("service", "we", "write"),
      rule("service_prefix", "web-", "write"),
      rule("service_prefix", "*", "write"),
      rule("key_prefix", "", "write"),
    ])
      expect(about(lacking), lacking).to.equal(NO_SERVICE);
  });

  it("is held to a denial, unless a more particular rule allows the service", () => {
    const all = rule("service_prefix", "", "write");
    expect(judge(all + rule("service", "web", "deny"), { service: "web" })).to.equal(NO_SERVICE);
    expect(judge(WRITES_WEB + rule("service", "web", "deny"), { service: "web" })).to.equal(NO_SERVICE);
    expect(judge(WRITES_WEB + rule("service_prefix", "", "deny"), { service: "web" })).to.equal(undefined);
  });

  it("is held to a more particular rule that only lets it read", () => {
    const reads = rule("service", "web", "read");
    expect(judge(rule("service_prefix", "", "write") + reads, { service: "web" })).to.equal(NO_SERVICE);
    expect(judge(WRITES_WEB + reads + rule("service_prefix", "", "read"), { service: "web" })).to.equal(
      undefined,
    );
  });

  it("must allow whatever a name may be filled in to", () => {
    const service = "web-${meta.zone}";
    const allowing = rule("service_prefix", "web-", "write");
    expect(judge(allowing, { service })).to.equal(undefined);
    expect(judge(rule("service_prefix", "web-a", "write"), { service })).to.include("insufficient");
    expect(judge(allowing + rule("service", "web-admin", "deny"), { service })).to.include("insufficient");
  });

  it("needs to read every key for a template", () => {
    for (const policy of ["read", "write"]) expect(judge(rule("key_prefix", "", policy))).to.equal(undefined);
    for (const lacking of [
      rule("key_prefix", "app/", "read"),
      rule("key", "", "read"),
      rule("key_prefix", "", "deny"),
    ])
      expect(judge(lacking), lacking).to.equal(NO_TEMPLATE);
  });

  it("has the rules of namespace and namespace_prefix blocks only in the namespaces that they match", () => {
    const exact = within("namespace", "apple", WRITES_WEB);
    const byPrefix = within("namespace_prefix", "ap", WRITES_WEB + rule("key_prefix", "", "read"));
    for (const text of [exact, byPrefix]) {
      expect(judge(text, { job: "apple", service: "web" })).to.equal(undefined);
      for (const job of ["", "banana"]) expect(judge(text, { job, service: "web" })).to.equal(NO_SERVICE);
    }
    expect(judge(exact, { job: "apples", service: "web" })).to.equal(NO_SERVICE);
    expect(judge(byPrefix, { job: "apricot" })).to.equal(undefined);
    expect(judge(within("namespace", "default", WRITES_WEB), { service: "web" })).to.equal(undefined);
  });

  it("has its top-level rules only in its own namespace", () => {
    const about = (token, job) => judge(WRITES_WEB, { token, job, service: "web" });
    expect([about("default", ""), about("default", "default"), about("apple", "apple")]).to.eql(
      Array(3).fill(undefined),
    );
    expect(about("default", "apple")).to.equal(NO_SERVICE);
  });

  it("works nowhere else if it is of a namespace other than the default", () => {
    const everywhere = within("namespace_prefix", "", WRITES_WEB);
    const about = (job) => judge(everywhere, { token: "apple", job, service: "web" });
    expect(about("")).to.equal('consul ACL token requires using namespace "apple"');
    expect(about("banana")).to.equal('consul ACL token cannot use namespace "banana"');
    expect(about("default")).to.equal('consul ACL token cannot use namespace "default"');
  });
});
