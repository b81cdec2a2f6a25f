import { explain, pack } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { story } from "./story.js";

const SERVERS_ONLY = { clients: 0 };
const followerOf = (cluster) => cluster.servers.find(({ isUp, leads }) => isUp && !leads);

/** Lets no time pass, and gives the status too. */
async function send(at, name, params, body?) {
  const request = { name, params, body: Buffer.from(JSON.stringify(body) ?? "") };
  const { Status, Json, NotFound, Index, NextToken } = await at.gateway.answer(
    request,
    new AbortController().signal,
  );
  return NotFound ? { status: 404, Index } : { status: Status, body: JSON.parse(Json), Index, NextToken };
}

const ask = (cluster, name, params = {}, body?) =>
  cluster.clock.run(send(followerOf(cluster) ?? cluster.leader, name, params, body));
const put = (cluster, path, Items, params = {}) =>
  ask(cluster, "variables.put", { path, ...params }, { Items });
const read = async (cluster, path) => (await ask(cluster, "variables.read", { path })).body;
const lock = (cluster, verb, Lock?) =>
  ask(cluster, "variables.put", { path: "l", [`lock-${verb}`]: "" }, { Lock });
const states = async (cluster) =>
  (await ask(cluster, "keyring.list")).body
    .sort((a, b) => a.CreateIndex - b.CreateIndex)
    .map(({ State }) => State);

/** Calls back inside `apply`, the first time that the server changes a variable. */
function atNextChange(server, act) {
  const once = new AbortController();
  const changed = ({ variables }) => variables.length > 0 && (once.abort(), act());
  server.state.follow({ changed }, once.signal);
}

/** Every entry that the server applies from now on. */
function logOf({ state }) {
  const entries = [];
  const apply = state.apply.bind(state);
  state.apply = (index, bytes) => (entries.push(Buffer.from(bytes)), apply(index, bytes));
  return entries;
}

describe("variables", () => {
  it(
    "can be written before there is a data key, and read on every server, also after a power cut",
    story(SERVERS_ONLY, async (cluster) => {
      expect(cluster.tables.dataKeys.size).to.equal(0);
      const Items = JSON.parse('{"__proto__":"x","k":"é"}');
      const { body } = await cluster.clock.run(
        send(cluster.leader, "variables.put", { path: "a" }, { Items }),
      );
      expect(Object.entries(body.Items)).to.eql(Object.entries(Items));

      for (const server of cluster.servers) server.crash();
      for (const server of cluster.servers) server.start();
      await cluster.until("a restart", () => cluster.servers.every(({ isUp }) => isUp));
      for (const server of cluster.servers)
        expect((await cluster.clock.run(send(server, "variables.read", { path: "a" }))).body).to.eql(body);
    }),
  );

  it(
    "are refused with a path, a size or a namespace that cannot be",
    story(SERVERS_ONLY, async (cluster) => {
      for (const path of [
        "a.b",
        "a b",
        "é",
        "x".repeat(129),
        "nomad",
        "nomad/x",
        "/nomad/x",
        "nomad/jobsx",
        "nomad/job-templates/a/b",
      ])
        expect((await rejection(put(cluster, path, { k: "v" }))).message, path).to.include("invalid path");
      for (const path of [
        "a~_-/",
        "x".repeat(128),
        "nomadic",
        "nomad/jobs",
        "nomad/jobs/a/b",
        "nomad/job-templates/a",
      ])
        expect((await put(cluster, path, { k: "v" })).status, path).to.equal(200);
      expect((await put(cluster, "a", { k: "x".repeat(65_535) })).status).to.equal(200);
      expect((await rejection(put(cluster, "a", { k: "é".repeat(32_768) }))).message).to.include("64KiB");
      expect((await rejection(put(cluster, "a", {}))).message).to.include("missing required Items");
      expect((await rejection(put(cluster, "a", { k: "v" }, { namespace: "*" }))).message).to.include(
        "namespace",
      );
    }),
  );

  it(
    "are the same with slashes around their path",
    story(SERVERS_ONLY, async (cluster) => {
      const { body } = await put(cluster, "/a/b/", { k: "v" });
      expect([body.Path, await read(cluster, "//a/b")]).to.eql(["a/b", body]);
      await ask(cluster, "variables.delete", { path: "a/b/" });
      expect(cluster.tables.variables.size).to.equal(0);
      expect((await rejection(put(cluster, "//", { k: "v" }))).message).to.include('"path" must be given');
    }),
  );

  it(
    "are refused with an item that is not text, which is named and not shown",
    story(SERVERS_ONLY, async (cluster) => {
      for (const pin of [4711, true, null, ["4711"]])
        expect(explain(await rejection(put(cluster, "a", { k: "v", pin }))))
          .to.include('"pin" must be text: put it in quotes')
          .and.not.include("4711");
    }),
  );

  it(
    "are listed by prefix and in pages, without their items",
    story(SERVERS_ONLY, async (cluster) => {
      for (const path of ["b/2", "a", "b/1", "b/3", "c"]) await put(cluster, path, { k: "v" });
      for (const namespace of ["default", "*"]) {
        const params = { namespace, prefix: "b/", per_page: "2" };
        const first = await ask(cluster, "variables.list", params);
        const second = await ask(cluster, "variables.list", { ...params, next_token: first.NextToken });
        expect([first.NextToken, second.NextToken]).to.eql(["default.b/3", ""]);
        expect([...first.body, ...second.body].map(({ Path }) => Path)).to.eql(["b/1", "b/2", "b/3"]);
        expect(first.body[0]).not.to.have.property("Items");
      }
    }),
  );

  it(
    "wake a blocked read when they change or go, and not when they are encrypted again",
    story(SERVERS_ONLY, async (cluster) => {
      const waitAfter = ({ Index }) =>
        send(followerOf(cluster), "variables.read", { path: "a", index: String(Index) });
      const waiting = waitAfter(await put(cluster, "a", { n: "1" }));
      await put(cluster, "other", { n: "1" });
      await ask(cluster, "keyring.rotate", { full: "true" });
      await cluster.advance("1s");
      await put(cluster, "a", { n: "2" });
      const woken = await cluster.clock.run(waiting);
      expect(woken.body.Items).to.eql({ n: "2" });

      const waitingAgain = waitAfter(woken);
      expect((await ask(cluster, "variables.delete", { path: "a" })).status).to.equal(204);
      expect((await cluster.clock.run(waitingAgain)).status).to.equal(404);
    }),
  );

  it(
    "are never in the clear in the log, a snapshot or the remembered results",
    story(SERVERS_ONLY, async (cluster) => {
      const log = logOf(cluster.leader);
      const Items = { "planted-key": "planted-value" };
      await put(cluster, "findable", Items);
      expect(await put(cluster, "findable", Items, { cas: "0" })).to.deep.nested.include({
        status: 409,
        "body.Items": Items,
      });
      await put(cluster, "findable", Items, { "lock-acquire": "" });
      await ask(cluster, "keyring.rotate", { full: "true" });
      await cluster.advance("1s");

      for (const parts of [
        log,
        [...cluster.leader.state.snapshot()],
        [pack([...cluster.tables.requests.scan()])],
      ]) {
        const text = Buffer.concat(parts).toString("latin1");
        expect(text).to.include("findable").and.not.include("planted");
      }
    }),
  );
});

describe("a check-and-set write", () => {
  const race = (at, { Index }) =>
    send(at, "variables.put", { path: "a", cas: String(Index) }, { Items: { n: "2" } });

  it(
    "succeeds once when its leader dies between the commit and the reply",
    story(SERVERS_ONLY, async (cluster) => {
      const first = await put(cluster, "a", { n: "1" });
      const { leader } = cluster;
      let committedAt;
      atNextChange(leader, () => {
        committedAt = leader.state.index;
        leader.crash();
      });
      const { status, body } = await cluster.clock.run(race(followerOf(cluster), first));
      expect([status, body.ModifyIndex, body.Items]).to.eql([200, committedAt, { n: "2" }]);
      expect(await read(cluster, "a")).to.eql(body);
    }),
  );

  it(
    "is of unknown outcome when it commits but no leader is left to say so",
    story(SERVERS_ONLY, async (cluster) => {
      const first = await put(cluster, "a", { n: "1" });
      const asked = followerOf(cluster);
      const others = cluster.servers.filter((server) => server !== asked);
      atNextChange(cluster.leader, () => others.forEach((server) => server.crash()));
      expect((await cluster.clock.run(rejection(race(asked, first)))).code).to.equal("outcome-unknown");

      for (const server of others) server.start();
      await cluster.until("a new leader", () => true);
      expect((await read(cluster, "a")).Items).to.eql({ n: "2" });
    }),
  );

  it(
    "is said not to have been applied only when it never will be",
    story(SERVERS_ONLY, async (cluster) => {
      const first = await put(cluster, "a", { n: "1" });
      const asked = followerOf(cluster);
      cluster.network.isolate(asked.name);
      await cluster.advance("5s");
      expect((await cluster.clock.run(rejection(race(asked, first)))).code).to.equal("unavailable");

      cluster.network.heal();
      await cluster.advance("20s");
      expect(await read(cluster, "a")).to.eql(first.body);
    }),
  );

  it(
    "goes through when a rotation overtakes it",
    story(SERVERS_ONLY, async (cluster) => {
      const first = await put(cluster, "a", { n: "1" });
      const rotating = send(cluster.leader, "keyring.rotate", {});
      // So that it has made its key, and proposed it.
      await cluster.clock.advance(0);
      const both = [rotating, race(cluster.leader, first)];
      const [rotated, written] = await cluster.clock.run(Promise.all(both));
      expect(written.status).to.equal(200);
      expect(cluster.tables.variables.count("key", rotated.body.Key.KeyID)).to.equal(1);
    }),
  );
});

describe("a lock", () => {
  const TERMS = { TTL: "10s", LockDelay: "5s" };

  it(
    "shows its ID only to its holder, and lasts as long as it is renewed, with no log entry",
    story(SERVERS_ONLY, async (cluster) => {
      const { Lock } = (await lock(cluster, "acquire", TERMS)).body;
      const others = [
        await lock(cluster, "acquire"),
        await ask(cluster, "variables.list"),
        await read(cluster, "l"),
      ];
      expect(others[0].status).to.equal(409);
      expect(JSON.stringify(others)).to.include('"TTL":"10s"').and.not.include(Lock.ID);
      expect((await rejection(lock(cluster, "renew", { ID: "guess" }))).code).to.equal("conflict");

      const log = logOf(cluster.leader);
      for (let i = 0; i < 5; i++) {
        await cluster.advance("9s");
        expect((await lock(cluster, "renew", Lock)).body.Lock).to.eql(Lock);
      }
      expect(log).to.eql([]);
      await lock(cluster, "release", Lock);
      expect((await lock(cluster, "acquire")).body.Lock).to.include({ TTL: "15s", LockDelay: "15s" });
    }),
  );

  it(
    "needs no body, and keeps its terms when it is acquired again, but for those that are given",
    story(SERVERS_ONLY, async (cluster) => {
      const { ID } = (await ask(cluster, "variables.put", { path: "l", "lock-acquire": "" })).body.Lock;
      const termsAfter = async (given) => (await lock(cluster, "acquire", { ID, ...given })).body.Lock;
      expect(await termsAfter({ TTL: "1h" })).to.eql({ ID, TTL: "1h0m0s", LockDelay: "15s" });
      expect(await termsAfter({ TTL: 0, LockDelay: "1s" })).to.eql({ ID, TTL: "1h0m0s", LockDelay: "1s" });
      expect(await termsAfter({ TTL: "" })).to.eql({ ID, TTL: "1h0m0s", LockDelay: "1s" });
    }),
  );

  it(
    "is renewed with its variable sent back whole, and not with other items",
    story(SERVERS_ONLY, async (cluster) => {
      const { body } = await put(cluster, "l", { a: "1", b: "2" }, { "lock-acquire": "" });
      const renew = (Items) =>
        ask(cluster, "variables.put", { path: "l", "lock-renew": "" }, { ...body, Items });
      expect((await renew({ b: "2", a: "1" })).body).to.eql(body);
      expect((await rejection(renew({ a: "1" }))).message).to.include("cannot change the variable's items");
    }),
  );

  it(
    "lapses after twice its TTL, and is free only after its delay",
    story(SERVERS_ONLY, async (cluster) => {
      await put(cluster, "l", { k: "v" });
      const { Lock } = (await lock(cluster, "acquire", TERMS)).body;
      await cluster.advance("10s");
      await ask(cluster, "keyring.rotate", { full: "true" });
      await cluster.advance("11s");
      expect((await rejection(lock(cluster, "renew", Lock))).message).to.include("lapsed");
      await cluster.advance("3s");
      expect((await lock(cluster, "acquire")).status).to.equal(409);
      await cluster.advance("2s");
      expect(await lock(cluster, "acquire")).to.deep.nested.include({
        status: 200,
        "body.Items": { k: "v" },
      });
    }),
  );

  it(
    "gets its whole time again from a new leader, and no renewal from the old one",
    story(SERVERS_ONLY, async (cluster) => {
      const { Lock } = (await lock(cluster, "acquire", TERMS)).body;
      await cluster.advance("15s");
      const old = cluster.leader;
      cluster.network.isolate(old.name);
      const renewal = rejection(send(old, "variables.put", { path: "l", "lock-renew": "" }, { Lock }));
      await cluster.until("a new leader", () => cluster.servers.some((one) => one.leads && one !== old));
      await cluster.advance("24s");
      expect((await renewal).code).to.be.oneOf(["unavailable", "outcome-unknown"]);
      expect(cluster.tables.variables.count("lock", "held")).to.equal(1);
      await cluster.advance("2s");
      expect(cluster.tables.variables.count("lock", "held")).to.equal(0);
    }),
  );

  it(
    "is given to whoever asked for it when the leader dies before it can reply",
    story(SERVERS_ONLY, async (cluster) => {
      const { leader } = cluster;
      atNextChange(leader, () => leader.crash());
      const { body } = await lock(cluster, "acquire");
      expect((await lock(cluster, "release", body.Lock)).status).to.equal(200);
    }),
  );
});

describe("the keyring", () => {
  it(
    "encrypts everything again in bounded entries, through a failover and beside other writes",
    story(SERVERS_ONLY, async (cluster) => {
      const paths = Array.from({ length: 40 }, (_, i) => `v${i}`);
      const write = (path, k) => send(followerOf(cluster), "variables.put", { path }, { Items: { k } });
      const written = await cluster.clock.run(
        Promise.all(paths.map((path) => write(path, path.repeat(15_000)))),
      );
      const [{ KeyID: id }] = (await ask(cluster, "keyring.list")).body;
      const { leader } = cluster;
      const log = logOf(followerOf(cluster));
      let overtaking;
      atNextChange(leader, () => {
        leader.crash();
        overtaking = Promise.all(paths.slice(0, 5).map((path) => write(path, "newer")));
      });
      await ask(cluster, "keyring.rotate", { full: "true" });
      await cluster.until("the old key to be unused", () => cluster.tables.variables.count("key", id) === 0);
      written.splice(0, 5, ...(await cluster.clock.run(overtaking)));

      expect(await states(cluster)).to.eql(["inactive", "active"]);
      await ask(cluster, "keyring.remove", { id });
      for (const { body } of written) expect(await read(cluster, body.Path)).to.eql(body);
      expect(Math.max(...log.map(({ length }) => length))).to.be.within(200_000, 350_000);
    }),
  );

  it(
    "replaces a key that has grown old, and removes it once nothing uses it",
    story(SERVERS_ONLY, async (cluster) => {
      await put(cluster, "a", { k: "v" });
      await cluster.advance("4m");
      expect(await states(cluster)).to.eql(["active"]);
      await cluster.advance("5m");
      expect(await states(cluster)).to.eql(["active", "prepublished"]);
      await cluster.advance("4m");
      expect(await states(cluster)).to.eql(["inactive", "active"]);
      await put(cluster, "a", (await read(cluster, "a")).Items);
      await cluster.advance("1s");
      expect(await states(cluster)).to.eql(["active"]);
    }),
  );
});
