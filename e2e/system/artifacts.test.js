// Artifacts that need other programs: git, the decompressors, openssl, and moto for S3.
import { execFileSync, execSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import http from "node:http";
import https from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { expect } from "chai";
import { Agent } from "../support/agent.js";
import { Cluster } from "../support/cluster.js";
import { shellJob } from "../support/jobs.js";
import { freePorts } from "../support/ports.js";
import { until } from "../support/waiting.js";
import { GitServer } from "./artifacts/git-server.js";
import { install } from "./debian.js";
import { Moto } from "./ecs/moto.js";
import { INSTALL_TIMEOUT_MS } from "./workbench.js";

/** Stands in for ssh and its server: it notes the key, and runs git's command here. */
const FAKE_SSH = `#!/bin/sh
for word; do [ "$before" = -i ] && cp -p "$word" "$HOME/key-used"; before=$word; done
exec sh -c "$word"`;

describe("artifacts", () => {
  const cluster = new Cluster();
  const moto = new Moto();
  const at = (...steps) => join(cluster.root, ...steps);
  const git = new GitServer(at("repositories"), "me:hu$h");
  const servers = [];
  const tunnels = [];
  let agent, files, secure, first;
  let jobs = 0;

  async function listen(server) {
    servers.push(server);
    await once(server.listen(0, "127.0.0.1"), "listening");
    return server.address().port;
  }

  async function submit(Artifacts, task) {
    const id = `job${++jobs}`;
    const group = {
      RestartPolicy: { Attempts: 0, Mode: "fail" },
      ReschedulePolicy: { Attempts: 0, Unlimited: false },
    };
    await cluster.register(shellJob(id, "true", { type: "batch", group, task: { Artifacts, ...task } }));
    return id;
  }

  /** Gives the task's `local` folder, a way to read it, and the reason if the download failed. */
  async function attempt(GetterSource, { task, ...artifact } = {}) {
    const id = await submit([{ GetterSource, ...artifact }], task);
    const { ID, TaskStates } = await until(`${id} to end`, async () =>
      (await cluster.get(`/v1/job/${id}/allocations`)).find(({ ClientStatus }) =>
        /complete|failed/.test(ClientStatus),
      ),
    );
    const local = join(agent.dataDir, "alloc", ID, "main/local");
    const failure = TaskStates.main.Events.find(
      ({ Type }) => Type === "Failed Artifact Download",
    )?.DisplayMessage;
    return { local, failure, read: (path) => failure ?? fs.readFileSync(join(local, path), "utf8") };
  }

  before(async function () {
    this.timeout(INSTALL_TIMEOUT_MS);
    await install("git", "bzip2", "xz-utils", "zstd", "zip", "openssl");
    await Promise.all([moto.start({ withEcs: false }), git.start()]);
    fs.chmodSync(cluster.root, 0o711);
    for (const folder of ["bin", "files/app", ".aws"]) fs.mkdirSync(at(folder), { recursive: true });
    fs.writeFileSync(at("bin/ssh"), FAKE_SSH, { mode: 0o755 });
    fs.writeFileSync(at("files/app/f"), "packed");
    fs.writeFileSync(at(".aws/credentials"), "[named]\naws_access_key_id = a\naws_secret_access_key = b\n");
    execSync(
      `for kind in gz bz2 xz zst; do tar -caf a.tar.$kind app; done; zip -qr a.zip app; xz < app/f > f.xz
       head -c 60 a.tar.xz > cut.txz
       openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out cert`,
      { cwd: at("files"), stdio: "pipe" },
    );
    const file = (name) => fs.readFileSync(at("files", name));
    const serve = ({ url }, response) => response.end(file(url));
    files = `http://127.0.0.1:${await listen(http.createServer(serve))}`;
    secure = await listen(https.createServer({ key: file("key"), cert: file("cert") }, serve));
    const proxy = http.createServer().on("connect", ({ url }, near) => {
      tunnels.push(url);
      const far = connect(secure, "127.0.0.1", () => near.write("HTTP/1.1 200 OK\r\n\r\n"));
      for (const socket of [near, far]) socket.on("error", () => socket.destroy());
      near.pipe(far).pipe(near);
    });
    const env = [
      `PATH=${at("bin")}:${process.env.PATH}`,
      `HOME=${cluster.root}`,
      "HOST_SYS=/nonexistent",
      `HTTPS_PROXY=127.0.0.1:${await listen(proxy)}`,
      `AWS_ENDPOINT_URL=${moto.url}`,
    ];
    agent = new Agent({
      name: "dev",
      root: cluster.root,
      ports: await freePorts(),
      flags: ["-dev"],
      config:
        'client {\noptions = { "driver.allowlist" = "raw_exec" }\nartifact {\nhttp_max_size = "1MB"\nset_environment_variables = "HOME"\n}\n}',
      host: { address: "127.0.0.1", launcher: ["env", "-i", ...env] },
    });
    cluster.servers.push(agent);
    await agent.start();

    first = git.commit("app", { "dir/version": "1" });
    git.git("app", "tag", "v1");
    git.git("app", "branch", "old");
    git.commit("app", { "dir/version": "2" });
    git.commit("private", { top: "private" }, { lib: ["../app", first] });
  });
  after(async () => {
    for (const server of servers) server.close().closeAllConnections();
    git.stop();
    await Promise.all([moto.stop(), agent?.kill("SIGTERM")]);
    await cluster.stop();
  });

  it("unpacks what tar, zip and each compressor make", async () => {
    for (const name of ["a.tar.gz", "a.tar.bz2", "a.tar.xz", "a.tar.zst", "a.zip"])
      expect((await attempt(`${files}/${name}`)).read("app/f"), name).to.equal("packed");
    expect((await attempt(`${files}/f.xz`)).read("f")).to.equal("packed");
    expect((await attempt(`${files}/cut.txz`)).failure).to.include("xz failed");
  });

  it("keeps to the limit in the agent's configuration", async () => {
    fs.writeFileSync(at("files/large"), Buffer.alloc(1_000_001));
    expect((await attempt(`${files}/large`)).failure).to.include("http_max_size, 1MB");
  });

  it("gives the files to the task's user with chown", async () => {
    const nobody = Number(execFileSync("id", ["-u", "nobody"]));
    for (const [Chown, uid] of [
      [true, nobody],
      [false, 0],
    ]) {
      const { local } = await attempt(`${files}/a.zip`, {
        Chown,
        RelativeDest: "local/x",
        task: { User: "nobody" },
      });
      expect(["x", "x/app", "x/app/f"].map((path) => fs.statSync(join(local, path)).uid)).to.eql([
        uid,
        uid,
        uid,
      ]);
    }
  });

  it("checks certificates unless it is insecure, directly and through a proxy", async () => {
    for (const host of [`127.0.0.1:${secure}`, "files.invalid"]) {
      expect((await attempt(`https://${host}/app/f`)).failure).to.include("self-signed certificate");
      expect((await attempt(`https://${host}/app/f`, { GetterInsecure: true })).read("f")).to.equal("packed");
    }
    expect(tunnels).to.eql(["files.invalid:443", "files.invalid:443"]);
  });

  it("clones a branch, a tag or a commit, whole or in part", async () => {
    const app = `git::http://${git.host}/app`;
    for (const ref of ["old", "v1", first])
      expect((await attempt(`${app}?ref=${ref}`)).read("dir/version"), ref).to.equal("1");
    expect((await attempt(`${app}//dir?ref=main`)).read("version")).to.equal("2");
    expect(
      (await attempt(`${app}//dir/version?ref=v1&depth=1`, { GetterMode: "file" })).read("version"),
    ).to.equal("1");
    const { local } = await attempt(app, { GetterOptions: { depth: "1" } });
    const inClone = (...args) => execFileSync("git", ["-C", local, ...args], { encoding: "utf8" });
    expect([inClone("rev-list", "--count", "HEAD"), inClone("status", "--short")]).to.eql(["1\n", ""]);
    expect((await attempt(`${app}?ref=nope`)).failure).to.include("nope");
  });

  it("logs in to a repository and gets its submodules, and keeps the password from events and files", async () => {
    const { read } = await attempt(`git::http://me:hu%24h@${git.host}/private`);
    expect([read("top"), read("lib/dir/version")]).to.eql(["private", "1"]);
    expect(read(".git/config")).to.include(`url = http://${git.host}/private`);
    const { failure } = await attempt(`git::http://me:wrong@${git.host}/private`);
    expect(failure).to.include("Authentication failed").and.not.include("wrong");
  });

  it("takes a repository's password to no other origin", async () => {
    const other = await new GitServer(git.root, git.login).start();
    const { failure } = await attempt(
      `git::http://me:hu%24h@${git.host}/moved-to/${other.host}/private`,
    ).finally(() => other.stop());
    expect(failure).to.include("git failed");
    expect(other.requests.map(({ authorization }) => authorization)).to.eql([undefined]);
  });

  it("has no password on a command line, and ends git when the task is stopped", async () => {
    const id = await submit([{ GetterSource: `git::http://me:hush@${git.host}/silent` }]);
    await until("the request", () => git.requests.some(({ url }) => url.startsWith("/silent")));
    const commandOf = (pid) => fs.promises.readFile(`/proc/${pid}/cmdline`, "utf8").catch(() => "");
    const clones = async () => {
      const all = await Promise.all(fs.readdirSync("/proc").filter(Number).map(commandOf));
      return all.filter((line) => line.includes(`${git.host}/silent`)).join();
    };
    expect(await clones())
      .to.include("clone")
      .and.not.include("hush");
    await agent.api("DELETE", `/v1/job/${id}`);
    await cluster.allocations(id, "complete");
    await until("git to end", async () => (await clones()) === "");
    expect(fs.readdirSync(join(agent.dataDir, "client/artifacts"))).to.eql([]);
  });

  it("hands ssh the job's key, in a file that only the agent can read", async () => {
    const { read } = await attempt(`git@127.0.0.1:${git.root}/app`, {
      GetterOptions: { sshkey: btoa("KEY") },
    });
    expect(read("dir/version")).to.equal("2");
    expect([fs.readFileSync(at("key-used"), "utf8"), fs.statSync(at("key-used")).mode & 0o777]).to.eql([
      "KEY\n",
      0o600,
    ]);
  });

  it("refuses a repository whose submodules or links reach into the node", async () => {
    for (const [name, url] of Object.entries({
      local: join(git.root, "app"),
      ext: `ext::touch ${at("ran")}`,
    })) {
      git.commit(name, {}, { lib: [url, first] });
      expect((await attempt(`git::http://${git.host}/${name}`)).failure).to.match(
        /transport '(file|ext)' not allowed/,
      );
    }
    fs.mkdirSync(join(git.root, "linked"));
    fs.symlinkSync(at("files"), join(git.root, "linked/out"));
    git.commit("linked", {});
    expect((await attempt(`git::http://${git.host}/linked`)).failure).to.include("could lead out");
    expect((await attempt(`git::http://${git.host}/linked//out/app`)).failure).to.include(
      "Nothing in it matches",
    );
  });

  it("gets objects, versions, archives and folders from S3", async () => {
    await moto.put("bucket");
    await moto.put(
      "bucket?versioning",
      "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>",
    );
    const version = (await moto.put("bucket/d/a%20b%2Bc", "old")).get("x-amz-version-id");
    await moto.put("bucket/d/a%20b%2Bc", "new");
    await moto.put("bucket/d/e/a.tgz", fs.readFileSync(at("files/a.tar.gz")));
    await moto.put("bucket/dx", "public", { "x-amz-acl": "public-read" });
    const GetterOptions = { aws_access_key_id: "a", aws_access_key_secret: "b" };
    const signed = (path) => attempt(`s3::${moto.url}/bucket/${path}`, { GetterOptions });

    expect((await signed(`d/a%20b+c?version=${version}`)).read("a b+c")).to.equal("old");
    expect((await signed("d/e/a.tgz")).read("app/f")).to.equal("packed");
    const { local, read } = await signed("d");
    expect([read("a b+c"), fs.readdirSync(local)]).to.eql(["new", ["a b+c", "e"]]);
    expect((await signed("nope")).failure).to.include("no object with that key");
    expect((await attempt("s3://bucket/d/e/a.tgz?aws_profile=named")).read("app/f")).to.equal("packed");
    expect((await attempt("s3://bucket/dx")).read("dx")).to.equal("public");
    expect((await attempt("s3://bucket/d/e/a.tgz")).failure)
      .to.include("403")
      .and.include("no AWS credentials");
  });
});
