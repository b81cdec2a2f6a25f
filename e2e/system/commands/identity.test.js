import { once } from "node:events";
import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { request } from "node:http";
import { connect as dial } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect } from "chai";
import { createRemoteJWKSet, jwtVerify } from "jose";
import { connect } from "../../../dist/sdk.js";
import { Cluster } from "../../support/cluster.js";
import { drover } from "../../support/drover.js";
import { IDLE, shellJob } from "../../support/jobs.js";
import { until } from "../../support/waiting.js";

const CLI = `${process.execPath} ${fileURLToPath(new URL("../../../bin/drover.cjs", import.meta.url))}`;
const ISSUER = "https://id.example.com";
/** With it, the socket's path is longer than one can be bound or dialled by. */
const TASK = "t".repeat(100);

describe("a task's identity and API", () => {
  const cluster = new Cluster();
  let allocationId, socketPath, token;
  const fileOf = (path) => join(cluster.clients[0].dataDir, "alloc", allocationId, TASK, path);
  const read = (path) => readFileSync(fileOf(path), "utf8");

  async function call(path, bearer) {
    const headers = bearer ? { Authorization: `Bearer ${bearer}` } : {};
    const [response] = await once(request({ socketPath, path, headers, agent: false }).end(), "response");
    return [response.statusCode, await text(response)];
  }

  before(async () => {
    await cluster.start({ server: `oidc_issuer = "${ISSUER}"` });
    await cluster.server.api("PUT", "/v1/var/nomad/jobs/web", { Items: { k: "value" } });
    const script = `${CLI} var get -item=k nomad/jobs/web >local/out 2>&1; mv local/out local/seen; ${IDLE}`;
    const task = {
      Name: TASK,
      Resources: { CPU: 10, MemoryMB: 256 },
      Identity: { Env: true, File: true },
      Identities: [{ Name: "brief", Audience: ["x"], TTL: 4e9, File: true, Filepath: "local/a/b.jwt" }],
    };
    await cluster.register(shellJob("web", script, { task }));
    [{ ID: allocationId }] = await cluster.allocations("web");
    token = read("secrets/nomad_token");
    symlinkSync(fileOf("secrets"), join(cluster.root, "secrets"));
    socketPath = join(cluster.root, "secrets", "api.sock");
  });
  after(() => cluster.stop());

  it("let the CLI in the task read its variables, with no settings", async () => {
    await until("its output", () => existsSync(fileOf("local/seen")));
    expect(read("local/seen")).to.equal("value");
  });

  it("give tokens that others can check by the published keys, also after a rotation", async () => {
    const [client] = cluster.clients;
    const { issuer, jwks_uri: uri } = await client.get("/.well-known/openid-configuration");
    expect([issuer, uri]).to.eql([ISSUER, `${ISSUER}/.well-known/jwks.json`]);
    const signerOf = async (jwt, audience) => {
      const keys = createRemoteJWKSet(new URL("/.well-known/jwks.json", client.url));
      return (await jwtVerify(jwt, keys, { issuer, audience })).protectedHeader.kid;
    };
    const old = await signerOf(token, "nomadproject.io");
    const { stdout } = await client.exits(0, "operator root keyring rotate -prepublish 1s -verbose");
    const [, next] = /^(\S{36}) +prepublished /m.exec(stdout);
    await until("the new key to sign", async () => (await signerOf(read("local/a/b.jwt"), "x")) === next);
    expect(await signerOf(token, "nomadproject.io")).to.equal(old);
    expect((await client.exits(1, `operator root keyring remove ${old}`)).stderr).to.include(
      "root key in use",
    );
  });

  it("need a good token on the socket, although ACLs are off", async () => {
    for (const path of ["/v1/agent/health", "/v1/jobs"]) {
      const statuses = [undefined, "junk", read("local/a/b.jwt"), token].map(
        async (one) => (await call(path, one))[0],
      );
      expect(await Promise.all(statuses)).to.eql([401, 403, 403, 200]);
    }
  });

  it("carry streams and websockets", async () => {
    const address = `unix://${socketPath}`;
    const exec = (NOMAD_TOKEN) =>
      drover(["exec", allocationId, "cat"], { input: "in", env: { DROVER_ADDR: address, NOMAD_TOKEN } });
    expect(await exec(token)).to.include({ code: 0, stdout: "in" });
    const refused = connect({ address, token: "junk" }).allocations.exec({
      id: allocationId,
      command: ["true"],
    });
    expect(
      await refused[Symbol.asyncIterator]()
        .next()
        .catch(({ code }) => code),
    ).to.equal("forbidden");
    for await (const event of connect({ address, token }).events.stream({ index: 1, topic: ["Job"] }))
      return expect(JSON.stringify(event)).to.include("JobRegistered");
    throw new Error("The stream had no event.");
  });

  it("refuse a task's 65th connection", async () => {
    const held = Array.from({ length: 64 }, () => dial(socketPath).on("error", () => {}));
    try {
      expect(await text(dial(socketPath))).to.match(/^HTTP\/1.1 429 [^]*at most 64 connections/);
    } finally {
      for (const connection of held) connection.destroy();
    }
  });

  it("come back with the agent, and end with the allocation", async () => {
    await cluster.clients[0].kill();
    rmSync(fileOf("local/a/b.jwt"));
    await cluster.clients[0].start();
    await until("the socket", async () => (await call("/v1/jobs", token))[0] === 200);
    await until("a renewal", () => existsSync(fileOf("local/a/b.jwt")));
    const closed = once(dial(socketPath).resume(), "close");
    await cluster.server.api("DELETE", "/v1/job/web");
    await Promise.all([closed, cluster.allocations("web", "complete")]);
    const response = await cluster.server.fetch("/v1/acl/rights", { headers: { "X-Nomad-Token": token } });
    expect(response.status).to.equal(403);
    expect([...cluster.servers, ...cluster.clients].map(({ output }) => output).join()).not.to.include("eyJ");
  });
});
