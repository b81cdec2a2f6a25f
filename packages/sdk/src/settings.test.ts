import { expect } from "chai";
import { socketPathOf } from "./address.js";
import { settingsOf } from "./settings.js";

const address = (options, env = {}) => settingsOf(options, env).address.href;

describe("the SDK's settings", () => {
  it("come from options, then DROVER_, then NOMAD_, skipping what is empty", () => {
    const env = { DROVER_ADDR: "http://d", NOMAD_ADDR: "http://n" };
    expect(address({ address: "http://o" }, env)).to.equal("http://o/");
    expect(address({}, env)).to.equal("http://d/");
    expect(address({}, { ...env, DROVER_ADDR: "" })).to.equal("http://n/");
    expect(address({})).to.equal("http://127.0.0.1:4646/");
    expect(settingsOf({}, { NOMAD_NAMESPACE: "a", DROVER_REGION: "b", NOMAD_TOKEN: "c\r\n" })).to.include({
      namespace: "a",
      region: "b",
      token: "c",
    });
  });

  it("read TLS's variables only for an https address, and refuse what cannot work", () => {
    const tls = (env, options) => settingsOf({ address: "https://a", ...options }, env).tls;
    const env = { NOMAD_SKIP_VERIFY: "1", NOMAD_TLS_SERVER_NAME: "n", DROVER_TLS_SERVER_NAME: "d" };
    expect(tls(env)).to.eql({ servername: "d", rejectUnauthorized: false });
    expect(tls(env, { tlsSkipVerify: false })).to.eql({ servername: "d" });
    expect(tls({ NOMAD_SKIP_VERIFY: "false" })).to.eql({});
    expect(settingsOf({}, { NOMAD_CACERT: "/no/such" }).tls).to.eql({});
    expect(() => tls({ NOMAD_SKIP_VERIFY: "no" })).to.throw("must be true or false");
    expect(() => tls({ NOMAD_CACERT: "/no/such" })).to.throw('CA file "/no/such": there is no such file');
    expect(() => tls({ NOMAD_CAPATH: "/no/such" })).to.throw('CA folder "/no/such"');
    expect(() => tls({ NOMAD_CLIENT_CERT: "a" })).to.throw("must be given together");
  });

  it("take an address without a scheme", () => {
    expect(address({ address: "localhost:4646" })).to.equal("http://localhost:4646/");
  });

  it("take a Unix socket, and a task's own unless another address is set", () => {
    const env = { NOMAD_UNIX_ADDR: "unix:///a #b%/api.sock" };
    expect(socketPathOf(settingsOf({}, env).address)).to.equal("/a #b%/api.sock");
    expect(settingsOf({}, { ...env, NOMAD_ADDR: "h:1" }).address.href).to.equal("http://h:1/");
  });

  it("refuse what is no address, and a token that is no header", () => {
    for (const text of ["unix://", "http://", "a b", "httpx://a"])
      expect(() => address({ address: text })).to.throw("is not an agent's address");
    expect(() => settingsOf({ token: "a\nb" }, {})).to.throw("The token holds");
  });
});
