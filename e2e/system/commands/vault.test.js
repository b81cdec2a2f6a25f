import { X509Certificate } from "node:crypto";
import { expect } from "chai";
import { Cluster } from "../../support/cluster.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { ONCE, quickTemplate, workloadsOf } from "../../support/workloads.js";
import { VaultServer } from "../vault/server.js";
import { addTokenRole, lookUp, prepareVault, trustCluster } from "../vault/set-up.js";

const WAYS = { "a token that servers make": { Policies: ["app"] }, "workload identity": {} };
const NOOP = { ChangeMode: "noop" };
const RECORD = `echo $VAULT_TOKEN >>local/tokens; ${IDLE}`;

describe("tasks that use a real Vault", () => {
  const vault = new VaultServer();
  const cluster = new Cluster();
  const { run, stop, read, holds, says, stateOf, eventsOf } = workloadsOf(cluster);
  let serversToken;

  const start = (id, task, { script = RECORD, status, group } = {}) =>
    run(shellJob(id, script, { task, group }), status);
  const tokenOf = (allocation) => read(allocation, "secrets/vault_token");
  const revoked = (token) => until("the token to be revoked", async () => !(await lookUp(vault, token)));
  const renewed = async (token) => {
    const { expire_time: before } = await lookUp(vault, token);
    await until("a renewal", async () => (await lookUp(vault, token)).expire_time !== before);
  };

  before(async () => {
    await vault.start();
    serversToken = await prepareVault(vault, { period: "5m" });
    await addTokenRole(vault, "cluster", { token_period: "12s" });
    const config = `vault {
      enabled          = true
      address          = "${vault.url}"
      token            = "${serversToken}"
      create_from_role = "cluster"
      default_identity {
        aud = ["vault.io"]
        ttl = "1h"
        extra_claims { place = "\${job.id}/\${task.name}@\${node.datacenter}" }
      }
    }`;
    const server = 'heartbeat_grace = "3s"\nmin_heartbeat_ttl = "6s"';
    await cluster.start({ config, server, client: 'template { vault_poll_interval = "1s" }' });
    await until("a signing key", async () => (await cluster.get("/.well-known/jwks.json")).keys.length > 0);
    const claim_mappings = { "/extra_claims/place": "place", vault_role: "asked" };
    await trustCluster(vault, cluster.server.url, {
      cluster: { token_period: "12s" },
      named: { claim_mappings },
      brief: { token_ttl: "2s", token_explicit_max_ttl: "4s" },
    });
    await vault.api("POST", "sys/mounts/pki", { type: "pki" });
    await vault.api("POST", "pki/root/generate/internal", { common_name: "test", key_type: "ec", ttl: "1h" });
    const role = { allow_any_name: true, key_type: "ec" };
    await vault.api("POST", "pki/roles/plain", role);
    await vault.api("POST", "pki/roles/leased", { ...role, generate_lease: true });
  });
  after(() => cluster.stop().finally(() => vault.stop()));

  for (const [i, [way, Vault]] of Object.entries(WAYS).entries())
    it(`get a secret by ${way}, see it change, and lose the token when they end`, async () => {
      await vault.api("POST", `one/db${i}`, { user: "ada" });
      await vault.api("POST", `two/data/db${i}`, { data: { password: "first" } });
      const text = `{{ with secret "one/db${i}" }}{{ .Data.user }}{{ end }}:{{ with secret "two/db${i}" }}{{ .Data.data.password }}{{ end }}`;
      const script = `echo $LOGIN $VAULT_TOKEN >>local/seen; ${IDLE}`;
      const Templates = [quickTemplate("secrets/env", `LOGIN=${text}`, { Envvars: true })];
      const app = await start(`app${i}`, { Vault, Templates }, { script });
      const token = tokenOf(app);
      await holds(app, "local/seen", `ada:first ${token}\n`);
      expect(await lookUp(vault, token)).to.deep.include({
        policies: ["app", "default"],
        path: Vault.Policies ? "auth/token/create/cluster" : "auth/jwt-nomad/login",
      });

      await vault.api("POST", `two/data/db${i}`, { data: { password: "second" } });
      await holds(app, "local/seen", `ada:first ${token}\nada:second ${token}\n`);
      await stop(app);
      await revoked(token);
      const shown = JSON.stringify([
        await cluster.get(`/v1/allocation/${app.ID}`),
        await cluster.get("/v1/agent/self"),
      ]);
      for (const secret of [token, serversToken, "second"])
        expect(shown + cluster.server.output + cluster.clients[0].output).not.to.include(secret);
    });

  it("get the items of their secret blocks, from either store, also in a command under the next agent", async () => {
    await vault.api("POST", "one/plain", { user: "ada" });
    await vault.api("POST", "two/data/versioned", { data: { port: 5432 } });
    const Secrets = [
      { Name: "one", Provider: "vault", Path: "one/plain" },
      { Name: "two", Provider: "vault", Path: "two/data/versioned", Config: { engine: "kv_v2" } },
    ];
    const script = `echo $LOGIN \${secret.two.port} >>local/seen; ${IDLE}`;
    const app = await start(
      "blocks",
      { Vault: {}, Secrets, Env: { LOGIN: "${secret.one.user}" } },
      { script },
    );
    await holds(app, "local/seen", "ada 5432\n");
    await cluster.clients[0].kill();
    await cluster.clients[0].start();
    const login = async () => (await cluster.server.exits(0, `alloc exec ${app.ID} printenv LOGIN`)).stdout;
    expect(await until("the task to be found again", login)).to.equal("ada\n");
    await stop(app);
  });

  it("stay pending and say why while a secret is missing or denied, and start when it appears", async () => {
    const wanting = (id, path) =>
      start(
        id,
        { Vault: {}, Templates: [quickTemplate("local/out", `{{ (secret "${path}").Data.word }}`)] },
        { status: "pending" },
      );
    const [patient, denied] = await Promise.all([
      wanting("patient", "one/late"),
      wanting("denied", "sys/config/cors"),
    ]);
    await says(
      patient,
      "Missing: vault.read(one/late). For vault.read(one/late): no secret exists at that path",
    );
    await says(denied, "Permission denied for vault.read(sys/config/cors): Vault answered 403");
    expect((await cluster.server.exits(0, `alloc status ${patient.ID}`)).stdout).to.include(
      "no secret exists",
    );
    expect((await stateOf(patient)).State).to.equal("pending");
    await vault.api("POST", "one/late", { word: "here" });
    await cluster.allocations("patient");
    expect(read(patient, "local/out")).to.equal("here");
  });

  it("list both versions of the store, and read a version by its number", async () => {
    for (const word of ["old", "new"]) await vault.api("POST", "two/data/team/b", { data: { word } });
    await vault.api("POST", "one/team/a", { word: "x" });
    const text = `{{ secrets "one/team" }} {{ secrets "two/team/" }} {{ secrets "two/metadata/team" }} {{ secrets "one/none" }}
      {{- with secret "two/data/team/b?version=1" }} {{ .Data.data.word }} {{ .Data.metadata.version }}{{ end }}`;
    const lister = await start("lister", { Vault: {}, Templates: [quickTemplate("local/out", text)] });
    expect(read(lister, "local/out")).to.equal("[a] [b] [b] [] old 1");
  });

  it("log in with their role and the servers' extra claims, and can do without the file or the variable", async () => {
    const [quiet, bare] = await Promise.all([
      start("quiet", { Vault: { Role: "named", Env: false } }),
      start("bare", { Vault: { DisableFile: true } }),
    ]);
    await holds(quiet, "local/tokens", "\n");
    expect((await lookUp(vault, tokenOf(quiet))).meta).to.include({
      place: "quiet/main@dc1",
      asked: "named",
    });
    expect(
      await until("the variable", () => lookUp(vault, read(bare, "local/tokens").trim())),
    ).to.have.property("id");
    expect(() => tokenOf(bare)).to.throw("ENOENT");
  });

  it("fail, in Vault's words, if it refuses them a token", async () => {
    const how = { status: "failed", group: ONCE };
    const [roleless, greedy] = await Promise.all([
      start("roleless", { Vault: { Role: "nobody" } }, how),
      start("greedy", { Vault: { Policies: ["servers"] } }, how),
    ]);
    expect(await eventsOf(roleless)).to.match(
      /failed to derive vault token: .*role "nobody" could not be found/,
    );
    expect(await eventsOf(greedy)).to.match(/failed to derive vault token: .*"servers" is disallowed/);
  });

  it("get another token before theirs runs out, and are told by their change_mode", async () => {
    const trap = `trap 'cat secrets/vault_token >>local/tokens; echo >>local/tokens' USR1; echo $VAULT_TOKEN >>local/tokens
      for i in $(seq 6000); do sleep 0.1; done`;
    const [restarted, signalled, unmoved, lapsing] = await Promise.all([
      start("restarted", { Vault: { Role: "brief" } }),
      start(
        "signalled",
        { Vault: { Role: "brief", ChangeMode: "signal", ChangeSignal: "sigusr1" } },
        { script: trap },
      ),
      start("unmoved", { Vault: { Role: "brief", ...NOOP } }),
      start("lapsing", { Vault: { Role: "brief", AllowTokenExpiration: true } }),
    ]);
    const seenBy = (allocation) => read(allocation, "local/tokens").trim().split("\n");
    for (const told of [restarted, signalled])
      await until("a second token", () => new Set(seenBy(told)).size > 1);
    await says(restarted, "Vault: new Vault token acquired");
    await until("a new file", () => tokenOf(unmoved) !== seenBy(unmoved)[0]);
    await revoked(tokenOf(lapsing));
    expect(seenBy(lapsing)).to.eql([tokenOf(lapsing)]);
    for (const one of [signalled, unmoved, lapsing]) expect((await stateOf(one)).Restarts).to.equal(0);
    await Promise.all([restarted, signalled, unmoved, lapsing].map(stop));
  });

  it("renew a lease, and are given a certificate again before it expires", async () => {
    await vault.api("PUT", "sys/policies/acl/minter", {
      policy: 'path "auth/token/create" { capabilities = ["update"] }',
    });
    const Templates = [
      quickTemplate(
        "local/child",
        '{{ with secret "auth/token/create" "ttl=10s" }}{{ .Auth.ClientToken }}{{ end }}',
        NOOP,
      ),
      quickTemplate(
        "local/cert",
        '{{ with pkiCert "pki/issue/plain" "common_name=a" "ttl=12s" }}{{ .Cert }}{{ end }}',
        NOOP,
      ),
    ];
    const holder = await start("holder", { Vault: { Policies: ["app", "minter"] }, Templates });
    const [child, first] = [read(holder, "local/child"), read(holder, "local/cert")];
    await renewed(child);
    await until("another certificate", () => read(holder, "local/cert") !== first);
    const [old, next] = [first, read(holder, "local/cert")].map((pem) =>
      Date.parse(new X509Certificate(pem).validTo),
    );
    expect(next - 12_000, "when the second was issued").to.be.below(old);
    expect(read(holder, "local/child")).to.equal(child);
    await stop(holder);
  });

  it("get a new token, and new leases, when theirs is revoked", async () => {
    await vault.api("POST", "one/word", { word: "x" });
    const text =
      '{{ (secret "one/word").Data.word }}{{ (secret "pki/issue/leased" "common_name=a" "ttl=10m").Data.serial_number }}';
    const robbed = await start("robbed", {
      Vault: NOOP,
      Templates: [quickTemplate("local/out", text, NOOP)],
    });
    const [token, first] = [tokenOf(robbed), read(robbed, "local/out")];
    await vault.api("POST", "auth/token/revoke", { token });
    await until("new credentials", () => tokenOf(robbed) !== token && read(robbed, "local/out") !== first);
    await stop(robbed);
  });

  it("are restarted once for a new token, and on its leases", async () => {
    const text = 'SERIAL={{ (secret "pki/issue/leased" "common_name=a" "ttl=10m").Data.serial_number }}';
    // By itself, it would change long after the restart.
    const Templates = [{ DestPath: "secrets/env", EmbeddedTmpl: text, Envvars: true, Wait: { Min: "1m" } }];
    const script = `echo $VAULT_TOKEN $SERIAL >>local/seen; ${IDLE}`;
    const renewing = await start("renewing", { Vault: { Role: "brief" }, Templates }, { script });
    const runs = () =>
      read(renewing, "local/seen")
        .trim()
        .split("\n")
        .map((line) => line.split(" "));
    await until("a second run", () => runs().length > 1);
    await stop(renewing);
    for (const column of [0, 1])
      expect(new Set(runs().map((one) => one[column])).size).to.equal(runs().length);
  });

  it("keep their token when Vault says that another, which they name, is bad", async () => {
    await vault.api("PUT", "sys/policies/acl/nosy", {
      policy: 'path "auth/token/lookup" { capabilities = ["update"] }',
    });
    const Templates = [quickTemplate("local/out", '{{ secret "auth/token/lookup" "token=gone" }}')];
    const nosy = await start("nosy", { Vault: { Policies: ["nosy"] }, Templates }, { status: "pending" });
    await says(nosy, "bad token");
    await renewed(tokenOf(nosy));
    const { keys } = (await vault.get("auth/token/accessors?list=true")).data;
    const all = await Promise.all(
      keys.map((accessor) => vault.api("POST", "auth/token/lookup-accessor", { accessor }).catch(() => {})),
    );
    expect(all.filter((one) => one?.data.meta?.JobID === "nosy")).to.have.length(1);
  });

  it("get another token if one that may lapse does so before they start", async () => {
    const Templates = [quickTemplate("local/out", '{{ (secret "one/slow").Data.word }}')];
    const slow = await start(
      "slow",
      { Vault: { Role: "brief", AllowTokenExpiration: true }, Templates },
      { status: "pending" },
    );
    await revoked(await until("a token", () => tokenOf(slow)));
    await vault.api("POST", "one/slow", { word: "here" });
    await cluster.allocations("slow");
  });

  it("stay up through an outage and the agents' deaths, and then renew and revoke by themselves", async () => {
    // Long enough to outlast the outage on a busy machine.
    await addTokenRole(vault, "cluster", { token_period: "30s" });
    await vault.api("POST", "auth/jwt-nomad/role/cluster", { role_type: "jwt", token_period: "30s" });
    const issue = (field) =>
      `{{ with secret "pki/issue/leased" "common_name=a" "ttl=10m" }}{{ .Data.${field} }}{{ end }}`;
    const Templates = [
      quickTemplate("local/a", issue("serial_number")),
      quickTemplate("local/b", issue("serial_number")),
    ];
    const ways = Object.values(WAYS);
    const [steady, leaving] = await Promise.all([
      Promise.all(ways.map((Vault, i) => start(`steady${i}`, { Vault, Templates }))),
      Promise.all(ways.map((Vault, i) => start(`leaving${i}`, { Vault }))),
    ]);
    const prepared = shellJob("prepared", IDLE);
    const [main] = prepared.TaskGroups[0].Tasks;
    prepared.TaskGroups[0].Tasks.push({
      ...main,
      Name: "init",
      Config: { command: "true" },
      Lifecycle: { Hook: "prestart" },
      Vault: {},
    });
    const ofFinished = read(await run(prepared), "secrets/vault_token", "init");
    const [tokens, spent] = [steady.map((one) => tokenOf(one)), leaving.map((one) => tokenOf(one))];
    const serials = steady.map((one) => read(one, "local/a"));
    expect(steady.map((one) => read(one, "local/b"))).to.eql(serials);

    await vault.kill();
    await Promise.all(leaving.map(stop));
    const agents = [...cluster.servers, ...cluster.clients];
    await Promise.all(agents.map((agent) => agent.kill()));
    await Promise.all(agents.map((agent) => agent.start()));
    const waiting = await Promise.all(
      ways.map((Vault, i) => start(`waiting${i}`, { Vault }, { status: "pending" })),
    );
    for (const one of waiting) await says(one, "Waiting for a Vault token: cannot");
    await vault.resume();

    await Promise.all([
      ...[ofFinished, ...tokens].map(renewed),
      ...spent.map(revoked),
      ...waiting.map(({ JobID }) => cluster.allocations(JobID)),
    ]);
    expect(steady.map(tokenOf)).to.eql(tokens);
    expect(steady.map((one) => read(one, "local/a"))).to.eql(serials);
    for (const one of steady) expect(await stateOf(one)).to.include({ State: "running", Restarts: 0 });
  });

  it("are served by servers that renew their own token, and show when", async () => {
    const gauges = async () =>
      Object.fromEntries((await cluster.get("/v1/metrics")).Gauges.map(({ Name, Value }) => [Name, Value]));
    await until("a renewal", async () => "nomad.nomad.vault.token_last_renewal" in (await gauges()));
    const { "nomad.nomad.vault.token_last_renewal": last, "nomad.nomad.vault.token_next_renewal": next } =
      await gauges();
    expect(last).to.be.within(0, 150_000);
    expect(last + next).to.be.within(120_000, 151_000);
    expect(await lookUp(vault, serversToken)).to.have.property("last_renewal");
  });

  it("lose the tokens that servers made when their node goes down, and do not wait for more once it is back", async () => {
    await addTokenRole(vault, "cluster");
    const job = shellJob("stranded", IDLE, {
      task: { Vault: { Policies: ["app"] } },
      group: { RestartPolicy: { Delay: "10m" } },
    });
    const [main] = job.TaskGroups[0].Tasks;
    job.TaskGroups[0].Tasks.push({
      ...main,
      Name: "after",
      Config: { command: "true" },
      Lifecycle: { Hook: "poststop" },
    });
    const token = tokenOf(await run(job));
    await cluster.clients[0].kill();
    await revoked(token);
    await until("all to be lost", async () =>
      (await cluster.get("/v1/allocations")).every(
        ({ ClientStatus }) => !["pending", "running"].includes(ClientStatus),
      ),
    );
    await cluster.clients[0].start();
    // A new allocation starts only once those that were lost have ended.
    await cluster.allocations("stranded");
  });
});
