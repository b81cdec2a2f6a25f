import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { drover, launch } from "../../support/drover.js";

describe("the tls commands", () => {
  const cwd = mkdtempSync(join(tmpdir(), "drover-tls-"));
  const tls = (line) => drover(["tls", ...line.split(" ")], { cwd });
  const certificate = (name) => new X509Certificate(readFileSync(join(cwd, name)));

  before(async () => {
    const { stdout } = await tls(
      "ca create -name-constraint -additional-domain=example.com -organization=#A,\\B -country=DE",
    );
    expect(stdout).to.include("==> CA certificate saved to: nomad-agent-ca.pem");
  });
  after(() => rmSync(cwd, { recursive: true }));

  it("make Nomad's files and names, with keys that only their owner reads", async () => {
    await tls(
      "cert create -server -region=eu -days=2 -additional-dnsname=a.example.com -additional-ipaddress=fd00::1",
    );
    const [authority, server] = [certificate("nomad-agent-ca.pem"), certificate("eu-server-nomad.pem")];
    expect([server.checkIssued(authority), server.verify(authority.publicKey), server.ca]).to.eql([
      true,
      true,
      false,
    ]);
    expect(Math.round((Date.parse(server.validTo) - Date.now()) / 3_600_000)).to.equal(48);
    expect(authority.toLegacyObject().subject).to.include({ O: "#A,\\B", C: "DE" });
    for (const name of ["nomad-agent-ca-key.pem", "eu-server-nomad-key.pem"])
      expect(statSync(join(cwd, name)).mode & 0o777).to.equal(0o600);
    expect((await tls("cert info eu-server-nomad.pem")).stdout)
      .to.include("CN=server.eu.nomad")
      .and.include("[a.example.com server.eu.nomad localhost]")
      .and.include("[FD00:0:0:0:0:0:0:1 127.0.0.1]");
    expect((await tls("ca info nomad-agent-ca.pem")).stdout).to.include("[nomad localhost example.com]");
  });

  it("refuse what could not work, and neither overwrite nor leave a file", async () => {
    writeFileSync(join(cwd, "global-cli-nomad-key.pem"), "mine");
    const before = readdirSync(cwd);
    const refusals = {
      "cert create -cli": '"global-cli-nomad-key.pem" already exists',
      "cert create -cli -client": "Pass one of",
      "cert create -client -region=../up": "-region must be a DNS name",
      "cert create -client -additional-dnsname=notexample.com": "its name constraint does not allow",
    };
    for (const [line, reason] of Object.entries(refusals)) {
      const { code, stderr } = await tls(line);
      expect([code, stderr.includes(reason)], stderr).to.eql([1, true]);
    }
    expect([readdirSync(cwd), readFileSync(join(cwd, "global-cli-nomad-key.pem"), "utf8")]).to.eql([
      before,
      "mine",
    ]);
  });
});

describe("an agent that is still starting", () => {
  const folder = mkdtempSync(join(tmpdir(), "drover-tls-"));
  after(() => rmSync(folder, { recursive: true }));

  it("is not killed by SIGHUP", async () => {
    // A pipe holds it at the reading of its configuration.
    const path = join(folder, "agent.hcl");
    execFileSync("mkfifo", [path]);
    const { child, exited } = launch(["agent", `-config=${path}`]);
    const pipe = await open(path, "w");
    child.kill("SIGHUP");
    await pipe.close();
    expect((await exited).stderr).to.include("neither a server nor a client");
  });
});
