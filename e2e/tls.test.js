// TLS between real sockets in this process: gRPC's network, the HTTP listener, the SDK and the files' checks.
import { once } from "node:events";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect as connectTcp } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { connect as connectTls } from "node:tls";
import { loadAgentConfig } from "@drover/agent";
import { explain, silentLogger, systemClock } from "@drover/base";
import { rejection, SimulatedClock } from "@drover/base/testing";
import { call, Certificates, endpoint, grpcNetwork, method, TurnedAway, wire } from "@drover/rpc";
import { connect } from "@drover/sdk";
import { expect } from "chai";
import { listenHttp } from "../packages/agent/lib/http/listener.js";
import { warnOfExpiry } from "../packages/agent/lib/tls/expiry.js";
import { changedSettings } from "../packages/agent/lib/config/changes.js";
import { protect } from "../packages/agent/lib/tls/protection.js";
import { tlsBlock } from "./support/certificates.js";
import { materialOf, Mint } from "./support/mint.js";

const FOREVER = new AbortController().signal;
const Echo = method("Test/Echo", "agents", wire.Failure, wire.Failure);
const echo = endpoint(Echo, async (stream) => {
  for await (const _ of stream) stream.send({ message: "heard" });
});

describe("TLS", () => {
  const mint = new Mint();
  const [open, logged] = [[], []];
  const note = (...said) => logged.push(JSON.stringify(said));
  const log = { ...silentLogger, info: note, warn: note };
  const world = { clock: systemClock, log };
  let issue, server, client, foreign;

  before(async () => {
    issue = await mint.authority();
    [server, client] = [await issue("server.global.nomad"), await issue("client.global.nomad")];
    foreign = await (await mint.authority())("server.global.nomad");
  });
  afterEach(async () => {
    for (const one of open.splice(0).reverse()) await one.close();
    logged.length = 0;
  });
  after(() => mint.remove());

  const kept = (one) => open.push(one) && one;

  function configOf(files, more = "", role = "server") {
    const base = `data_dir = "/data"\nbind_addr = "127.0.0.1"\nclient { servers = ["s"] }\n${tlsBlock(files)}`;
    const paths = [base, more].map((hcl) => mint.write(hcl));
    return loadAgentConfig({ paths, flags: { [role]: true } }).config;
  }

  describe("for gRPC", () => {
    const tlsOf = (files, more) => ({
      certificates: new Certificates(materialOf(files)),
      region: "global",
      ...more,
    });
    const listen = async (tls) => kept(await (await grpcNetwork(log, { tls })).listen("127.0.0.1:0", [echo]));
    const dial = async (tls, { address }) => kept((await grpcNetwork(log, { tls })).connect(address));
    const ask = async (connection) => (await call(connection, Echo, {}, FOREVER)).message;
    const meet = async (from, to) => ask(await dial(from, await listen(to)));
    const objection = async (from, to) => {
      const error = await rejection(meet(from, to));
      expect(error).to.be.instanceOf(TurnedAway);
      return error.message.replace(/^Cannot call the server at \S+ /, "");
    };

    it("says so when only one end has it", async () => {
      expect(await objection(tlsOf(client), undefined)).to.equal("It does not use TLS, and this agent does.");
      expect(await objection(undefined, tlsOf(server))).to.equal(
        "It requires TLS, and this agent does not use it.",
      );
      expect(logged.join()).to.include("It used TLS, which is off here.").and.include("It did not use TLS.");
    });

    it("has a dialer check that it reached a server of its region, from its CA", async () => {
      for (const name of ["client.global.nomad", "server.eu.nomad"])
        expect(await objection(tlsOf(client), tlsOf(await issue(name)))).to.equal(
          `Its certificate is not a server's: invalid certificate, server.global.nomad not in ${name},localhost`,
        );
      expect(await objection(tlsOf(client), tlsOf(foreign))).to.include("Its certificate is not trusted");
    });

    it("tells both ends of a caller that is not trusted", async () => {
      for (const files of [
        { ...foreign, ca: server.ca },
        await issue("client.global.nomad", { lasts: -0.001 }),
      ])
        expect(await objection(tlsOf(files), tlsOf(server))).to.include(
          "may not trust this agent's certificate",
        );
      expect(logged.join()).to.include(
        '"from":"127.0.0.1","reason":"Its certificate is not trusted: CERT_HAS_EXPIRED',
      );
    });

    it("checks only the CA without verify_server_hostname", async () => {
      const lax = tlsOf(await issue("anyone"), { region: undefined });
      expect(await meet(lax, lax)).to.equal("heard");
      expect(await objection(tlsOf({ ...foreign, ca: server.ca }, { region: undefined }), lax)).to.include(
        "not trust",
      );
    });

    it("holds clients to the limit for one address, and not those with a server's certificate", async () => {
      const network = await grpcNetwork(log, {
        tls: tlsOf(server),
        limits: { perClient: 1, handshakeMs: 0 },
      });
      const listener = kept(await network.listen("127.0.0.1:0", [echo]));
      for (const files of [server, client, server])
        expect(await ask(await dial(tlsOf(files), listener))).to.equal("heard");
      expect(logged).to.eql([]);
      expect((await rejection(ask(await dial(tlsOf(client), listener)))).message).to.include("too many");
      expect((await rejection(ask(await dial(undefined, listener)))).message).to.include("requires TLS");
    });

    it("lets an agent in upgrade mode meet either kind, and prefers TLS", async () => {
      const upgrading = tlsOf(server, { isUpgrading: true });
      expect([await meet(undefined, upgrading), await meet(upgrading, undefined)]).to.eql(["heard", "heard"]);
      // Only over TLS would it show its name.
      const misnamed = tlsOf(await issue("anyone"), { isUpgrading: true });
      expect((await rejection(meet(misnamed, upgrading))).message).to.include("not in anyone");
      expect(await objection(upgrading, tlsOf(foreign))).to.include("not trusted");
    });

    it("keeps open streams through a reload, and makes new connections with the new files", async () => {
      const [near, far] = [tlsOf(client), tlsOf(server)];
      const listener = await listen(far);
      const [early, late] = [await dial(near, listener), await dial(near, listener)];
      expect(await ask(early)).to.equal("heard");
      far.certificates.replace(materialOf(foreign));
      expect((await rejection(ask(await dial(near, listener)))).message).to.include("not trusted");
      near.certificates.replace(materialOf(foreign));
      expect([await ask(early), await ask(late)]).to.eql(["heard", "heard"]);
    });
  });

  describe("for HTTP", () => {
    async function listen(more) {
      const { http } = await protect(world, configOf(server, more));
      const respond = async (_, response) => void response.end('"leader"');
      const { address } = kept(await listenHttp(world, "127.0.0.1:0", http, { respond }));
      return { address, host: "127.0.0.1", port: Number(address.split(":")[1]) };
    }
    const filesOf = ({ ca, cert, key }) => ({ caCert: ca, clientCert: cert, clientKey: key });
    const ask = ({ address }, options) =>
      connect({ address: `https://${address}`, ...options })
        .status.leader()
        .catch(explain);

    it("verifies callers, and the SDK says what to set", async () => {
      const agent = await listen();
      expect(await ask(agent, filesOf(client))).to.equal("leader");
      expect(await ask(agent, { caCert: server.ca })).to.match(/certificate required.*DROVER_CLIENT_CERT/s);
      expect(await ask(agent, { ...filesOf(foreign), caCert: server.ca })).to.include(
        "does not trust the certificate",
      );
      expect(await ask(agent, filesOf(foreign))).to.include("Set DROVER_CACERT");
      expect(await ask(agent, { ...filesOf(client), tlsServerName: "other" })).to.include(
        "DROVER_TLS_SERVER_NAME",
      );
      expect(await ask(agent, { address: agent.address })).to.include("an HTTP request to an HTTPS server");
    });

    it("takes a folder of CAs, a server's name, or no check", async () => {
      const agent = await listen("tls { verify_https_client = false }");
      const caPath = join(mint.folder, "cas");
      mkdirSync(caPath);
      writeFileSync(join(caPath, "README"), "Not a certificate.");
      copyFileSync(server.ca, join(caPath, "ours.crt"));
      expect(await ask(agent, { caPath, tlsServerName: "server.global.nomad" })).to.equal("leader");
      expect(await ask(agent, { tlsSkipVerify: true })).to.equal("leader");
      expect(await ask(agent, {})).to.include("Set DROVER_CACERT");
    });

    it("holds to tls_min_version and tls_cipher_suites", async () => {
      const shake = async (settings, options) => {
        const agent = await listen(`tls { verify_https_client = false, ${settings} }`);
        const socket = connectTls({ ...agent, ca: readFileSync(server.ca), ...options });
        const outcome = await once(socket, "secureConnect").then(
          () => socket.getCipher().name,
          () => "refused",
        );
        return socket.destroy() && outcome;
      };
      const [old, suite] = [
        { maxVersion: "TLSv1.2" },
        'tls_cipher_suites = "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"',
      ];
      expect(await shake('tls_min_version = "tls13"', old)).to.equal("refused");
      expect(await shake(suite, old)).to.equal("ECDHE-ECDSA-AES256-GCM-SHA384");
      expect(await shake(suite, { ...old, ciphers: "ECDHE-ECDSA-AES128-GCM-SHA256" })).to.equal("refused");
      expect(await shake(suite, { minVersion: "TLSv1.3" })).to.match(/^TLS_/);
    });

    it("answers 429 within TLS, and closes a handshake that stalls", async () => {
      const full = await listen('limits { http_max_conns_per_client = 1, https_handshake_timeout = "0" }');
      const idle = connectTcp(full).on("error", () => {});
      await once(idle, "connect");
      expect(await ask(full, filesOf(client))).to.include("http_max_conns_per_client is 1");
      const hasty = await listen('limits { https_handshake_timeout = "20ms" }');
      const stalled = connectTcp(hasty);
      stalled.write(Buffer.of(0x16, 3));
      expect(await text(stalled)).to.equal("");
      expect(logged.join()).to.include("Its handshake took more than 20 ms.");
    });
  });

  describe("files", () => {
    const problemOf = async (files) =>
      (await rejection(protect(world, configOf({ ...server, ...files })))).message;

    it("are named when they are missing, damaged, mismatched, expired or not a server's", async () => {
      const pem = readFileSync(server.cert, "utf8");
      const lapsed = await (await mint.authority({ days: -0.001 }))("server.global.nomad");
      const constrained = await (await mint.authority({ domains: ["example"] }))("server.global.nomad");
      const cases = [
        ["ca", { ca: "/no/such.pem" }, "there is no such file"],
        ["ca", { ca: server.key }, "holds no certificate"],
        ["ca", lapsed, "it expired at"],
        ["cert", { cert: mint.write(pem.slice(0, 200)) }, "is damaged"],
        ["cert", { cert: mint.folder }, "it is a folder"],
        ["cert", await issue("server.global.nomad", { lasts: -0.001 }), "it expired at"],
        ["cert", { ...foreign, ca: server.ca }, "would refuse it"],
        ["cert", constrained, "would refuse it"],
        ["cert", client, "invalid certificate, server.global.nomad not in client.global.nomad,localhost"],
        ["key", { key: client.key }, "it is not the key of"],
        ["key", { key: server.cert }, "holds no private key"],
      ];
      for (const [culprit, files, reason] of cases)
        expect(await problemOf(files))
          .to.include(`file "${files[culprit]}"`)
          .and.include(reason);
    });

    it("may have CRLF line ends, and hold a key, a certificate and several CAs together", async () => {
      const joined = (...paths) =>
        mint.write(
          paths
            .map((path) => readFileSync(path, "utf8"))
            .join("")
            .replaceAll("\n", "\r\n"),
        );
      const both = joined(server.key, server.cert);
      const { rpc } = await protect(
        world,
        configOf({ ca: joined(foreign.ca, server.ca), cert: both, key: both }),
      );
      expect(rpc.tls.certificates.material.authorities).to.have.length(2);
    });

    it("earn a client only a warning for its name", async () => {
      await protect(world, configOf(await issue("cli.global.nomad"), "", "client"));
      expect(logged.join()).to.include(
        "invalid certificate, client.global.nomad not in cli.global.nomad,localhost",
      );
    });

    it("earn a warning each day before they expire and an error after, until they are replaced", async () => {
      const time = new SimulatedClock();
      const clock = {
        now: () => systemClock.now() + time.monotonicMs() * 1e6,
        after: (...args) => time.after(...args),
      };
      const said = [];
      const tell = (level) => (facts) => said.push(`${level} ${facts.setting}`);
      const after = async (days) => {
        await time.advance(days * 86_400_000);
        return said.splice(0);
      };
      const lasting = await mint.authority({ days: 1000 });
      const [short, long] = [await lasting("a", { lasts: 20 }), await lasting("a", { lasts: 2000 })];
      const certificates = new Certificates(materialOf(short));
      const stop = warnOfExpiry({ clock, log: { warn: tell("warn"), error: tell("error") } }, certificates);
      expect(await after(17.5)).to.eql([]);
      expect(await after(2)).to.eql(["warn cert_file", "warn cert_file"]);
      expect((await after(1)).at(-1)).to.equal("error cert_file");
      certificates.replace(materialOf(long));
      expect(await after(949)).to.eql([]);
      expect(await after(1)).to.eql(["warn ca_file"]);
      stop();
      expect(await after(100)).to.eql([]);
    });

    it("are reloaded from new paths unless one is bad, and other changes are named", async () => {
      const protection = await protect(world, configOf(server));
      const { certificates } = protection.rpc.tls;
      const bad = await rejection(protection.reload(configOf({ ...foreign, key: server.key })));
      expect([bad.message.includes(server.key), certificates.material.chain]).to.eql([
        true,
        materialOf(server).chain,
      ]);
      const key = Buffer.alloc(16).toString("base64");
      const next = configOf(foreign, `server { encrypt = "${key}" }\ntls { verify_https_client = false }`);
      await protection.reload(next);
      expect(certificates.material).to.deep.include(materialOf(foreign));
      expect(changedSettings(configOf(server), next)).to.include.members([
        "server.encrypt",
        "tls.verify_https_client",
      ]);
    });
  });
});
