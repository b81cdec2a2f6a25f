import { expect } from "chai";
import { readPolicyRules } from "./policy-rules.js";

const read = (text) => readPolicyRules("p", text);
const namespaces = (text) => read(text).Namespaces.map(({ Name, Capabilities }) => [Name, Capabilities]);

describe("a policy's rules", () => {
  for (const spelling of [
    'namespace "a" { policy = "deny" variables { path "x/*" { capabilities = ["read"] } } } node { policy = "read" }',
    'Namespace a {\r\n Policy = "deny", // Why.\r\n variables = { path = { "x/*" = { capabilities = ["read",] } } } }\r\nnode = { policy = "read" }',
    '{"namespace": {"a": {"policy": "deny", "variables": {"path": {"x/*": {"capabilities": ["read"]}}}}}, "node": {"policy": "read"}}',
    '{"namespace": [{"a": [{"policy": "deny", "variables": [{"path": [{"x/*": [{"capabilities": ["read"]}]}]}]}]}], "node": [{"policy": "read"}]}',
  ])
    it(`can be spelled ${JSON.stringify(spelling.slice(0, 30))}...`, () => {
      const Paths = [{ PathSpec: "x/*", Capabilities: ["read", "list"] }];
      expect(read(spelling)).to.deep.include({
        Namespaces: [{ Name: "a", Policy: "deny", Capabilities: ["deny"], Variables: { Paths } }],
        Node: { Policy: "read" },
        Agent: null,
        NodePools: null,
      });
    });

  it("expand shorthands as Nomad 1.11.3 shows them", () => {
    const rules = read(`
      namespace "a" { policy = "write" }
      namespace "b" { policy = "scale" capabilities = ["read-fs"] }
      namespace "c" { capabilities = ["host-volume-register"] variables { path "p" { capabilities = ["destroy", "deny"] } } }
      node_pool "gpu_*" { policy = "write" }
      host_volume "*" { policy = "read" }
      operator { policy = "read" }
      sentinel { policy = "write" }
      plugin { policy = "list" }`);
    const held = [
      ...rules.Namespaces,
      ...rules.NodePools,
      ...rules.HostVolumes,
      rules.Operator,
      rules.Sentinel,
    ];
    expect(held.map(({ Capabilities }) => Capabilities.join(" "))).to.eql([
      "list-jobs parse-job read-job csi-list-volume csi-read-volume read-job-scaling list-scaling-policies read-scaling-policy host-volume-read scale-job submit-job dispatch-job read-logs read-fs alloc-exec alloc-lifecycle csi-mount-volume csi-write-volume submit-recommendation host-volume-create host-volume-read",
      "read-fs list-scaling-policies read-scaling-policy read-job-scaling scale-job read-job submit-recommendation",
      "host-volume-register host-volume-create host-volume-read",
      "delete read write",
      "mount-readonly",
      "license-read keyring-read",
      "sentinel-read sentinel-submit sentinel-delete",
    ]);
    expect(rules.Namespaces[2].Variables.Paths[0].Capabilities).to.eql(["deny"]);
    expect(rules.Plugin).to.eql({ Policy: "list" });
  });

  it("take a namespace with no name for the default one, and any name for a name", () => {
    expect(namespaces('namespace { policy = "deny" }')).to.eql([["default", ["deny"]]]);
    expect(namespaces('namespace { variables { path "a" {} } }')).to.eql([["default", null]]);
    for (const name of ["variables", "dynamic", "policy", "path"])
      expect(namespaces(`namespace "${name}" { policy = "deny" }`)).to.eql([[name, ["deny"]]]);
  });

  it("keep each of several rules for one name", () => {
    expect(
      namespaces('namespace "a" { capabilities = ["read-fs"] }\nnamespace "a" { policy = "deny" }'),
    ).to.eql([
      ["a", ["read-fs"]],
      ["a", ["deny"]],
    ]);
  });

  for (const [text, cause] of Object.entries({
    'namespace "a" { policy = "sometimes" }': 'policy must be one of "deny", "read", "write", "scale"',
    'namespace "a" { capabilities = ["read-jobs"] }': 'Did you mean "read-job"?',
    'namespace "a" { capabilites = ["deny"] }': 'Did you mean "capabilities"?',
    'namespace "a" { policy = "deny" policy = "write" }': "only one policy",
    'namespace "a_b" {}': "letters, digits, dashes and stars",
    'namespace "" { policy = "write" }': "its name is required",
    'namespace "a" "b" { policy = "write" }': 'There is no "b" in namespace',
    'namespace "a" { variables {} }': "It needs a path",
    'namespace "a" { variables { path "/a" {} } }': "cannot start with a slash",
    'namespace "a" { variables { path { capabilities = ["read"] } } }': "its name is required",
    'node_pool "a" { capabilities = ["read-job"] }': 'no capability "read-job"',
    'host_volume { policy = "read" }': "its name is required",
    'node { policy = "deny" } node { policy = "write" }': "only one node",
    "agent {}": "policy is required",
    'agent { policy = "list" }': "policy must be one of",
    "nodes {}": 'Did you mean "node"?',
    "node {": "never closed",
  }))
    it(`are refused with line and cause for ${text}`, () => {
      expect(() => read(`# A comment.\n${text}`))
        .to.throw(/p:2:\d+/)
        .and.have.property("message")
        .include(cause);
    });

  it("may be empty, as in Nomad, but not only comments", () => {
    expect(read("").Namespaces).to.equal(null);
    expect(() => read("# node {}")).to.throw("There is no rule in it");
  });
});
