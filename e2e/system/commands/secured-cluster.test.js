import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "node:tls";
import { expect } from "chai";
import { tlsBlock } from "../../support/certificates.js";
import { drover, launchProgram } from "../../support/drover.js";
import { survivesFailover } from "../../support/failover-suite.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";
import { installNomad } from "../nomad/programs.js";
import { INSTALL_TIMEOUT_MS } from "../workbench.js";

const ENCRYPT = `encrypt = "${Buffer.alloc(32, 7).toString("base64")}"`;

describe("three servers and two clients with TLS, an encrypt key and ACLs", () => {
  const started = survivesFailover({ tls: true, acl: true, server: ENCRYPT });
  const steady = async () => (await started().allocations("steady", "running", 4))[0];

  it("works with Nomad's CLI, for logs and exec too", async () => {
    const cluster = started();
    const program = await installNomad();
    const nomad = async (...args) => {
      const env = { ...cluster.server.environment("NOMAD"), CHECKPOINT_DISABLE: "1" };
      const { code, stdout, stderr } = await launchProgram(program, args, { env, cwd: cluster.root }).exited;
      expect(code, `${args.join(" ")}\n${stdout}${stderr}`).to.equal(0);
      return stdout;
    };
    writeFileSync(join(cluster.root, "job.json"), JSON.stringify({ Job: shellJob("theirs", IDLE) }));
    await nomad("job", "run", "-detach", "-json", "job.json");
    await cluster.allocations("theirs");
    expect((await nomad("server", "members")).match(/alive/g)).to.have.length(3);

    const { ID, NodeID } = await steady();
    expect(JSON.parse(await nomad("node", "status", "-json", NodeID)).TLSEnabled).to.equal(true);
    expect(await nomad("alloc", "logs", ID)).to.equal("hello\n");
    expect(await nomad("alloc", "exec", "-i=false", ID, "echo", "inside")).to.equal("inside\n");
    expect(await nomad("tls", "cert", "info", cluster.certificates.cli.cert)).to.equal(
      (await drover(["tls", "cert", "info", cluster.certificates.cli.cert])).stdout,
    );
  }).timeout(INSTALL_TIMEOUT_MS);

  it("runs a command for drover's CLI, given its certificates by flags", async () => {
    const { clients, access } = started();
    const { ca, cert, key } = access.tls;
    const flags = [
      `-address=${clients[0].url}`,
      `-ca-cert=${ca}`,
      `-client-cert=${cert}`,
      `-client-key=${key}`,
    ];
    const line = ["alloc", "exec", ...flags, "-i=false", (await steady()).ID, "echo", "inside"];
    expect(await drover(line, { env: { DROVER_TOKEN: access.token } })).to.include({
      code: 0,
      stdout: "inside\n",
    });
  });

  it("takes new certificates on SIGHUP, on every port, with no election and no dropped session", async () => {
    const cluster = started();
    const agents = [...cluster.servers, ...cluster.clients];
    const { ca } = cluster.access.tls;
    const [folder, leader] = [join(cluster.root, "renewed"), await cluster.leader()];
    mkdirSync(folder);
    const renewed = async (role) => {
      const authority = [`-ca=${ca}`, `-key=${ca.replace(/\.pem$/, "-key.pem")}`];
      await drover(["tls", "cert", "create", `-${role}`, ...authority], { cwd: folder });
      return {
        ca,
        cert: join(folder, `global-${role}-nomad.pem`),
        key: join(folder, `global-${role}-nomad-key.pem`),
      };
    };
    const [server, client] = await Promise.all([renewed("server"), renewed("client")]);
    const serialIn = ({ cert }) => new X509Certificate(readFileSync(cert)).serialNumber;
    const serialAt = async (port) => {
      const own = { ca: readFileSync(ca), cert: readFileSync(client.cert), key: readFileSync(client.key) };
      const socket = connect({ host: "127.0.0.1", port, ALPNProtocols: ["h2", "http/1.1"], ...own });
      await once(socket, "secureConnect");
      const { serialNumber } = socket.getPeerCertificate();
      return socket.destroy() && serialNumber;
    };
    const serials = () =>
      Promise.all(cluster.servers.flatMap(({ ports }) => Object.values(ports)).map(serialAt));
    const term = async () => (await leader.get("/v1/agent/self")).stats.raft.term;
    const [before, marks] = [await term(), agents.map(({ output }) => output.length)];
    const hangUp = async (agent, files, words) => {
      appendFileSync(agent.configFile, tlsBlock(files));
      agent.signal("SIGHUP");
      await until(words, () => agent.output.includes(words));
    };

    await hangUp(leader, { ...server, key: client.key }, "could not reload");
    expect(leader.output).to.include(client.key);
    expect(await serials()).to.eql(Array(9).fill(serialIn(cluster.certificates.server)));

    for (const agent of agents)
      await hangUp(agent, cluster.servers.includes(agent) ? server : client, "reloaded the TLS certificates");
    expect(await serials()).to.eql(Array(9).fill(serialIn(server)));
    expect(await serialAt(cluster.clients[0].ports.http)).to.equal(serialIn(client));
    await cluster.register(shellJob("reloaded", "true", { type: "batch" }));
    await cluster.allocations("reloaded", "complete");
    expect(Number(await term())).to.equal(Number(before));
    for (const [i, { output }] of agents.entries())
      expect(output.slice(marks[i])).not.to.match(/no session|registered with the cluster|need a restart/);
  });

  it("takes simulated nodes that have a client's certificate", async () => {
    const { server, certificates } = started();
    const { ca, cert, key } = certificates.client;
    const line = `simulate nodes -passive -count=2 -servers=127.0.0.1:${server.ports.rpc}`;
    await server.exits(0, `${line} -ca-cert=${ca} -client-cert=${cert} -client-key=${key}`);
    expect(await server.get("/v1/nodes")).to.have.length(4);
  });
});
