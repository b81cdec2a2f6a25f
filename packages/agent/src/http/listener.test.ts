import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { parseAddress, silentLogger, sleep, systemClock } from "@drover/base";
import { expect } from "chai";
import { listenHttp } from "./listener.js";

const PATIENCE_MS = 100;
const GET = "GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n";
const put = (path, length) =>
  `PUT ${path} HTTP/1.1\r\nHost: a\r\nConnection: close\r\nContent-Length: ${length}\r\n\r\n`;
const pause = (ms) => sleep(systemClock, ms, new AbortController().signal);

describe("the HTTP listener's limits", () => {
  let listener, answered;

  async function listen({ perClient = 0, patienceMs = 60_000, delayMs = 0 }) {
    answered = 0;
    async function respond(request, response) {
      await pause(delayMs);
      const body = await text(request).catch(() => undefined);
      if (body !== undefined) response.end(`got ${body.length}, as number ${++answered}`);
    }
    const policy = { limits: { perClient, handshakeMs: 1 }, patienceMs };
    listener = await listenHttp({ clock: systemClock, log: silentLogger }, "127.0.0.1:0", policy, {
      respond,
    });
  }
  afterEach(() => listener.close());

  async function dial(words = "") {
    const socket = connect(parseAddress(listener.address, 0)).on("error", () => {});
    socket.write(words);
    await once(socket, "connect");
    return socket;
  }
  const answerTo = async (words) => text(await dial(words));

  it("answer 429 past an address's connections, until one closes", async () => {
    await listen({ perClient: 2 });
    const held = [await dial(), await dial()];
    expect(await answerTo(GET)).to.match(/^HTTP\/1.1 429 .*http_max_conns_per_client is 2\.$/s);
    for (const socket of held) {
      socket.write(GET);
      expect(await text(socket)).to.include("200 OK");
    }
    expect(await answerTo(GET)).to.include("as number 3");
  });

  it("answer 431 to large headers, and 400 to what is not HTTP", async () => {
    await listen({});
    const withHeader = (bytes) => answerTo(GET.replace("Host", `X: ${"x".repeat(bytes)}\r\nHost`));
    expect(await withHeader(60_000)).to.include("200 OK");
    expect(await withHeader(1 << 20)).to.match(/^HTTP\/1.1 431 .*at most 64 KiB\.$/s);
    expect(await answerTo("hello\r\n\r\n")).to.match(/^HTTP\/1.1 400 .*not valid HTTP\.$/s);
  });

  it("answer 408 to silence, and to headers or a body that never end", async () => {
    await listen({ patienceMs: PATIENCE_MS });
    const answers = await Promise.all(["", "GET / HTTP/1.1\r\nHo", `${put("/v1/jobs", 9)}a`].map(answerTo));
    for (const answer of answers) expect(answer).to.match(/^HTTP\/1.1 408 .* 0\.1 s\.$/s);
    expect(answered).to.equal(0);
  });

  it("spare a long body that keeps coming", async () => {
    await listen({ patienceMs: 3 * PATIENCE_MS });
    const socket = await dial(put("/v1/jobs", 14 << 15));
    for (let i = 0; i < 14; i++) {
      await pause(PATIENCE_MS / 2);
      socket.write("x".repeat(1 << 15));
    }
    expect(await text(socket)).to.include("200 OK");
  });

  it("spare a slow answer, a body that waits to be read, and a restore that pauses", async () => {
    await listen({ patienceMs: 3 * PATIENCE_MS, delayMs: 7 * PATIENCE_MS });
    const others = Promise.all([GET, put("/v1/jobs", 1 << 20) + "x".repeat(1 << 20)].map(answerTo));
    const restore = await dial(put("/v1/operator/snapshot", 1));
    await pause(7 * PATIENCE_MS);
    restore.write("x");
    for (const answer of [...(await others), await text(restore)]) expect(answer).to.include("200 OK");
  });
});
