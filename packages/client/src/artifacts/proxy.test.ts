import { expect } from "chai";
import { proxyFor } from "./proxy.js";

describe("the choice of a proxy", () => {
  const choice = (url, env) =>
    proxyFor(new URL(url), { http_proxy: "plain:1", HTTPS_PROXY: "http://tls:2", ...env })?.host;

  it("goes by the scheme, and spares loopback", () => {
    const urls = ["http://a.test", "https://a.test", "http://localhost", "http://127.0.0.2", "http://[::1]"];
    expect(urls.map((url) => choice(url, {}))).to.eql(["plain:1", "tls:2", undefined, undefined, undefined]);
    expect(() => choice("http://a.test", { HTTP_PROXY: "socks5://u:p@h" })).to.throw("HTTP_PROXY is not");
  });

  it("spares the domains, ports and ranges of NO_PROXY", () => {
    const NO_PROXY = "A.test, .b.test,c.test:8080,10.0.0.0/8,[fd00::1]:80,192.0.2.0/99";
    const isSpared = (host) => choice(`http://${host}`, { NO_PROXY }) === undefined;
    const spared = ["a.test", "x.a.test", "x.b.test", "c.test:8080", "10.1.2.3", "[fd00::1]"];
    const proxied = ["xa.test", "b.test", "c.test", "11.1.2.3", "[fd00::1]:81", "192.0.2.1"];
    expect([...spared, ...proxied].filter(isSpared)).to.eql(spared);
    expect(choice("https://a.test", { no_proxy: "*" })).to.equal(undefined);
  });
});
