import { AuthMethodSpec, complete } from "@drover/model";
import { expect } from "chai";
import { identityIn } from "./claims.js";

const NOW = 1_800_000_000;

function identify(claims, Config = {}) {
  const config = complete(AuthMethodSpec, { Config }).Config;
  return identityIn(Buffer.from(JSON.stringify(claims)), config, NOW * 1e9);
}

describe("the claims of a login", () => {
  it("are mapped by name or by JSON pointer, to text and lists of text", () => {
    const claims = { iat: NOW, "a/b": { "~": [1, true] }, one: "x", "https://example.com/id": 7 };
    const ClaimMappings = { "/a~1b/~0/1": "deep", "https://example.com/id": "id", toString: "missing" };
    const ListClaimMappings = { "/a~1b/~0": "many", one: "alone", "/one/length": "none" };
    expect(identify(claims, { ClaimMappings, ListClaimMappings })).to.eql({
      value: { deep: "true", id: "7", missing: "" },
      list: { many: ["1", "true"], alone: ["x"], none: [] },
    });
    expect(() => identify(claims, { ClaimMappings: { "a/b": "x" } })).to.throw("cannot be read as text");
  });

  const bound = { BoundIssuer: ["us"], BoundAudiences: ["a", "b"] };
  for (const [claims, config, refusal] of [
    [{ iat: NOW, iss: "us", aud: ["c", "b"] }, bound],
    [{ iat: NOW, iss: "us", aud: "a" }, bound],
    [{ iat: NOW, iss: "us", aud: "ab" }, bound, "audience"],
    [{ iat: NOW, iss: "us" }, bound, "audience"],
    [{ iat: NOW, iss: ["us"], aud: "a" }, bound, "issuer"],
    [{ exp: NOW - 59 }, {}],
    [{ exp: NOW - 61 }, { ExpirationLeeway: 3600e9 }, "expired"],
    [{ exp: NOW - 1 }, { ClockSkewLeeway: -1 }, "expired"],
    [{ exp: NOW - 100 }, { ClockSkewLeeway: 120e9 }],
    [{ iat: NOW - 200 }, {}],
    [{ iat: NOW - 220 }, {}, "expired"],
    [{ iat: NOW - 220 }, { ExpirationLeeway: 300e9 }],
    [{ exp: NOW + 600 }, {}, "not yet valid"],
    [{ exp: NOW + 600 }, { NotBeforeLeeway: 600e9 }],
    [{ nbf: NOW + 61, exp: NOW + 600 }, {}, "not yet valid"],
    [{ nbf: NOW, iat: NOW + 61 }, {}, "in the future"],
    [{ iat: NOW, exp: "never" }, {}, "not a number"],
    [{}, {}, "no issued at"],
    [[], {}, "not a JSON object"],
  ])
    it(`${refusal ? "fail" : "pass"} as ${JSON.stringify(claims)} under ${JSON.stringify(config)}`, () => {
      if (refusal) expect(() => identify(claims, config)).to.throw(refusal);
      else expect(identify(claims, config)).to.eql({ value: {}, list: {} });
    });
});
