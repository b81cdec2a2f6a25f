import { createPrivateKey, generateKeyPairSync, X509Certificate } from "node:crypto";
import { explain, seededRandom, systemClock } from "@drover/base";
import { rejection } from "@drover/base/testing";
import { expect } from "chai";
import { textOf } from "../../testing/index.js";

const clock = { ...systemClock, now: () => Date.parse("2030-01-01T00:00:00Z") * 1e6 };

/** `$ca` is an authority for the calls to use, and `$key` a key that is quick to make. */
async function certificatesOf(authority, ...calls) {
  const source = `{{ $key := sprig_genPrivateKey "ed25519" }}{{ $ca := ${authority} }}{{ sprig_list $ca ${calls.map((call) => `(${call})`).join(" ")} | toJSON }}`;
  return JSON.parse(await textOf(source, { clock })).map(({ Cert, Key }) => {
    const certificate = new X509Certificate(Cert);
    expect(certificate.checkPrivateKey(createPrivateKey(Key))).to.equal(true);
    return certificate;
  });
}

describe("Sprig's cryptography", () => {
  // Nomad 1.11.3 made the hash and the ciphertext here.
  it("gives Nomad's bcrypt hash for the same salt", async () => {
    const random = {
      ...seededRandom(1),
      bytes: () => Buffer.from("b6e366caaa2e6a2dee6a775cd0b25d60", "hex"),
    };
    expect(await textOf(`{{ sprig_bcrypt "é𝄞" }}`, { random })).to.equal(
      "$2a$10$rsLkwomsYg1sYlbayJHbW.fIp8SwkS5IaTTFwinLYYW3QqSZVmmxG",
    );
    expect(explain(await rejection(textOf(String.raw`{{ sprig_bcrypt "\xff" }}`)))).to.contain("not UTF-8");
  });

  it("decrypts what Nomad encrypted, with that password only", async () => {
    const decrypt = (password) =>
      textOf(`{{ sprig_decryptAES "${password}" "0G/Bkvg7jUpWXplJSEWqYNQRqK9PV+NILMOp4xznPC4=" }}`);
    expect(await decrypt("key")).to.equal("héllo");
    expect(explain(await rejection(decrypt("other")))).to.contain("not encrypted with this password");
  });

  it("makes an authority, and certificates that it has signed", async () => {
    const [ca, leaf, keyed] = await certificatesOf(
      `sprig_genCA "my ca" 2`,
      `sprig_genSignedCert "é,CN=x" (sprig_list "10.0.0.1" "::1") (sprig_list "a.b") 1 $ca`,
      `sprig_genSignedCertWithKey "b" nil nil 1 $ca $key`,
    );
    expect(ca).to.include({ ca: true, subject: "CN=my ca", validTo: "Jan  3 00:00:00 2030 GMT" });
    expect(leaf).to.include({ ca: false, subject: "CN=é\\,CN=x", validFrom: "Jan  1 00:00:00 2030 GMT" });
    expect(leaf.subjectAltName).to.equal("DNS:a.b, IP Address:10.0.0.1, IP Address:0:0:0:0:0:0:0:1");
    for (const issued of [ca, leaf, keyed])
      expect(issued.checkIssued(ca) && issued.verify(ca.publicKey)).to.equal(true);
  });

  it("makes certificates that sign themselves, with keys of each kind", async () => {
    const made = await certificatesOf(
      `sprig_genCAWithKey "a" 1 (sprig_genPrivateKey "ecdsa")`,
      `sprig_genSelfSignedCert "b" nil nil 1`,
      `sprig_genSelfSignedCertWithKey "c" nil nil 1 $key`,
    );
    expect(made.map((one) => one.verify(one.publicKey) && one.publicKey.asymmetricKeyType)).to.eql([
      "ec",
      "rsa",
      "ed25519",
    ]);
  });

  it("reads RSA and ECDSA keys in either form, and with Windows line ends", async () => {
    const forms = { pkcs1: ["rsa", { modulusLength: 1024 }], sec1: ["ec", { namedCurve: "P-384" }] };
    for (const [own, [algorithm, options]] of Object.entries(forms)) {
      const { privateKey } = generateKeyPairSync(algorithm, options);
      for (const type of [own, "pkcs8"]) {
        const pem = privateKey.export({ type, format: "pem" }).replaceAll("\n", "\r\n");
        const [ca] = await certificatesOf(`sprig_genCAWithKey "a" 1 ${JSON.stringify(pem)}`);
        expect(ca.checkPrivateKey(privateKey)).to.equal(true);
      }
    }
  });

  it("writes a DSA key in OpenSSL's own form, and reads none, since that cannot pause", async () => {
    const pem = await textOf(`{{ sprig_genPrivateKey "dsa" }}`);
    const pkcs8 = createPrivateKey(pem).export({ type: "pkcs8", format: "pem" });
    for (const key of [pkcs8, pkcs8.replaceAll("PRIVATE", "RSA PRIVATE")]) {
      expect(explain(await rejection(textOf(`{{ sprig_genCAWithKey "a" 1 \`${key}\` }}`)))).to.contain(
        "not a private RSA, ECDSA or Ed25519 key",
      );
    }
    expect(pem).to.match(/^-----BEGIN DSA PRIVATE KEY-----\n/);
    expect(createPrivateKey(pem).asymmetricKeyDetails).to.eql({ modulusLength: 2048, divisorLength: 256 });
  });
});
