import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { makeCertificates } from "../../support/certificates.js";
import { launchProgram } from "../../support/drover.js";
import { Endpoint } from "../../support/endpoint.js";
import { shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { succeed } from "../../system/workbench.js";
import { DEPLOY } from "../builds.js";
import { Host } from "../host.js";

const { BUILD } = process.env;
const PORTS = { http: 4646, rpc: 4647, serf: 4648 };

describe("deploy/provision", () => {
  const root = mkdtempSync(join(tmpdir(), "drover-deploy-"));
  const profile = join(root, "it's a profile");
  const hosts = [];
  const boot = async (name) => hosts[hosts.push(await Host.boot(name)) - 1];
  const write = (path, text, options) => {
    mkdirSync(join(path, ".."), { recursive: true });
    writeFileSync(path, text, options);
  };
  /** As on that machine's own command line. */
  const locally = (host, flags, options) =>
    host.launch(
      [join(DEPLOY, "provision"), "--role=server", "--index=0", `--profile=${profile}`, ...flags],
      options,
    ).exited;

  before(() => {
    const both = `data_dir = "/var/lib/drover"\ndatacenter = "common"
      server {\nenabled = true\nbootstrap_expect = 1\n}\nclient { enabled = true }
      plugin "raw_exec" {\nconfig { enabled = true }\n}`;
    write(join(profile, "common/agent.hcl"), both);
    write(join(profile, "server/place.hcl"), 'datacenter = "role"');
    write(join(profile, "server/1/place.hcl"), 'datacenter = "index"');
    write(join(profile, "server/2/place.hcl"), "datacentre = 1");
    write(join(profile, "server/3/place.hcl"), 'bind_addr = "10.9.9.9"');
  });
  after(async () => {
    await Promise.all(hosts.map((host) => host.destroy()));
    rmSync(root, { recursive: true, force: true });
  });

  describe("over ssh, as a user who can sudo", () => {
    let host, agent, ssh;
    const provision = (...flags) =>
      launchProgram(join(DEPLOY, "provision"), [
        "--role",
        "server",
        "--index",
        "0",
        "--profile",
        profile,
        "--supervisor",
        "none",
        ...ssh,
        ...flags,
      ]).exited;
    const datacenter = async () => (await agent.get("/v1/agent/self")).config.Datacenter;
    const tasks = () =>
      host
        .processes()
        .filter(({ command }) => command === "sleep 600 ")
        .map(({ pid }) => pid);

    before(async () => {
      host = await boot("afar");
      agent = new Endpoint({ name: "afar", host, ports: PORTS, access: {} });
      const key = join(root, "key");
      await succeed(root, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key);
      await host.sh(`useradd --create-home --password '*' deployer
        install -D -o deployer -m 600 ${key}.pub /home/deployer/.ssh/authorized_keys
        echo 'deployer ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/deployer
        echo '127.0.0.1 afar' >/run/hosts && mount --bind /run/hosts /etc/hosts
        ln -sf ${process.execPath} /usr/local/bin/node
        ssh-keygen -A && mkdir -p /run/sshd && /usr/sbin/sshd`);
      const options = [
        `IdentityFile=${key}`,
        `UserKnownHostsFile=${root}/known`,
        "StrictHostKeyChecking=accept-new",
      ];
      ssh = [`--ssh=deployer@${host.address}`, ...options.map((option) => `--ssh-option=${option}`)];
    });

    it("follows prepare, which installs no drover", async () => {
      const { stdout } = await succeed(root, join(DEPLOY, "prepare"), "--role=client", ...ssh);
      expect(stdout).to.equal("==> This host is prepared\n");
      await host.sh("test ! -e /opt/drover/current");
    });

    it("installs without starting, if so asked", async () => {
      const { code, stdout, stderr } = await provision("--file", BUILD, "--no-start");
      expect(code, stderr).to.equal(0);
      expect(stdout).to.match(/==> Installed drover v\d/);
      expect(host.processes().filter(({ command }) => command.includes("drover"))).to.eql([]);
    });

    it("starts the agent, and when repeated swaps its configuration and restarts it, while its task goes on", async () => {
      expect(await provision("--file", BUILD)).to.include({ code: 0 });
      expect(await datacenter()).to.equal("role");
      await until("the job", () => agent.api("PUT", "/v1/jobs", { Job: shellJob("web", "exec sleep 600") }));
      const before = await until("its task", () => tasks().length === 1 && tasks());
      expect(await provision("--file", BUILD, "--index", "1")).to.include({ code: 0 });
      expect([await datacenter(), tasks()]).to.eql(["index", before]);
    });

    it("changes nothing if the build refuses the configuration, and says why", async () => {
      const pid = host.read("/run/drover.pid");
      const { code, stderr } = await provision("--file", BUILD, "--index", "2");
      expect(code).to.equal(1);
      expect(stderr).to.include('Did you mean "datacenter"').and.include("Nothing was changed");
      expect([host.read("/run/drover.pid"), host.read("/etc/drover.d/profile/place.hcl")]).to.eql([
        pid,
        'datacenter = "index"',
      ]);
    });

    it("fails, in the agent's words, if that does not start", async () => {
      const { code, stderr } = await provision("--file", BUILD, "--index", "3");
      expect(code).to.equal(1);
      expect(stderr).to.include("10.9.9.9").and.include("The agent did not start");
    });
  });

  describe("on its own machine", () => {
    const asked = [];
    const shelf = createServer(({ url }, response) => {
      asked.push(url);
      response.statusCode = /^\/(signed|releases\/drover-1\.2\.3)\.tgz/.test(url) ? 200 : 404;
      response.end(readFileSync(BUILD));
    });
    const UNSTARTED = ["--supervisor=none", "--no-start"];
    let host, url;

    before(async () => {
      host = await boot("local");
      await once(shelf.listen(0, "10.0.0.254"), "listening");
      url = `http://10.0.0.254:${shelf.address().port}`;
    });
    after(() => shelf.close());

    it("takes a build from a URL, whose query it keeps and never prints, and from a release", async () => {
      const query = "?X-Amz-Signature=a%2Fb&list=[1]{2}";
      const { code, stdout, stderr } = await locally(host, [
        ...UNSTARTED,
        "--url",
        `${url}/signed.tgz${query}`,
      ]);
      expect([code, (stdout + stderr).includes("Signature")], stderr).to.eql([0, false]);
      expect(
        await locally(host, [...UNSTARTED, "--version=v1.2.3", `--releases=${url}/releases/`]),
      ).to.include({ code: 0 });
      expect(asked).to.eql([`/signed.tgz${query}`, "/releases/drover-1.2.3.tgz"]);
      expect(await host.run("/usr/local/bin/drover", "version")).to.match(/^drover v/);
    });

    it("refuses what is wrong, with the cause", async () => {
      const file = `--file=${BUILD}`;
      write(join(root, "short.tgz"), readFileSync(BUILD).subarray(0, 100_000));
      for (const [flags, cause] of [
        [[], "Give one of --version, --commit, --file and --url"],
        [[file, "--commit=HEAD"], "Give only one of"],
        [["--commit=no-such"], "This checkout has no commit no-such"],
        [["--version=99.0.0"], "has no tag v99.0.0"],
        [[`--url=${url}/gone.tgz?secret`], `Could not download ${url}/gone.tgz.`],
        [[`--file=${root}/short.tgz`], "not a whole build"],
        [[file, "--sha256=00"], "SHA-256 is"],
        [[file, "--role=client"], "has no folder client/"],
        [[file, "--index=-1"], "--index must be a whole number"],
        [[file, "--index="], "Give --index"],
        [[file, "--strat"], "There is no flag --strat"],
        [[file], "does not run systemd. Give --supervisor none"],
      ]) {
        const { code, stderr } = await locally(host, flags);
        expect([code, stderr.includes(cause)], stderr).to.eql([1, true]);
      }
    });

    it("installs and enables a unit that systemd-analyze accepts, and that leaves tasks running", async () => {
      expect(await locally(host, [`--file=${BUILD}`, "--no-start"])).to.include({ code: 0 });
      const unit = "/etc/systemd/system/multi-user.target.wants/drover.service";
      expect(await host.launch(["systemd-analyze", "verify", unit]).exited).to.include({
        code: 0,
        stdout: "",
        stderr: "",
      });
      expect(host.read("/etc/systemd/system/drover.service").split("\n")).to.include.members([
        "KillMode=process",
        "KillSignal=SIGINT",
        "ExecReload=/bin/kill -HUP $MAINPID",
        "Restart=on-failure",
        "RestartSec=2",
        "After=network-online.target",
      ]);
    });

    // No test host runs systemd, so a script notes what it would be asked.
    it("has systemd reload its units, and then restart the agent", async () => {
      write(
        join(root, "fake/systemctl"),
        `#!/bin/sh\necho "$1" >>${root}/asked\n[ "$1" != show ] || echo 42\n`,
        { mode: 0o755 },
      );
      await host.sh("mkdir -p /run/systemd/system");
      const env = { PATH: `${root}/fake:${process.env.PATH}` };
      expect(await locally(host, [`--file=${BUILD}`], { env })).to.include({ code: 0 });
      expect(readFileSync(join(root, "asked"), "utf8")).to.equal(
        "enable\ndaemon-reload\nrestart\nshow\nshow\n",
      );
    });
  });

  it("makes a secured cluster of the production profile, once that has its certificates and names", async () => {
    const own = join(root, "production");
    cpSync(join(DEPLOY, "profiles/production"), own, { recursive: true });
    const members = await Promise.all(["s0", "s1", "s2", "c0"].map(boot));
    const made = await makeCertificates(
      join(root, "tls"),
      members.map(({ address }) => address),
    );
    const place = (file, folder) => cpSync(file, join(own, folder, file.split("/").at(-1)));
    place(made.cli.ca, "common");
    for (const role of ["server", "client"])
      for (const file of [made[role].cert, made[role].key]) place(file, role);
    write(
      join(root, "names"),
      members
        .slice(0, 3)
        .map(({ address }, i) => `${address} server-${i}.drover.internal\n`)
        .join(""),
    );
    await Promise.all(
      members.map(async (host) => {
        await host.sh(`mount --bind ${root}/names /etc/hosts`);
        const role = host.name === "c0" ? "client" : "server";
        await host.run(
          join(DEPLOY, "provision"),
          `--role=${role}`,
          `--profile=${own}`,
          "--supervisor=none",
          `--file=${BUILD}`,
        );
      }),
    );
    const agent = new Endpoint({ name: "s0", host: members[0], ports: PORTS, access: { tls: made.cli } });
    const { SecretID } = await until("the bootstrap", () => agent.api("POST", "/v1/acl/bootstrap"));
    expect((await agent.fetch("/v1/nodes")).status).to.equal(403);
    agent.access.token = SecretID;
    await until("the client", async () => (await agent.get("/v1/nodes"))[0].Status === "ready");
  });

  it("passes shellcheck, as do the other scripts", async () => {
    const scripts =
      "common.sh fetch-build prepare provision on-host/drover-service on-host/equip on-host/install";
    expect(
      await launchProgram("shellcheck", ["-x", ...scripts.split(" ")], { cwd: DEPLOY }).exited,
    ).to.include({ code: 0, stdout: "" });
  });
});
