import { expect } from "chai";
import { requireOwnPage } from "./origins.js";

describe("a request from a web page", () => {
  function passes(headers, { name = "jobs.register", method = "POST", at = "127.0.0.1", allowed = [] } = {}) {
    const incoming = {
      method,
      headers: { host: "localhost:4646", ...headers },
      socket: { localAddress: at },
    };
    try {
      requireOwnPage(incoming, name, allowed);
      return true;
    } catch ({ code }) {
      expect(code).to.equal("forbidden");
      return false;
    }
  }

  it("is taken from the agent's own pages, and from programs", () => {
    expect(passes({})).to.equal(true);
    for (const host of ["localhost:4646", "127.0.0.1:4646", "[::1]:4646"])
      expect(passes({ host, origin: `http://${host}` })).to.equal(true);
    expect(passes({ host: "ops:4646", origin: "http://ops:4646" }, { at: "10.0.0.5" })).to.equal(true);
  });

  it("is refused from any other origin, another port of this machine included", () => {
    for (const origin of [
      "https://other.example",
      "http://localhost:3000",
      "null",
      "http://localhost:4646.example",
    ])
      expect(passes({ origin }), origin).to.equal(false);
  });

  it("is refused from a name that was pointed at this machine", () => {
    const rebound = { host: "other.example:4646", origin: "http://other.example:4646" };
    expect([passes(rebound), passes(rebound, { at: "::ffff:127.0.0.1" })]).to.eql([false, false]);
    expect(passes(rebound, { allowed: ["http://other.example:4646/"] })).to.equal(true);
  });

  it("is taken through a proxy, if the browser says that it is the same origin", () => {
    expect(passes({ origin: "https://ops.example", "sec-fetch-site": "same-origin" })).to.equal(true);
    expect(passes({ host: "ops.example", origin: "https://ops.example" })).to.equal(true);
  });

  it("may follow a link to what only reads, but not to what acts", () => {
    const link = { "sec-fetch-site": "cross-site" };
    expect(
      ["jobs.list", "nodes.gc", "allocations.exec"].map((name) => passes(link, { name, method: "GET" })),
    ).to.eql([true, false, false]);
  });
});
