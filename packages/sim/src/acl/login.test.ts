import { expect } from "chai";
import { ALONE, guardedStory } from "./keyholder.js";
import { applyPolicies, eventsUpTo, outcome } from "./requests.js";
import { simulatedJwt } from "./surroundings.js";

const Config = {
  JWKSURL: "https://example.com/keys",
  ClaimMappings: { sub: "user", team: "team" },
  ListClaimMappings: { groups: "groups" },
};
const METHOD = {
  Name: "ci",
  Type: "JWT",
  TokenLocality: "global",
  MaxTokenTTL: "10m",
  Default: true,
  Config,
};

const bind = (cluster, rule) => cluster.ask("bindingRules.create", { body: { AuthMethod: "ci", ...rule } });
const showing = (cluster, claims, AuthMethodName = "") => ({
  token: "",
  body: { AuthMethodName, LoginToken: simulatedJwt({ iat: cluster.clock.now() / 1e9, ...claims }) },
});

describe("logging in", () => {
  it(
    "gives a token with what the rules that pass bind, of what exists",
    guardedStory(ALONE, async (_keyholder, cluster) => {
      await applyPolicies(cluster, "team-red", "team-", "ops");
      const role = await cluster.ask("aclRoles.create", {
        body: { Name: "ops", Policies: [{ Name: "ops" }] },
      });
      const TokenNameFormat = "${auth_method_name}/${value.user}";
      await cluster.ask("authMethods.create", { body: { ...METHOD, TokenNameFormat } });
      await bind(cluster, { BindType: "policy", BindName: "team-${value.team}" });
      await bind(cluster, { BindType: "role", BindName: "ops", Selector: "ops in list.groups" });
      await bind(cluster, { BindType: "management", Selector: 'value.user == "root"' });
      await bind(cluster, { BindType: "management", Selector: 'value.user.name == "misfit"' });

      const token = await cluster.ask(
        "acl.login",
        showing(cluster, { sub: "kim", team: "red", groups: ["ops"] }),
      );
      expect(token).to.deep.include({
        Name: "ci/kim",
        Type: "client",
        Global: true,
        ExpirationTTL: "10m0s",
        Policies: ["team-red"],
        Roles: [{ ID: role.ID, Name: "ops" }],
      });
      expect(await outcome(cluster, "nodes.list", { token: token.SecretID })).to.equal("done");
      const root = await cluster.ask("acl.login", showing(cluster, { sub: "root", team: "red" }, "ci"));
      expect(root).to.include({ Type: "management", Policies: null });

      const { index } = cluster.leader.state;
      for (const [asking, cause] of [
        [showing(cluster, { team: "blue" }), "invalid: no role or policy bindings matched"],
        [showing(cluster, {}), "invalid: no role or policy bindings matched"],
        [showing(cluster, { sub: "root", exp: 1 }), "unauthenticated: unable to validate provided token"],
        [showing(cluster, { sub: "root" }, "no"), 'invalid: auth-method "no" not found'],
        [{ body: { LoginToken: "forged" } }, "unauthenticated"],
        [{ body: { LoginToken: "x".repeat(70_000) } }, "too-large"],
      ])
        expect(await outcome(cluster, "acl.login", asking)).to.include(cause);
      expect(cluster.leader.state.index, "refusals cost no entry").to.equal(index);
    }),
  );

  it(
    "takes auth methods that make sense, keeps what an update leaves out, and hides their configuration",
    guardedStory(ALONE, async (_keyholder, cluster) => {
      const method = await cluster.ask("authMethods.create", { body: METHOD });
      for (const [change, cause] of [
        [{ Default: true }, "default method already exists: ci"],
        [{ Type: "OIDC" }, "logs in through a browser, is not supported"],
        [{ Type: "" }, "invalid token type"],
        [{ MaxTokenTTL: "48h" }, "should be between 1m0s and 24h0m0s"],
        [{ TokenNameFormat: "${user}" }, "can only refer to"],
        [{ Config: null }, "missing auth method Config"],
        [{ Config: {} }, "requires either OIDCDiscoveryURL"],
        [{ Config: { JWTValidationPubKeys: ["junk"] } }, "must be a public key"],
        [{ Config: { JWKSURL: "file:///etc/keys" } }, "must be an http or https URL"],
        [{ Config: { ...Config, JWKSCACert: "junk" } }, "must hold certificates"],
        [{ Config: { ...Config, SigningAlgs: ["HS256"] } }, "SigningAlgs can only name"],
        [{ Config: { ...Config, BoundAudience: ["a"] } }, 'Did you mean "BoundAudiences"'],
        [{ Config: { ...Config, OIDCClientSecret: "s" } }, "Only the type OIDC uses it"],
      ]) {
        const body = { ...METHOD, Name: "other", Default: false, ...change };
        expect(await outcome(cluster, "authMethods.create", { body }))
          .to.match(/^invalid/)
          .and.include(cause);
      }
      const params = { name: "ci" };
      await cluster.ask("authMethods.update", { params, body: method });
      const updated = await cluster.ask("authMethods.update", {
        params,
        body: { Name: "ci", MaxTokenTTL: "1h" },
      });
      expect(updated).to.deep.include({
        MaxTokenTTL: "1h0m0s",
        Config: method.Config,
        TokenLocality: "global",
      });

      const [stub] = await cluster.ask("authMethods.list", { token: "" });
      expect(stub).to.have.keys("Name", "Type", "Default", "CreateIndex", "ModifyIndex");
      const prying = { token: "", params: { filter: "Config.JWKSURL is not empty" } };
      expect(await outcome(cluster, "authMethods.list", prying)).to.include("there is no field");
    }),
  );

  it(
    "takes binding rules that make sense, keeps a selector through an update, and drops them with their method",
    guardedStory(ALONE, async (_keyholder, cluster) => {
      await cluster.ask("authMethods.create", { body: METHOD });
      const rule = await bind(cluster, { BindType: "role", BindName: "r", Selector: "a in list.groups" });
      for (const [change, cause] of [
        [{ AuthMethod: "no" }, "ACL auth method no not found"],
        [{ BindType: "" }, "bind type is missing"],
        [{ BindName: "" }, "bind name is missing"],
        [{ BindName: "${list.groups}" }, "can only refer to"],
        [{ BindType: "management" }, "bind name should be empty"],
        [{ Selector: "a ==" }, "selector is invalid"],
        [{ Selector: "a in groups" }, 'no field "groups"'],
      ]) {
        const body = { ...rule, ID: "", ...change };
        expect(await outcome(cluster, "bindingRules.create", { body }))
          .to.match(/^invalid/)
          .and.include(cause);
      }
      const body = { Selector: "", BindType: "management" };
      const updated = await cluster.ask("bindingRules.update", { params: { id: rule.ID }, body });
      expect(updated).to.include({ Selector: rule.Selector, BindName: "", CreateTime: rule.CreateTime });
      await cluster.ask("authMethods.delete", { params: { name: "ci" } });
      expect(await cluster.ask("bindingRules.list")).to.eql([]);
    }),
  );
});

describe("the event stream", () => {
  it(
    "tells of each kind of ACL record, but not of a secret's move to another key",
    guardedStory(ALONE, async ({ root }, cluster) => {
      await applyPolicies(cluster, "p");
      const role = await cluster.ask("aclRoles.create", { body: { Name: "r", Policies: [{ Name: "p" }] } });
      await cluster.ask("authMethods.create", { body: METHOD });
      const rule = await bind(cluster, { BindType: "management" });
      await cluster.ask("keyring.rotate", { params: { full: "true" } });
      await cluster.advance("1s");
      await cluster.ask("authMethods.delete", { params: { name: "ci" } });
      const events = await eventsUpTo(cluster, "ACLBindingRuleDeleted");
      expect(
        events.map(({ Type, Key, FilterKeys, Payload }) => [Type, Key, FilterKeys, ...Object.keys(Payload)]),
      ).to.eql([
        ["ACLTokenUpserted", root.AccessorID, null, "ACLToken"],
        ["ACLPolicyUpserted", "p", null, "ACLPolicy"],
        ["ACLRoleUpserted", role.ID, ["r"], "ACLRole"],
        ["ACLAuthMethodUpserted", "ci", null, "AuthMethod"],
        ["ACLBindingRuleUpserted", rule.ID, ["ci"], "ACLBindingRule"],
        ["ACLAuthMethodDeleted", "ci", null, "AuthMethod"],
        ["ACLBindingRuleDeleted", rule.ID, ["ci"], "ACLBindingRule"],
      ]);
    }),
  );
});
