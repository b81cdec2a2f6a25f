import { explain, hours, minutes, seconds } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { writtenJob } from "@drover/model/testing";
import { expect } from "chai";
import { copyRootKeys, restoreBackup, saveBackup } from "./backups.js";
import { instantRsa } from "./rsa.js";
import { story } from "./story.js";

const SMALL = { servers: 1, clients: 1 };
const GUARDED = { ...SMALL, settings: { acl: { shortestTtl: minutes(1), longestTtl: hours(24) } } };
const EXPOSED = { Identity: { Env: true } };
const brief = (more) => ({ Identities: [{ Name: "a", TTL: seconds(60), Env: true, File: true, ...more }] });

const partOf = (jwt, index) => JSON.parse(Buffer.from(jwt.split(".")[index], "base64url").toString());
const tokenOf = (run, name = "NOMAD_TOKEN") => run.spec.env[name];
const publishedBy = async (cluster) => (await cluster.ask("identity.keys")).keys.map(({ kid }) => kid);
const opens = (cluster, token) =>
  cluster.ask("rights.read", { token }).then(
    () => true,
    (error) => (error.code === "forbidden" ? false : Promise.reject(error)),
  );

async function start(cluster, id, task, parts = {}) {
  await cluster.register(writtenJob(id, { task, ...parts }));
  return runOf(cluster, id);
}

async function runOf(cluster, id) {
  const find = () => cluster.tasks.find(({ spec }) => spec.origin.jobId.startsWith(id));
  await cluster.until("the task to start", () => find() !== undefined);
  return find();
}

async function fileOf(cluster, { spec }) {
  const folder = cluster.clients[0].disk.folderOf(spec.allocationId);
  return Buffer.from((await folder.read("main/secrets/nomad_a.jwt", 0, 4096)).data).toString();
}

async function stop(cluster, id) {
  await cluster.ask("jobs.stop", { params: { id } });
  await cluster.until("its end", () => cluster.statuses(id).join() === "complete");
}

describe("a workload's token", () => {
  it(
    "has Nomad's claims, and is signed only for a task that is given it",
    story({ clients: 1, settings: { oidcIssuer: "https://id.example.com/" } }, async (cluster) => {
      const { sign } = instantRsa;
      let signatures = 0;
      instantRsa.sign = (...what) => (signatures++, sign(...what));
      try {
        const plain = await start(cluster, "plain", { Identities: [{ Name: "unseen" }] });
        expect([signatures, Object.keys(plain.spec.env).filter((name) => /TOKEN|UNIX/.test(name))]).to.eql([
          0,
          [],
        ]);
        const run = await start(cluster, "web", {
          ...EXPOSED,
          ...brief({ Name: "a-b", Audience: ["x", "y"] }),
        });
        expect(signatures).to.equal(2);

        const [kid] = await publishedBy(cluster);
        const { iat, jti, ...claims } = partOf(tokenOf(run), 1);
        expect(partOf(tokenOf(run), 0)).to.eql({ alg: "RS256", kid, typ: "JWT" });
        expect(claims).to.eql({
          aud: "nomadproject.io",
          iss: "https://id.example.com/",
          nbf: iat,
          nomad_allocation_id: run.spec.allocationId,
          nomad_job_id: "web",
          nomad_namespace: "default",
          nomad_task: "main",
          sub: "global:default:web:app:main:default",
        });
        const named = partOf(tokenOf(run, "NOMAD_TOKEN_a-b"), 1);
        expect([named.aud, named.exp - named.iat, named.jti === jti]).to.eql([["x", "y"], 60, false]);
        expect((await cluster.ask("identity.discovery")).jwks_uri).to.equal(
          "https://id.example.com/.well-known/jwks.json",
        );
      } finally {
        instantRsa.sign = sign;
      }
    }),
  );

  it(
    "opens the API only as it was signed, for our audience, and until it expires",
    story(SMALL, async (cluster) => {
      const Identities = [
        { Name: "a", Env: true, TTL: seconds(60) },
        { Name: "vault", Env: true, Audience: ["vault.io"] },
      ];
      const run = await start(cluster, "web", { ...EXPOSED, Identities });
      const [head, body, signature] = tokenOf(run).split(".");
      const changed = (index, more) =>
        Buffer.from(JSON.stringify({ ...partOf(tokenOf(run), index), ...more })).toString("base64url");
      for (const token of [
        tokenOf(run, "NOMAD_TOKEN_vault"),
        [head, changed(1, { nomad_job_id: "other" }), signature].join("."),
        [changed(0, { alg: "none" }), body, ""].join("."),
        [changed(0, { kid: "unknown" }), body, signature].join("."),
        [head, body, signature.slice(0, 9)].join("."),
        "a.b.c",
        ".",
      ])
        expect(await opens(cluster, token), token).to.equal(false);
      expect(await opens(cluster, tokenOf(run, "NOMAD_TOKEN_a"))).to.equal(true);
      await cluster.advance("61s");
      expect([
        await opens(cluster, tokenOf(run, "NOMAD_TOKEN_a")),
        await opens(cluster, tokenOf(run)),
      ]).to.eql([false, true]);
    }),
  );

  it(
    "is good while its task shuts down, and ends with its allocation, as does a query that it holds open",
    story(SMALL, async (cluster) => {
      const token = tokenOf(await start(cluster, "web", { ...EXPOSED, ShutdownDelay: seconds(10) }));
      await cluster.ask("jobs.stop", { params: { id: "web" } });
      await cluster.advance("5s");
      expect(await opens(cluster, token)).to.equal(true);
      let refusal;
      cluster.send("rights.read", { token, params: { index: "999999" } }).catch((error) => (refusal = error));
      await cluster.advance("6s");
      expect([cluster.statuses("web"), refusal?.code]).to.eql([["complete"], "forbidden"]);
    }),
  );

  for (const [kind, job, launch] of [
    ["a job's", {}, undefined],
    ["a dispatched child's", { Type: "batch", ParameterizedJob: {} }, "jobs.dispatch"],
    ["a periodic child's", { Type: "batch", Periodic: { Spec: "0 0 1 1 *" } }, "jobs.forceLaunch"],
  ] as const)
    it(
      `lets ${kind} task read its own variables, and do what the policies of its job allow`,
      story(GUARDED, async (cluster) => {
        cluster.token = (await cluster.ask("acl.bootstrap")).SecretID;
        const own = ["nomad/jobs", "nomad/jobs/web", "nomad/jobs/web/app", "nomad/jobs/web/app/main"];
        const others = ["nomad/jobs/db", "nomad/jobs/web/app/other", "shared", "theirs"];
        for (const path of [...own, ...others])
          await cluster.ask("variables.put", { params: { path }, body: { Items: { k: "v" } } });
        await cluster.register(writtenJob("web", { job, task: EXPOSED }));
        if (launch) await cluster.ask(launch, { params: { id: "web" }, body: {} });
        const token = tokenOf(await runOf(cluster, "web"));
        const listed = async () => (await cluster.ask("variables.list", { token })).map(({ Path }) => Path);
        expect(await listed()).to.eql(own);
        const params = { path: own[1] };
        expect((await cluster.ask("variables.read", { token, params })).Items).to.eql({ k: "v" });
        expect((await rejection(cluster.ask("variables.delete", { token, params }))).code).to.equal(
          "forbidden",
        );

        for (const [name, Task] of [
          ["shared", "main"],
          ["theirs", "other"],
        ]) {
          const Rules = `namespace "default" { variables { path "${name}" { capabilities = ["read"] } } }`;
          const JobACL = { Namespace: "default", JobID: "web", Group: "app", Task };
          await cluster.ask("aclPolicies.apply", { params: { name }, body: { Name: name, Rules, JobACL } });
        }
        expect(await listed()).to.eql([...own, "shared"]);
      }),
    );
});

describe("a task that is given a token", () => {
  it(
    "does not have it quoted in its events or the log",
    story(SMALL, async (cluster) => {
      cluster.clients[0].driver.script = ({ env }) => {
        throw new Error(`no ${env.NOMAD_TOKEN}`);
      };
      await cluster.register(writtenJob("web", { task: EXPOSED }));
      await cluster.advance("2s");
      const shown = JSON.stringify([cluster.allocations("web"), cluster.trace]);
      expect(shown).to.include("no <token>").and.not.include("eyJ");
    }),
  );

  it(
    "still cleans up after an allocation that was lost",
    story(SMALL, async (cluster) => {
      const job = writtenJob("web");
      const { Tasks } = job.TaskGroups[0];
      Tasks.push({ ...Tasks[0], ...EXPOSED, Name: "clean", Lifecycle: { Hook: "poststop" } });
      await cluster.register(job);
      await runOf(cluster, "web");
      const [client] = cluster.clients;
      client.crash();
      await cluster.until("its loss", () => cluster.statuses("web").includes("lost"), "2m");
      client.start();
      const clean = () => client.driver.runs.find(({ spec }) => spec.taskName === "clean");
      await cluster.until("the cleaning", () => clean() !== undefined);
      expect(await opens(cluster, tokenOf(clean()))).to.equal(false);
    }),
  );
});

describe("a token that expires", () => {
  it(
    "is renewed in time although its node's clock is set back",
    story(SMALL, async (cluster) => {
      const run = await start(cluster, "web", brief({}));
      cluster.clients[0].skew(-3_600_000);
      await cluster.advance("61s");
      expect(await opens(cluster, await fileOf(cluster, run))).to.equal(true);
    }),
  );

  it(
    "is renewed in its file within half of its life, with a signal if the task asks",
    story(SMALL, async (cluster) => {
      const run = await start(cluster, "web", brief({ ChangeMode: "signal", ChangeSignal: "sighup" }));
      await cluster.advance("23s");
      expect([await fileOf(cluster, run), run.signals]).to.eql([tokenOf(run, "NOMAD_TOKEN_a"), []]);
      await cluster.advance("8s");
      expect(run.signals).to.eql(["SIGHUP"]);
      await cluster.advance("5m");
      expect([await opens(cluster, await fileOf(cluster, run)), cluster.tasks]).to.eql([true, [run]]);
    }),
  );

  it(
    "restarts a task that asks, outside its restart policy and never during its shutdown",
    story(SMALL, async (cluster) => {
      const task = {
        ...brief({ ChangeMode: "restart" }),
        RestartPolicy: { Attempts: 0 },
        ShutdownDelay: minutes(2),
      };
      const first = await start(cluster, "web", task);
      await cluster.advance("31s");
      const [second] = cluster.tasks;
      expect(second.spec.allocationId).to.equal(first.spec.allocationId);
      expect(tokenOf(second, "NOMAD_TOKEN_a"))
        .to.equal(await fileOf(cluster, second))
        .and.not.equal(tokenOf(first, "NOMAD_TOKEN_a"));
      await cluster.ask("jobs.stop", { params: { id: "web" } });
      await cluster.advance("110s");
      expect(cluster.tasks).to.eql([second]);
    }),
  );

  it(
    "serves a restarted agent that has no server, and is renewed once one is back",
    story(SMALL, async (cluster) => {
      const task = { ...brief({}), RestartPolicy: { Delay: seconds(1) } };
      const first = await start(cluster, "web", task);
      await cluster.advance("1s");
      const [[server], [client]] = [cluster.servers, cluster.clients];
      server.crash();
      client.crash();
      client.start();
      await cluster.advance("2m");
      expect(cluster.tasks).to.eql([first]);
      first.exit(1);
      await cluster.advance("5s");
      const [second] = cluster.tasks;
      expect(tokenOf(second, "NOMAD_TOKEN_a")).to.equal(tokenOf(first, "NOMAD_TOKEN_a"));
      server.start();
      await cluster.advance("15s");
      expect([await opens(cluster, await fileOf(cluster, second)), cluster.tasks]).to.eql([true, [second]]);
    }),
  );

  it(
    "reaches each of many tasks that start at once",
    story(SMALL, async (cluster) => {
      const task = { ...brief({}), Resources: { CPU: 10, MemoryMB: 10 } };
      await start(cluster, "web", task, { group: { Count: 40, EphemeralDisk: { SizeMB: 101 } } });
      await cluster.advance("1s");
      expect(new Set(cluster.tasks.map((run) => tokenOf(run, "NOMAD_TOKEN_a"))).size).to.equal(40);
    }),
  );
});

describe("a signing key", () => {
  const signerOf = (run) => partOf(tokenOf(run), 0).kid;

  it(
    "is published before it signs, and stays until the last allocation that may hold its tokens has ended",
    story(SMALL, async (cluster) => {
      await start(cluster, "plain", {});
      const old = await start(cluster, "old", EXPOSED);
      await cluster.advance("6m");
      const [next] = (await publishedBy(cluster)).filter((kid) => kid !== signerOf(old));
      expect(signerOf(await start(cluster, "early", EXPOSED))).to.equal(signerOf(old));
      await stop(cluster, "early");
      await cluster.advance("5m");
      expect(signerOf(await start(cluster, "new", EXPOSED))).to.equal(next);
      await cluster.advance("3m");
      expect(await opens(cluster, tokenOf(old))).to.equal(true);
      await stop(cluster, "old");
      await cluster.advance("2m");
      expect(await publishedBy(cluster))
        .to.include(next)
        .and.not.include(signerOf(old));
    }),
  );

  it(
    "takes over at the time that an operator gives",
    story(SMALL, async (cluster) => {
      await cluster.advance("1s");
      const params = { publish_time: String(cluster.clock.now() + seconds(30)) };
      const refusal = await rejection(cluster.ask("keyring.rotate", { params: { ...params, full: "true" } }));
      expect(refusal.message).to.include("cannot be prepublished and full rotated");
      const { Key } = await cluster.ask("keyring.rotate", { params });
      await cluster.ask("keyring.rotate", { params: { full: "true" } });
      const stateOf = async () =>
        (await cluster.ask("keyring.list")).find(({ KeyID }) => KeyID === Key.KeyID).State;
      await cluster.advance("29s");
      expect([await stateOf(), (await publishedBy(cluster)).length]).to.eql(["prepublished", 3]);
      await cluster.advance("2s");
      expect(signerOf(await start(cluster, "web", EXPOSED))).to.equal(Key.KeyID);
    }),
  );

  it(
    "is removed from under a task only by force, and the task's next run has a good token",
    story(SMALL, async (cluster) => {
      const run = await start(cluster, "web", EXPOSED);
      await cluster.ask("keyring.rotate");
      const params = { id: signerOf(run) };
      expect(explain(await rejection(cluster.ask("keyring.remove", { params })))).to.include(
        run.spec.allocationId,
      );
      await cluster.ask("keyring.remove", { params: { ...params, force: "true" } });
      expect(await opens(cluster, tokenOf(run))).to.equal(false);
      run.exit(1);
      expect(await opens(cluster, tokenOf(await runOf(cluster, "web")))).to.equal(true);
    }),
  );

  for (const [title, hasRootKey] of [
    ["goes with a backup into another cluster, and signs on there", true],
    ["is replaced, with a warning, by a restore that lacks its root key", false],
  ])
    it(
      title,
      story(SMALL, async (cluster) => {
        const run = await start(cluster, "web", EXPOSED);
        const backup = await cluster.clock.run(saveBackup(cluster.leader));
        const [server] = cluster.servers;
        server.wipe();
        server.start();
        await cluster.until("a new cluster", () => server.isUp);
        if (hasRootKey) copyRootKeys(backup, cluster.servers);
        await cluster.clock.run(restoreBackup(server, backup.chunks));
        const next = await start(cluster, "next", EXPOSED);
        expect(signerOf(next) === signerOf(run)).to.equal(hasRootKey);
        expect([await opens(cluster, tokenOf(run)), await opens(cluster, tokenOf(next))]).to.eql([
          hasRootKey,
          true,
        ]);
        expect(/warn .*signing keys.*keystore/.test(cluster.trace.join("\n"))).to.equal(!hasRootKey);
      }),
    );
});
