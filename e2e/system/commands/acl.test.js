import { execSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { SignJWT } from "jose";
import { Agent } from "../../support/agent.js";
import { freePorts } from "../../support/ports.js";
import { until } from "../../support/waiting.js";

const ROOT = "2b778dd9-f5f1-6f29-b4b4-9a5fa948757a";

describe("the commands for ACLs", () => {
  let folder, agent, provider;

  /** Gives what it printed, to standard error too. */
  async function run(line, { input, token = ROOT, code = 0 } = {}) {
    const ended = await agent.drover(line.split(" "), { input, cwd: folder, env: { DROVER_TOKEN: token } });
    expect(ended.code, ended.stderr).to.equal(code);
    return ended.stdout + ended.stderr;
  }
  const json = async (line, options) => JSON.parse(await run(`${line} -json`, options));

  before(async () => {
    folder = mkdtempSync(join(tmpdir(), "drover-e2e-"));
    const config = "server {\nenabled = true\nbootstrap_expect = 1\n}\nacl { enabled = true }";
    agent = new Agent({ name: "server", root: folder, ports: await freePorts(), config });
    void agent.launch();
    await until("a leader", () => agent.get("/v1/status/leader"));
    expect(await run("acl bootstrap -", { input: `${ROOT}\n`, token: "" })).to.include(
      `Secret ID    = ${ROOT}`,
    );
    await run("acl policy apply nodes -", { input: 'node { policy = "read" }' });
  });
  after(async () => {
    provider?.close();
    await agent.kill();
    rmSync(folder, { recursive: true, force: true });
  });

  it("bootstrap again once the reset index is in the leader's data folder", async () => {
    const [, index] = /reset index: (\d+)/.exec(await run("acl bootstrap", { code: 1 }));
    writeFileSync(join(agent.dataDir, "server", "acl-bootstrap-reset"), `${index}\n`);
    expect(await json("acl bootstrap")).to.include({ Type: "management" });
  });

  it("give a token policies directly and through a role", async () => {
    const input = 'namespace {\n  policy = "read"\n}\n';
    await run("acl policy apply -namespace default -job web jobs -", { input });
    expect(await run("acl policy info jobs"))
      .to.match(/^JobID += web$/m)
      .and.include(`Rules\n\n${input}`);
    const role = await json("acl role create -name ops -policy nodes");
    expect(await run(`acl role update -policy jobs ${role.ID}`)).to.match(/^Policies += jobs,nodes$/m);
    const { AccessorID, SecretID: token } = await json("acl token create -role-name ops -ttl 1h");
    expect(await run(`acl token update -name kim -policy other ${AccessorID}`)).to.match(
      /^Name += kim$[^]*^Policies += \[other\]\n\nRoles\nID +Name\n\S+ +ops\n$/m,
    );
    expect(await run("acl policy self", { token })).to.match(/^jobs +web .*\nnodes +<unavailable>/m);
    expect(await run("acl token list", { token, code: 1 })).to.include("403 Permission denied");
    expect(await run("acl token list")).to.match(
      new RegExp(`^kim +client +false +${AccessorID} +false$`, "m"),
    );
  });

  it("log in with a JWT whose keys come over TLS, only from the method's own authority", async () => {
    execSync(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert",
      { cwd: folder, stdio: "pipe" },
    );
    const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(folder, name), "utf8"));
    const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const keys = JSON.stringify({ keys: [publicKey.export({ format: "jwk" })] });
    provider = createServer({ key, cert }, (_request, response) => response.end(keys));
    await once(provider.listen(0, "127.0.0.1"), "listening");
    const config = {
      JWKSURL: `https://127.0.0.1:${provider.address().port}`,
      ClaimMappings: { sub: "user" },
    };
    const jwt = await new SignJWT({ sub: "nodes" })
      .setProtectedHeader({ alg: "RS256" })
      .setIssuedAt()
      .sign(privateKey);

    await run(
      "acl auth-method create -name ci -type JWT -max-token-ttl 5m -token-locality local -default -config -",
      {
        input: JSON.stringify(config),
      },
    );
    await run("acl binding-rule create -auth-method ci -bind-type policy -bind-name ${value.user}");
    const login = (code) => run(`login -login-token ${jwt}`, { token: "", code });
    expect(await login(1)).to.include("keys could not be fetched");
    writeFileSync(join(folder, "config.json"), JSON.stringify({ ...config, JWKSCACert: cert }));
    await run("acl auth-method update -config @config.json ci");
    expect(await login(0)).to.match(/^Successfully logged in via JWT and ci\n[^]*^Policies += \[nodes\]$/m);
    expect(agent.output)
      .to.match(/self.signed certificate/)
      .and.not.include(jwt);
  });
});
