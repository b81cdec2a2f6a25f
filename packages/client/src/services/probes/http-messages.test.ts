import { expect } from "chai";
import { responseIn } from "./http-messages.js";

describe("the response to an HTTP check", () => {
  const bytes = (text: string): string => Buffer.from(text).toString("latin1");
  const CHUNKED = "HTTP/1.1 500 No\r\nTransfer-Encoding: chunked\r\n\r\n";

  // Nomad 1.11.3 makes the same status of each.
  const TAKEN = {
    "bare line feeds": ["HTTP/1.1 200 OK\nA: b\n\n", { statusCode: 200 }],
    "loose spaces, and no reason": ["HTTP/1.0  204\r\nA b : c\r\n d\r\n\r\n", { statusCode: 204 }],
    "two lengths": ["HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 2\r\n\r\n", { statusCode: 200 }],
    "a long header": [`HTTP/1.1 200 OK\r\nA: ${"x".repeat(17_000)}\r\n\r\n`, { statusCode: 200 }],
    "early hints": ["HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 200 OK\r\n\r\n", { statusCode: 200 }],
    "a switch of protocols": ["HTTP/1.1 101 Go\r\nUpgrade: x\r\n\r\n", { statusCode: 101 }],
    "a redirect": ["HTTP/1.1 302 See\r\nContent-Location: /no\r\nLOCATION: /à\r\n\r\n", { location: "/à" }],
    "an error's body": ["HTTP/1.1 500 No\r\ncontent-length: 4\r\n\r\ndéj", { statusCode: 500, body: "déj" }],
    "an error's chunks": [
      `${CHUNKED}2\r\nno\r\nA;x=y\r\n\r\n0\r\nyet!!\r\n0\r\n`,
      { body: "no\r\n0\r\nyet!!" },
    ],
  } as const;
  for (const [name, [text, expected]] of Object.entries(TAKEN))
    it(`is read with ${name}, and not before it is whole`, () => {
      const whole = bytes(text);
      expect(responseIn(whole, "GET", false)).to.include(expected);
      for (let end = Math.max(0, whole.length - 100); end < whole.length; end++)
        expect(responseIn(whole.slice(0, end), "GET", false)).to.equal(undefined);
    });

  it("keeps its status if its body is cut short, or it answers HEAD", () => {
    const short = "HTTP/1.1 429 Later\r\nContent-Length: 20\r\n\r\n";
    expect(responseIn(`${short}so`, "GET", true)).to.include({ statusCode: 429, body: "so" });
    expect(responseIn(short, "HEAD", false)).to.include({ statusCode: 429, body: "" });
  });

  it("is given up on if it is endless, unfinished or has no status", () => {
    const endless = (piece: string): string => piece.repeat(200_000 / piece.length);
    expect(() => responseIn(`HTTP/1.1 200 OK\r\n${endless("A: b\r\n")}`, "GET", false)).to.throw("too many");
    expect(() => responseIn(endless("HTTP/1.1 100 Go\r\n\r\n"), "GET", false)).to.throw("too many");
    expect(responseIn(CHUNKED + endless("?"), "GET", false)).to.include({ statusCode: 500, body: "" });
    expect(() => responseIn("HTTP/1.1 200 OK\r\n", "GET", true)).to.throw("the connection was closed");
    for (const line of ["HTTP/1.1 OK", "HTTP/1.1 2000", "HTTP/1.1 020"])
      expect(() => responseIn(`${line}\r\n\r\n`, "GET", false)).to.throw("is not HTTP");
  });
});
