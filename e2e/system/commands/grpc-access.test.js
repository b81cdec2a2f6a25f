// Every method in proto/, called on a real server by those who may and those who may not.
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { silentLogger, systemRandom } from "@drover/base";
import * as rpc from "@drover/rpc";
import grpc from "@grpc/grpc-js";
import { expect } from "chai";
import protobuf from "protobufjs";
import * as raftMethods from "../../../packages/raft/lib/peers/methods.js";
import { Agent } from "../../support/agent.js";
import { tlsBlock } from "../../support/certificates.js";
import { Mint } from "../../support/mint.js";
import { CHECKOUT } from "../../support/npm-start.js";
import { freePorts } from "../../support/ports.js";

const PROTO = join(CHECKOUT, "proto");
const KEY = Buffer.alloc(32, 1);
const asIs = (bytes) => bytes;
const FOREVER = new AbortController().signal;

const paths = new protobuf.Root()
  .loadSync(
    readdirSync(PROTO)
      .filter((name) => name.endsWith(".proto") && name !== "driver.proto")
      .map((name) => join(PROTO, name)),
  )
  .lookup("drover.v1")
  .nestedArray.flatMap(({ name, methodsArray = [] }) =>
    methodsArray.map((one) => `/drover.v1.${name}/${one.name}`),
  );
const declared = Object.values({ ...rpc, ...raftMethods }).filter((one) => paths.includes(one?.path));
const forServers = declared.filter(({ callers }) => callers === "servers");

describe("every gRPC method", () => {
  const mint = new Mint();
  let issue, secured, sealed;

  const addressOf = ({ ports }, { path }) => `127.0.0.1:${path.includes(".Raft/") ? ports.serf : ports.rpc}`;

  before(async () => {
    issue = await mint.authority();
    const agent = async (name, server, config, access) => {
      const own = `server {\nenabled = true\nbootstrap_expect = 1\n${server}\n}\n${config}`;
      return new Agent({ name, root: mint.folder, ports: await freePorts(), config: own, access });
    };
    const tls = await issue("server.global.nomad");
    secured = await agent("secured", "", tlsBlock(tls), { tls });
    sealed = await agent("sealed", `encrypt = "${KEY.toString("base64")}"`, "");
    await Promise.all([secured.start(), sealed.start()]);
  });
  after(async () => {
    await Promise.all([secured?.kill(), sealed?.kill()]);
    mint.remove();
  });

  it("says who may call it", () => {
    expect(declared.map(({ path }) => path)).to.have.members(paths);
    expect(forServers.map(({ path }) => path.replace("/drover.v1.", ""))).to.include.members([
      ...["Meet", "Exchange", "InstallSnapshot", "FetchRootKey"].map((name) => `Raft/${name}`),
      "Node/Relay",
      "Plans/Submit",
      "Operations/Write",
      "Operations/StreamFromSession",
      "Backups/RestoreAtLeader",
    ]);
  });

  describe("over TLS", () => {
    /** With gRPC's own client, it opens a stream and says nothing. Only a handler can end that as "admitted". */
    async function knock(method, files) {
      const pems = files && [files.ca, files.key, files.cert].map((path) => path && readFileSync(path));
      const credentials = pems ? grpc.credentials.createSsl(...pems) : grpc.credentials.createInsecure();
      const client = new grpc.Client(addressOf(secured, method), credentials, {
        "grpc.ssl_target_name_override": "server.global.nomad",
        "grpc.enable_http_proxy": 0,
        "grpc.use_local_subchannel_pool": 1,
      });
      const call = client.makeBidiStreamRequest(method.path, asIs, asIs);
      const { code, details, metadata } = await new Promise((resolve) =>
        call
          .on("error", () => {})
          .on("status", resolve)
          .resume()
          .end(),
      );
      client.close();
      if (code === grpc.status.PERMISSION_DENIED) return details;
      if (code === grpc.status.OK || metadata.get("drover-failure-bin").length > 0) return "admitted";
      return details.startsWith("No connection established") ? "no connection" : details;
    }

    async function walk(files, expected) {
      for (const method of declared)
        expect(await knock(method, files), method.path).to.equal(expected(method));
    }

    const EXPECTED = { servers: "server.global", agents: "client.global", regions: "server.REGION" };
    const refusal = (names) => (method) =>
      method.callers === "regions" && names.startsWith("server.")
        ? "admitted"
        : `invalid certificate, ${EXPECTED[method.callers]}.nomad not in ${names}`;

    it("refuses no TLS, no certificate and another CA's", async () => {
      const { ca } = secured.access.tls;
      const foreign = await (await mint.authority())("server.global.nomad");
      await walk(undefined, () => "It requires TLS, and this agent does not use it.");
      await walk({ ca }, () => "no connection");
      await walk({ ...foreign, ca }, () => "no connection");
    });

    it("refuses a CLI's certificate, a wildcard, and another region's unless it is for regions, by name", async () => {
      for (const name of ["cli.global.nomad", "server.eu.nomad", "client.eu.nomad", "*.global.nomad"])
        await walk(await issue(name), refusal(`${name},localhost`));
    });

    it("takes a client's certificate only if it is for any agent", async () => {
      await walk(await issue("client.global.nomad"), (method) =>
        method.callers === "agents" ? "admitted" : refusal("client.global.nomad,localhost")(method),
      );
    });

    it("takes a server's certificate, by its common name or a DNS name", async () => {
      await walk(await issue("server.global.nomad", { dnsNames: ["elsewhere"] }), () => "admitted");
      await walk(await issue("someone", { dnsNames: ["a", "server.global.nomad"] }), () => "admitted");
    });
  });

  describe("under an encrypt key", () => {
    /** Sends bytes that are no message. Only a handler comes to find that out. */
    async function knock(method, secret) {
      const network = rpc.sealedNetwork(await rpc.grpcNetwork(silentLogger), systemRandom, { secret });
      const connection = network.connect(addressOf(sealed, method));
      const request = { encode: () => ({ finish: () => Uint8Array.of(0x0f) }) };
      const outcome = await rpc.call(connection, { ...method, request }, {}, FOREVER).catch((error) => error);
      connection.close();
      return /wire type|deserializing/.test(outcome.message)
        ? "admitted"
        : `${outcome.code}: ${outcome.message}`;
    }

    it("refuses a missing or wrong key if it is for servers, and takes the right one", async () => {
      for (const method of declared) {
        const outcomes = [
          await knock(method),
          await knock(method, Buffer.alloc(32, 2)),
          await knock(method, KEY),
        ];
        const refusals = ["has an encrypt key, and this one has none", "has a different encrypt key"].map(
          (why) =>
            method.callers !== "agents"
              ? `forbidden: The server at ${addressOf(sealed, method)} ${why}.`
              : "admitted",
        );
        expect(outcomes, method.path).to.eql([...refusals, "admitted"]);
      }
    });

    it("refuses a caller that goes on without the key", async () => {
      const { SealedFrame } = rpc.wire;
      for (const method of forServers) {
        const client = new grpc.Client(addressOf(sealed, method), grpc.credentials.createInsecure(), {
          "grpc.enable_http_proxy": 0,
        });
        const encode = (frame) => Buffer.from(SealedFrame.encode(frame).finish());
        const call = client.makeBidiStreamRequest(method.path.replace(".v1.", ".v1.Sealed"), encode, asIs);
        call.resume().write({ nonce: Buffer.alloc(32) });
        call.write({ sealed: Buffer.alloc(16) });
        const [{ code }] = await once(call, "error");
        client.close();
        expect(code, method.path).to.equal(grpc.status.PERMISSION_DENIED);
      }
    });
  });
});
