import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { silentLogger } from "@drover/base";
import { rejection, SimulatedClock } from "@drover/base/testing";
import { AuthMethodSpec, complete } from "@drover/model";
import { expect } from "chai";
import { CompactSign } from "jose";
import { JwtSignatures } from "./signatures.js";

const ecKeys = () => generateKeyPairSync("ec", { namedCurve: "P-256" });
const pemOf = ({ publicKey }) => publicKey.export({ type: "spki", format: "pem" });
const jwkOf = ({ publicKey }, kid) => ({ kid, ...publicKey.export({ format: "jwk" }) });
const sign = (key, header = {}) =>
  new CompactSign(Buffer.from("claims")).setProtectedHeader({ alg: "ES256", ...header }).sign(key);
const configOf = (Config) =>
  complete(AuthMethodSpec, { Config: { SigningAlgs: ["ES256"], ...Config } }).Config;

describe("the signature of a login's JWT", () => {
  const [ours, theirs] = [ecKeys(), ecKeys()];
  let provider, url, pages, asked, warnings, clock, signatures;
  const check = async (jwt, config) => Buffer.from(await signatures.verify(await jwt, config)).toString();
  const refusal = async (jwt, config) => {
    const error = await rejection(check(jwt, config));
    expect(error.code).to.equal("unauthenticated");
    return error.message;
  };

  beforeEach(async () => {
    [pages, asked, warnings, clock] = [{}, [], [], new SimulatedClock()];
    const log = { ...silentLogger, warn: ({ reason }) => warnings.push(reason) };
    signatures = new JwtSignatures({ clock, log });
    provider = createServer((request, response) => {
      asked.push(request.url);
      const page = pages[request.url];
      if (typeof page === "function") page(response);
      else response.writeHead(page ? 200 : 404).end(JSON.stringify(page));
    });
    await once(provider.listen(0, "127.0.0.1"), "listening");
    url = `http://127.0.0.1:${provider.address().port}`;
  });
  afterEach(() => provider.close().closeAllConnections());

  it("must be by one of the method's keys, with one of its algorithms", async () => {
    const edwards = generateKeyPairSync("ed25519");
    const JWTValidationPubKeys = [pemOf(edwards), pemOf(ours)];
    const config = configOf({ JWTValidationPubKeys, SigningAlgs: ["ES256", "EdDSA"] });
    expect(await check(sign(ours.privateKey, { kid: "any" }), config)).to.equal("claims");
    expect(await check(sign(edwards.privateKey, { alg: "EdDSA" }), config)).to.equal("claims");
    const unsigned = `${Buffer.from('{"alg":"none"}').toString("base64url")}.e30.`;
    for (const [jwt, cause] of [
      [
        sign(theirs.privateKey, { jwk: jwkOf(theirs, "a"), jku: `${url}/keys` }),
        "none of the auth method's keys",
      ],
      [sign(Buffer.from(pemOf(ours)), { alg: "HS256" }), "must be signed with ES256 or EdDSA"],
      [unsigned, "must be signed with"],
      ["junk", "it is not a JWT"],
    ])
      expect(await refusal(jwt, config)).to.include(cause);
    const usual = configOf({ JWTValidationPubKeys, SigningAlgs: [] });
    expect(await refusal(sign(ours.privateKey), usual)).to.include("must be signed with RS256");
    expect(asked).to.eql([]);
  });

  it("is checked by keys that are fetched seldom, however many try, and that follow a rotation", async () => {
    pages["/.well-known/openid-configuration"] = { issuer: url, jwks_uri: `${url}/keys` };
    pages["/keys"] = { keys: [jwkOf(ours, "old")] };
    const config = configOf({ OIDCDiscoveryURL: `${url}/` });
    const [old, next] = [sign(ours.privateKey, { kid: "old" }), sign(theirs.privateKey, { kid: "next" })];
    await Promise.all([check(old, config), check(old, config), refusal(next, config), refusal(next, config)]);
    expect(asked).to.have.length(2);

    pages["/keys"] = { keys: [jwkOf(ours, "old"), jwkOf(theirs, "next")] };
    await clock.advance(10_000);
    expect(await check(next, config)).to.equal("claims");
    pages["/keys"] = { keys: [jwkOf(theirs, "next")] };
    await clock.advance(300_000);
    expect(await refusal(old, config)).to.include("none of the auth method's keys");
    expect(asked).to.have.length(6);
  });

  it("is still checked by the keys it has, when a stranger's JWT meets an outage of the provider", async () => {
    pages["/keys"] = { keys: [jwkOf(ours, "a")] };
    const config = configOf({ JWKSURL: `${url}/keys` });
    await check(sign(ours.privateKey), config);
    pages = {};
    await clock.advance(10_000);
    await refusal(sign(theirs.privateKey), config);
    expect(await check(sign(ours.privateKey), config)).to.equal("claims");
    await clock.advance(290_000);
    expect(await refusal(sign(ours.privateKey), config)).to.include("could not be fetched");
    pages["/keys"] = { keys: [jwkOf(ours, "a")] };
    await clock.advance(10_000);
    expect(await check(sign(ours.privateKey), config)).to.equal("claims");
  });

  for (const [cause, page] of Object.entries({
    "it answered 302": (response) => response.writeHead(302, { location: "/elsewhere" }).end(),
    "larger than 1 MiB": (response) => response.write(Buffer.alloc(2 << 20)),
    "no answer within 5 s": (response) => response.write("{", () => void clock.advance(5000)),
    "its issuer is not the OIDCDiscoveryURL": { issuer: "https://example.com" },
  }))
    it(`is refused, with the cause in the log alone: ${cause}`, async () => {
      pages["/.well-known/openid-configuration"] = page;
      const message = await refusal(sign(ours.privateKey), configOf({ OIDCDiscoveryURL: url }));
      expect(message).to.include("could not be fetched").and.not.include("127.0.0.1");
      expect(warnings.join()).to.include(cause);
      expect(asked).to.have.length(1);
    });
});
