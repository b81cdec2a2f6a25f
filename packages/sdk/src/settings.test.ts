import { expect } from "chai";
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

  it("take an address without a scheme", () => {
    expect(address({ address: "localhost:4646" })).to.equal("http://localhost:4646/");
  });

  it("refuse what is no address, and a token that is no header", () => {
    for (const text of ["unix:///run/a.sock", "http://", "a b", "httpx://a"])
      expect(() => address({ address: text })).to.throw("is not an agent's address");
    expect(() => settingsOf({ token: "a\nb" }, {})).to.throw("The token holds");
  });
});
