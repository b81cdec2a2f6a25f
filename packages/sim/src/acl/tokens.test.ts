import { expect } from "chai";
import { story } from "../story.js";
import { ALONE, guardedStory } from "./keyholder.js";
import { applyPolicies, createToken, outcome } from "./requests.js";

const CHOSEN = "2b778dd9-f5f1-6f29-b4b4-9a5fa948757a";
const namesIn = (list) => list.map(({ Name }) => Name);

describe("bootstrapping ACLs", () => {
  it(
    "works once, and again only for the index that is written on the leader",
    guardedStory(ALONE, async ({ root }, cluster) => {
      expect(root).to.include({ Name: "Bootstrap Token", Type: "management", Global: true, Policies: null });
      const again = (BootstrapSecret?) => outcome(cluster, "acl.bootstrap", { body: { BootstrapSecret } });
      const write = (index) => cluster.leader.files.set("acl-bootstrap-reset", [Buffer.from(`${index}\n`)]);
      const { index } = cluster.leader.state;
      expect(await again()).to.include(`ACL bootstrap already done (reset index: ${root.CreateIndex})`);
      write(1);
      expect(await again()).to.include("Invalid bootstrap reset index (specified 1,");
      expect(cluster.leader.state.index, "refusals cost no entry").to.equal(index);

      write(root.CreateIndex);
      expect(await again("a.b")).to.include("must be a UUID");
      expect(await again(root.SecretID)).to.include("Another token has this secret");
      expect(await again(CHOSEN)).to.equal("done");
      for (const token of [CHOSEN, root.SecretID])
        expect(await cluster.ask("aclTokens.list", { token })).to.have.length(2);
      expect(await again()).to.include("Invalid bootstrap reset index");
    }),
  );

  it(
    "is refused while ACLs are off",
    story({ servers: 1, clients: 0 }, async (cluster) => {
      expect(await outcome(cluster, "acl.bootstrap")).to.include("invalid: ACL support disabled");
    }),
  );
});

describe("ACL tokens", () => {
  it(
    "are refused, with the cause, if they make no sense",
    guardedStory(ALONE, async (_keyholder, cluster) => {
      for (const [spec, cause] of [
        [{ Type: "" }, "token type must be client or management"],
        [{ Policies: [] }, "client token missing policies or roles"],
        [{ Type: "management" }, "management token cannot be associated with policies or roles"],
        [{ Roles: [{ Name: "no" }] }, "cannot find role no"],
        [{ ExpirationTTL: "1s" }, "cannot be less than 1m0s in the future (was 1s)"],
        [{ ExpirationTTL: "25h" }, "cannot be more than 24h0m0s in the future"],
        [{ ExpirationTime: "1970-01-01T00:00:00Z" }, "cannot be less than 1m0s"],
        [{ ExpirationTime: "tomorrow" }, "must be a time"],
        [{ AccessorID: CHOSEN }, "cannot find token"],
      ]) {
        const body = { Type: "client", Policies: ["p"], ...spec };
        expect(await outcome(cluster, "aclTokens.create", { body }))
          .to.match(/^invalid/)
          .and.include(cause);
      }
    }),
  );

  it(
    "change their name and links, and keep their secret, reach and expiry",
    guardedStory(ALONE, async (_keyholder, cluster) => {
      const token = await createToken(cluster, { ExpirationTTL: "1h" });
      expect(Date.parse(token.ExpirationTime) - Date.parse(token.CreateTime)).to.equal(3_600_000);
      const params = { id: token.AccessorID };
      const update = (change) => ({ params, body: { ...token, ...change } });
      const changed = await cluster.ask("aclTokens.update", update({ Name: "n", Policies: ["q"] }));
      expect(changed).to.eql({ ...token, Name: "n", Policies: ["q"], ModifyIndex: changed.ModifyIndex });
      expect(await cluster.ask("aclTokens.read", { params })).to.eql(changed);
      for (const [change, cause] of [
        [{ Global: true }, "cannot toggle global mode"],
        [{ ExpirationTTL: "2h" }, "cannot update expiration TTL"],
        [{ ExpirationTime: token.CreateTime }, "cannot update expiration time"],
        [{ AccessorID: "" }, "does not match request path"],
      ])
        expect(await outcome(cluster, "aclTokens.update", update(change))).to.include(cause);
      await cluster.ask("aclTokens.delete", { params });
      expect(await outcome(cluster, "aclTokens.self", { token: token.SecretID })).to.match(/^forbidden/);
      expect(await outcome(cluster, "aclTokens.delete", { params })).to.include("nonexistent");
    }),
  );

  it(
    "are listed oldest first, by ID under a prefix, in pages, and filtered before paging",
    guardedStory(ALONE, async (_keyholder, cluster) => {
      for (let i = 0; i < 20; i++) await createToken(cluster, { Name: `t${i}`, Global: i % 7 === 0 });
      const list = (params) => cluster.ask("aclTokens.list", { params });
      const all = await list({});
      expect(namesIn(all.slice(1))).to.eql(Array.from({ length: 20 }, (_, i) => `t${i}`));
      expect(await list({ reverse: "true" })).to.eql(all.toReversed());
      const ids = all.map(({ AccessorID }) => AccessorID).sort();
      const prefix = ids.find((id, i) => id[0] === ids[i + 1]?.[0])[0];
      expect((await list({ prefix })).map(({ AccessorID }) => AccessorID)).to.eql(
        ids.filter((id) => id.startsWith(prefix)),
      );

      const params = { per_page: "2", filter: 'Global == true and "p" in Policies' };
      const page = (more) =>
        cluster.clock.run(cluster.answer("aclTokens.list", { params: { ...params, ...more } }));
      const first = await page({});
      const second = await page({ next_token: first.NextToken });
      expect([first, second].map(({ Json }) => namesIn(JSON.parse(Json)))).to.eql([["t0", "t7"], ["t14"]]);
      expect(second.NextToken).to.equal("");
    }),
  );

  it(
    "expire, and are collected an hour later, or at once by a forced collection",
    guardedStory(ALONE, async (_keyholder, cluster) => {
      const { SecretID: token } = await createToken(cluster, { ExpirationTTL: "1m" });
      await createToken(cluster, { Name: "later", ExpirationTTL: "65m" });
      await createToken(cluster, { Name: "last", ExpirationTTL: "2h" });
      await cluster.ask("oneTimeTokens.create");
      await cluster.advance("59m");
      expect(await outcome(cluster, "aclTokens.self", { token })).to.include("ACL token expired");
      expect(cluster.tables.oneTimeTokens.size).to.equal(0);
      await cluster.advance("8m");
      const left = async () => namesIn(await cluster.ask("aclTokens.list")).slice(1);
      expect(await left()).to.eql(["later", "last"]);
      await cluster.ask("system.gc");
      expect(await left()).to.eql(["last"]);
    }),
  );

  it(
    "can be handed on once, within ten minutes, by a one-time token",
    guardedStory(ALONE, async (_keyholder, cluster) => {
      const token = await createToken(cluster);
      const make = async () =>
        (await cluster.ask("oneTimeTokens.create", { token: token.SecretID })).OneTimeToken;
      const using = ({ OneTimeSecretID }) => ({ token: "", body: { OneTimeSecretID } });
      const exchange = (one) => outcome(cluster, "oneTimeTokens.exchange", using(one));
      const [replaced, good] = [await make(), await make()];
      expect((await cluster.ask("oneTimeTokens.exchange", using(good))).Token).to.eql(token);
      const { index } = cluster.leader.state;
      for (const one of [replaced, good]) expect(await exchange(one)).to.match(/^forbidden/);
      expect(cluster.leader.state.index, "refusals cost no entry").to.equal(index);

      await cluster.advance("1m");
      const late = await make();
      await cluster.advance("601s");
      expect(await exchange(late)).to.match(/^forbidden/);
      const orphan = await make();
      await cluster.ask("aclTokens.delete", { params: { id: token.AccessorID } });
      expect(await exchange(orphan)).to.match(/^forbidden/);
      expect(await outcome(cluster, "oneTimeTokens.create", { token: "" })).to.match(/^forbidden/);
    }),
  );
});

describe("ACL policies and roles", () => {
  it(
    "are shown to a client token only if they are its own",
    guardedStory(ALONE, async ({ root }, cluster) => {
      await applyPolicies(cluster, "p", "ofRole", "other", "anonymous");
      const role = (Name, policy) =>
        cluster.ask("aclRoles.create", { body: { Name, Policies: [{ Name: policy }] } });
      const [mine, theirs] = [await role("mine", "ofRole"), await role("theirs", "other")];
      const own = await createToken(cluster, { Roles: [{ Name: "mine" }, { ID: mine.ID }] });
      expect(own.Roles).to.eql([{ ID: mine.ID, Name: "mine" }]);
      const token = own.SecretID;
      for (const name of ["aclPolicies.list", "aclPolicies.self"])
        expect(namesIn(await cluster.ask(name, { token }))).to.eql(["ofRole", "p"]);
      expect(await cluster.ask("aclRoles.list", { token })).to.eql([mine]);
      expect(await cluster.ask("aclTokens.self", { token })).to.eql(own);
      for (const [name, key, shown, hidden] of [
        ["aclPolicies.read", "name", ["p", "ofRole", "anonymous"], ["other", "missing"]],
        ["aclRoles.read", "id", [mine.ID], [theirs.ID, "missing"]],
        ["aclRoles.readByName", "name", ["mine"], ["theirs", "missing"]],
        ["aclTokens.read", "id", [own.AccessorID], [root.AccessorID, "missing"]],
      ]) {
        const read = (value) => outcome(cluster, name, { token, params: { [key]: value } });
        for (const value of shown) expect(await read(value), value).to.equal("done");
        for (const value of hidden) expect(await read(value), value).to.match(/^forbidden/);
      }

      expect(await cluster.ask("aclTokens.self", { token: "" })).to.include({ AccessorID: "anonymous" });
      expect(namesIn(await cluster.ask("aclPolicies.list", { token: "" }))).to.eql(["anonymous"]);
      expect(await outcome(cluster, "aclPolicies.self", { token: "" })).to.match(/^forbidden/);
    }),
  );

  it(
    "keep roles' names unique and their policies real, and a deleted role grants nothing",
    guardedStory(ALONE, async (_keyholder, cluster) => {
      await applyPolicies(cluster, "nodes");
      const body = { Name: "r", Policies: [{ Name: "nodes" }] };
      const role = await cluster.ask("aclRoles.create", { body });
      for (const [change, cause] of [
        [{}, "role with name r already exists"],
        [{ Name: "s", Policies: [{ Name: "no" }] }, "cannot find policy no"],
        [{ Name: "s", Policies: [] }, "at least one policy"],
        [{ Name: "a_b" }, "invalid name 'a_b'"],
        [{ Name: "s", ID: CHOSEN }, "cannot find role"],
      ])
        expect(await outcome(cluster, "aclRoles.create", { body: { ...body, ...change } })).to.include(cause);

      const { SecretID: token } = await createToken(cluster, { Roles: [{ Name: "r" }] });
      const params = { id: role.ID };
      await cluster.ask("aclRoles.update", { params, body: { ...role, Name: "renamed" } });
      expect(namesIn((await cluster.ask("aclTokens.self", { token })).Roles)).to.eql(["renamed"]);
      expect(await outcome(cluster, "nodes.list", { token })).to.equal("done");
      await cluster.ask("aclRoles.delete", { params });
      await cluster.ask("aclRoles.create", { body: { ...body, Name: "renamed" } });
      expect(await outcome(cluster, "nodes.list", { token })).to.match(/^forbidden/);
    }),
  );

  it(
    "can be read and sent back whole, and a bad policy changes nothing",
    guardedStory(ALONE, async (_keyholder, cluster) => {
      await applyPolicies(cluster, "p");
      const params = { name: "p" };
      const policy = await cluster.ask("aclPolicies.read", { params });
      const apply = (change) =>
        outcome(cluster, "aclPolicies.apply", { params, body: { ...policy, ...change } });
      for (const [change, cause] of [
        [{ Rules: '\nnode { policy = "often" }' }, "p:2:"],
        [{ Rules: " ".repeat(300_000) }, "at most 256 KiB"],
        [{ Name: "q" }, "does not match request path"],
        [{ JobACL: { JobID: "j" } }, "namespace must be set to set job ID"],
        [{ JobACL: { Namespace: "n", Group: "g" } }, "job ID must be set to set group"],
        [{ JobACL: { Namespace: "n", JobID: "j", Task: "t" } }, "group must be set to set task"],
      ])
        expect(await apply(change))
          .to.match(/^invalid/)
          .and.include(cause);
      expect(await cluster.ask("aclPolicies.read", { params })).to.eql(policy);
      expect(await apply({ JobACL: { Namespace: "n", JobID: "j" } })).to.equal("done");
      const [{ JobACL }] = await cluster.ask("aclPolicies.list");
      expect(JobACL).to.eql({ Namespace: "n", JobID: "j", Group: "", Task: "" });
    }),
  );
});
