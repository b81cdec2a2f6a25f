import { hashOfSecret } from "@drover/model";
import { expect } from "chai";
import { restoreBackup, saveBackup } from "../backups.js";
import { SimulatedCluster } from "../cluster.js";
import { story } from "../story.js";
import { ALONE, guardedStory } from "./keyholder.js";
import { applyPolicies, createToken, eventsUpTo, outcome } from "./requests.js";

const ACL = { clients: 0, settings: { acl: {} } };
const read = (cluster, { AccessorID: id }) => cluster.ask("aclTokens.read", { params: { id } });

describe("the secret of an ACL token", () => {
  it(
    "is in no log entry, snapshot or backup, and neither it nor its hash is in a list, a filter's reach or an event",
    guardedStory(ALONE, async ({ root }, cluster) => {
      const { state } = cluster.leader;
      const stored = [];
      const apply = state.apply.bind(state);
      state.apply = (index, bytes) => (stored.push(Buffer.from(bytes)), apply(index, bytes));
      const token = await createToken(cluster, { Name: "in the clear" });
      const { OneTimeSecretID } = (await cluster.ask("oneTimeTokens.create")).OneTimeToken;
      stored.push(...state.snapshot());
      await cluster.ask("oneTimeTokens.exchange", { body: { OneTimeSecretID } });
      stored.push(...(await cluster.clock.run(saveBackup(cluster.leader, cluster))).chunks);
      const secrets = [root.SecretID, token.SecretID, OneTimeSecretID];
      const bytes = Buffer.concat(stored);
      expect(bytes.includes("in the clear")).to.equal(true);
      expect(secrets.filter((secret) => bytes.includes(secret))).to.eql([]);

      await cluster.ask("aclTokens.delete", { params: { id: token.AccessorID } });
      const shown = JSON.stringify([
        await cluster.ask("aclTokens.list"),
        await eventsUpTo(cluster, "ACLTokenDeleted"),
      ]);
      expect(shown).to.include("ACLTokenUpserted").and.include("in the clear").and.not.include("Sealed");
      expect([...secrets, ...secrets.map(hashOfSecret)].filter((one) => shown.includes(one))).to.eql([]);
      for (const field of ["SecretID", "SecretHash", "Sealed"]) {
        const params = { filter: `${field} is not empty` };
        expect(await outcome(cluster, "aclTokens.list", { params })).to.include("there is no field");
      }
    }),
  );

  it(
    "is the one that was committed, when the leader dies before it can answer",
    story(ACL, async (cluster) => {
      /** The leader dies as it applies the write, so the answer comes from a retry. */
      async function acrossElection(table, name, body?) {
        const { leader } = cluster;
        const once = new AbortController();
        const changed = (changes) => changes[table].length > 0 && (once.abort(), leader.crash());
        leader.state.follow({ changed }, once.signal);
        const answer = await cluster.ask(name, { body, at: cluster.servers.find((one) => one !== leader) });
        expect(leader.isUp).to.equal(false);
        leader.start();
        await cluster.until("its return", () => leader.isUp && cluster.settled);
        return answer;
      }

      cluster.token = (await acrossElection("aclTokens", "acl.bootstrap")).SecretID;
      const token = await acrossElection("aclTokens", "aclTokens.create", { Type: "management" });
      expect(cluster.tables.aclTokens.size).to.equal(2);
      cluster.token = token.SecretID;
      const { OneTimeSecretID } = (await acrossElection("oneTimeTokens", "oneTimeTokens.create"))
        .OneTimeToken;
      const { Token } = await acrossElection("oneTimeTokens", "oneTimeTokens.exchange", { OneTimeSecretID });
      expect(Token).to.eql(token);
    }),
  );

  it(
    "keeps its key in use, until a full rotation moves it",
    guardedStory(ALONE, async ({ root }, cluster) => {
      const [{ KeyID: id }] = await cluster.ask("keyring.list");
      const [, token] = await cluster.clock.run(
        Promise.all([
          cluster.send("keyring.rotate"),
          cluster.send("aclTokens.create", { body: { Type: "management" } }),
        ]),
      );
      expect(await outcome(cluster, "keyring.remove", { params: { id } })).to.include("root key in use");
      await cluster.ask("keyring.rotate", { params: { full: "true" } });
      await cluster.advance("1s");
      expect(await outcome(cluster, "keyring.remove", { params: { id } })).to.equal("done");
      for (const one of [root, token]) expect(await read(cluster, one)).to.eql(one);
      const other = await createToken(cluster, { Type: "management", Policies: [] });
      cluster.token = other.SecretID;
      expect(await read(cluster, root)).to.eql(root);
    }),
  );

  for (const hasRootKey of [true, false])
    it(
      `works after a restore into another cluster, and ${hasRootKey ? "is shown, given the" : "is not shown without the"} root key`,
      guardedStory(ALONE, async ({ root }, first) => {
        await applyPolicies(first, "p");
        const token = await createToken(first);
        await first.ask("variables.put", { params: { path: "a" }, body: { Items: { k: "v" } } });
        const { chunks, rootKeys } = await first.clock.run(saveBackup(first.leader, first));

        const cluster = await SimulatedCluster.start({ ...ACL, servers: 1, seed: 77 });
        const { SecretID } = await cluster.ask("acl.bootstrap");
        if (hasRootKey) for (const [path, file] of rootKeys) cluster.leader.files.set(path, file);
        const options = { token: SecretID, WithoutVariables: !hasRootKey };
        await cluster.clock.run(restoreBackup(cluster.leader, chunks, options));
        cluster.token = root.SecretID;
        expect(await outcome(cluster, "nodes.list", { token: token.SecretID })).to.equal("done");
        expect((await read(cluster, token)).SecretID).to.equal(hasRootKey ? token.SecretID : "");
        const newer = await createToken(cluster);
        expect(await read(cluster, newer)).to.eql(newer);
        expect(await outcome(cluster, "acl.bootstrap")).to.include("already done");
        expect(await cluster.problems()).to.eql([]);
      }),
    );
});
