import { once } from "node:events";
import { createServer } from "node:http";
import { expect } from "chai";
import { escapePath } from "../http-peer.js";
import { rejection } from "../testing/rejection.js";
import { systemClock } from "./clock.js";
import { formatPeerAddress, httpPeer, parsePeerAddress } from "./http-peer.js";

const { signal } = new AbortController();

describe("another program's HTTP API", () => {
  const server = createServer((request, response) => {
    if (request.url === "/torn")
      response.writeHead(200, { "content-length": 9 }).write("a", () => response.destroy());
    else if (request.url !== "/silent") response.writeHead(307, { location: "/silent" }).end(request.url);
  });
  let peer;
  const get = (path, more) => peer.send({ method: "GET", path, timeoutMs: 30_000, ...more }, signal);
  before(async () => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    peer = httpPeer(
      systemClock,
      "It",
      { host: "127.0.0.1", port: server.address().port, usesTls: false },
      {},
    );
  });
  after(() => {
    peer.close();
    server.close().closeAllConnections();
  });

  it("has its address read as people write it", () => {
    const written = ["consul", " 10.0.0.1:1 ", "https://[::1]/", "HTTP://a:2", "unix:///run/a.sock"];
    expect(
      written.map((text) => formatPeerAddress(parsePeerAddress(text, { port: 8500, usesTls: false }))),
    ).to.eql([
      "http://consul:8500",
      "http://10.0.0.1:1",
      "https://[::1]:443",
      "http://a:2",
      "unix:///run/a.sock",
    ]);
  });

  it("is sent users' text as text, and is not followed elsewhere", async () => {
    const reply = await get(`/${escapePath("a b/c?d#é")}`, { query: { x: "1&y", absent: undefined } });
    expect(reply).to.include({ status: 307, text: "/a%20b/c%3Fd%23%C3%A9?x=1%26y" });
    expect(() => escapePath("a/../../sys")).to.throw('cannot have "." or ".."');
    const { code, message } = await rejection(get("/", { headers: { token: "hunter2\r\nx: y" } }));
    expect([code, message.includes("hunter2")]).to.eql(["invalid", false]);
  });

  it("is unavailable when no whole reply comes", async () => {
    const errors = await Promise.all([get("/torn"), get("/silent", { timeoutMs: 20 })].map(rejection));
    expect(errors.map(({ code }) => code)).to.eql(["unavailable", "unavailable"]);
    expect(errors[1].message).to.include("did not answer within 0.02s");
  });
});
