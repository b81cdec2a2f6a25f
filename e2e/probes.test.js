// Checks over real sockets, against servers in this process.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { createServer as createTcpServer } from "node:net";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { rejection } from "@drover/base/testing";
import { Server, ServerCredentials, status } from "@grpc/grpc-js";
import { expect } from "chai";
import protobuf from "protobufjs";
import { systemProber } from "../packages/client/lib/services/probes/system.js";
import { Mint } from "./support/mint.js";

describe("a probe", () => {
  const prober = systemProber();
  const STRICT = { serverName: "", skipsVerification: false };
  const LAX = { serverName: "web.example", skipsVerification: true };
  const closers = [];
  const mint = new Mint();
  let keyPair;
  let authority;

  before(async () => {
    const { ca, cert, key } = await (await mint.authority())("web.example");
    keyPair = { cert: readFileSync(cert), key: readFileSync(key) };
    authority = ca;
  });
  after(() => mint.remove());
  afterEach(() => {
    for (const close of closers.splice(0)) close();
  });

  async function listening(server) {
    await once(server.listen(0, "127.0.0.1"), "listening");
    closers.push(() => server.close());
    return { host: "127.0.0.1", port: server.address().port };
  }
  const probe = (what, signal = new AbortController().signal) => prober.probe(what, signal);
  const failure = async (asking) => (await rejection(asking)).message;

  it("of tcp connects and hangs up, and says when nothing listens", async () => {
    const server = createTcpServer();
    const target = await listening(server);
    const [[socket]] = await Promise.all([once(server, "connection"), probe({ type: "tcp", target })]);
    await once(socket.resume(), "close");
    await once(server.close(), "close");
    expect(await failure(probe({ type: "tcp", target }))).to.equal(
      `dial tcp 127.0.0.1:${target.port}: connect: connection refused`,
    );
  });

  describe("of http", () => {
    const request = (target, path, { scheme = "http", signal, ...parts } = {}) => {
      const url = `${scheme}://${target.host}:${target.port}${path}`;
      return probe(
        { type: "http", target, url, method: "GET", headers: {}, body: "", tls: STRICT, ...parts },
        signal,
      );
    };
    async function echo(incoming, response) {
      const { method, url, headersDistinct: headers, socket } = incoming;
      const to = new URL(url, "http://any").searchParams;
      if (to.has("code"))
        return response.writeHead(Number(to.get("code")), { location: to.get("to") ?? url }).end();
      const body = await text(incoming);
      response.writeHead(418).end(JSON.stringify({ method, url, headers, body, sni: socket.servername }));
    }
    const serve = (handle) =>
      listening(createServer((incoming, response) => void handle(incoming, response)));
    const echoed = async (...args) => JSON.parse((await request(...args)).body);

    it("sends its method, headers and body, under the Host that it is given", async () => {
      const headers = { host: ["web.example"], Accept: ["a", "b"], "Content-Length": ["9"], Who: ["日本"] };
      const seen = await echoed(await serve(echo), "/a b?c=é", { method: "DELETE", headers, body: "é" });
      expect(seen).to.include({ method: "DELETE", url: "/a%20b?c=%C3%A9", body: "é" });
      expect(seen.headers).to.deep.include({ host: ["web.example"], accept: ["a", "b"] });
      expect(Buffer.from(seen.headers.who[0], "latin1").toString()).to.equal("日本");
    });

    it("sends nothing if a header or the method has become several lines", async () => {
      const target = await serve(echo);
      for (const headers of [{ A: ["b\r\nC: d"] }, { "A: b\r\nC": ["d"] }])
        expect(await failure(request(target, "/", { headers }))).to.include("be on one line");
      expect(await failure(request(target, "/", { method: "GET /\r\n" }))).to.include("not an HTTP method");
    });

    it("follows redirects as Nomad does, and keeps credentials to their host", async () => {
      const target = await serve(echo);
      const post = { method: "POST", body: "b", headers: { Authorization: ["secret"] } };
      const near = await echoed(target, "/?code=302&to=/next", post);
      expect([near.method, near.url, near.body, near.headers.authorization]).to.eql([
        "GET",
        "/next",
        "",
        ["secret"],
      ]);
      const far = await echoed(target, `/?code=307&to=http://localhost:${target.port}/`, {
        ...post,
        body: "",
      });
      expect([far.method, far.headers.authorization]).to.eql(["POST", undefined]);
      expect((await request(target, "/?code=307&to=/next", post)).statusCode).to.equal(307);
      expect(await failure(request(target, "/?code=302"))).to.equal("stopped after 10 redirects");
      expect(await failure(request(target, "/?code=302&to=file:///x"))).to.include("is not an HTTP address");
    });

    it("reads only the start of an error's body, and waits for no other", async () => {
      const target = await serve(({ url }, response) =>
        response.writeHead(Number(url.slice(1))).write("x".repeat(9999)),
      );
      expect(await request(target, "/202")).to.eql({ statusCode: 202, body: "" });
      expect(await request(target, "/500")).to.eql({ statusCode: 500, body: "x".repeat(3072) });
    });

    it("hangs up when it is aborted", async () => {
      const [server, controller] = [createServer(), new AbortController()];
      const asking = failure(request(await listening(server), "/", { signal: controller.signal }));
      const [{ socket }] = await once(server, "request");
      controller.abort(new Error("too late"));
      await once(socket, "close");
      expect(await asking).to.equal("too late");
    });

    it("takes a shell script's answer, and fails against what is not HTTP, or hangs up", async () => {
      const answering = async (answer) =>
        request(
          await listening(createTcpServer((socket) => socket.once("data", () => socket.end(answer)))),
          "/",
        );
      expect(await answering("HTTP/1.1 503 No\n\nlater")).to.eql({ statusCode: 503, body: "later" });
      expect(await failure(answering("SSH-2.0"))).to.equal('the answer is not HTTP: "SSH-2.0"');
      expect(await failure(answering(""))).to.equal("the connection was closed");
    });

    it("over TLS verifies the server unless told not to, and asks for the name that it is given", async () => {
      const target = await listening(createSecureServer(keyPair, (...args) => void echo(...args)));
      expect(await failure(request(target, "/", { scheme: "https" }))).to.include("certificate");
      expect((await echoed(target, "/", { scheme: "https", tls: LAX })).sni).to.equal("web.example");
    });
  });

  describe("of grpc", () => {
    const { root } = protobuf.parse(
      'syntax = "proto3"; message Request { string service = 1; } message Response { int32 status = 1; }',
    );
    const LONG = "s".repeat(300);
    const STATUSES = { "": 1, [LONG]: 1, down: 2, unsure: 0 };

    async function serve(credentials) {
      const server = new Server();
      server.register(
        "/grpc.health.v1.Health/Check",
        ({ request: { service } }, answer) =>
          service in STATUSES
            ? answer(null, { status: STATUSES[service] })
            : answer({ code: status.NOT_FOUND, details: "no such service" }),
        (response) => root.lookupType("Response").encode(response).finish(),
        (bytes) => root.lookupType("Request").decode(bytes),
        "unary",
      );
      closers.push(() => server.forceShutdown());
      const port = await new Promise((bound) =>
        server.bindAsync("127.0.0.1:0", credentials, (_, one) => bound(one)),
      );
      return { host: "127.0.0.1", port };
    }
    const ask = (target, service, tls) => probe({ type: "grpc", target, service, tls });

    it("passes only for a service that is serving", async () => {
      const target = await serve(ServerCredentials.createInsecure());
      for (const service of ["", LONG]) expect(await ask(target, service)).to.equal(undefined);
      expect(await failure(ask(target, "down"))).to.equal("gRPC status NOT_SERVING");
      expect(await failure(ask(target, "unsure"))).to.equal("gRPC status UNKNOWN");
      expect(await failure(ask(target, "other"))).to.equal("gRPC error 5: no such service");
    });

    it("goes over TLS when it is told to", async () => {
      const pair = { cert_chain: keyPair.cert, private_key: keyPair.key };
      const target = await serve(ServerCredentials.createSsl(null, [pair]));
      expect(await ask(target, "", LAX)).to.equal(undefined);
      expect(await failure(ask(target, "", STRICT))).to.include("certificate");
      await rejection(ask(target, ""));
    });

    it("fails against plain HTTP", async () => {
      await rejection(ask(await listening(createServer()), ""));
    });

    it("trusts an authority in NODE_EXTRA_CA_CERTS, as one of http does, for the certificate's names alone", async () => {
      const pair = { cert_chain: keyPair.cert, private_key: keyPair.key };
      const grpc = await serve(ServerCredentials.createSsl(null, [pair]));
      const web = await listening(createSecureServer(keyPair, (_, response) => response.end()));
      const probes = ["", "web.example", "other.example", "127.0.0.2"].flatMap((serverName) => {
        const tls = { ...STRICT, serverName };
        const url = `https://${web.host}:${web.port}/`;
        return [
          { type: "grpc", target: grpc, service: "", tls },
          { type: "http", target: web, url, method: "GET", headers: {}, body: "", tls },
        ];
      });
      // Node reads that variable only as it starts.
      const script = `
        const prober = (await import("${new URL("../packages/client/lib/services/probes/system.js", import.meta.url).href}")).systemProber();
        for (const probe of ${JSON.stringify(probes)})
          console.log(await prober.probe(probe, new AbortController().signal).then(() => "ok", (error) => error.message));`;
      const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], {
        env: { NODE_EXTRA_CA_CERTS: authority },
      });
      const outcomes = stdout.trim().split("\n");
      expect(outcomes.slice(0, 4)).to.eql(["ok", "ok", "ok", "ok"]);
      expect(outcomes.slice(4).filter((one) => one.includes("does not match"))).to.have.length(4);
    });
  });
});
