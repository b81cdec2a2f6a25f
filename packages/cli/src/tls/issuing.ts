// Makes certificates with the keys, usages and names that Nomad's have.
import {
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  type webcrypto,
  subtle,
} from "node:crypto";
import { DroverError, type KeyPair, systemClock, systemRandom, toMillis } from "@drover/base";
import type { Extension, Name, PublicKey, X509Certificate } from "@peculiar/x509";
import { NAME_CONSTRAINTS, permitting } from "./name-constraints.js";
import { x509 } from "./x509.js";

const DAY_MS = 86_400_000;
/** So that a machine whose clock is a little behind accepts a new certificate. */
const BACKDATED_MS = 300_000;
const CURVES: Partial<Record<string, string>> = {
  prime256v1: "P-256",
  secp384r1: "P-384",
  secp521r1: "P-521",
};

/** In PEM. */
export interface Issued {
  readonly certificate: string;
  readonly key: string;
}

export interface AuthorityRequest {
  /** By attribute, as `O` or an OID. Empty ones are left out. */
  readonly subject: readonly (readonly [attribute: string, value: string | undefined])[];
  /** By default, one with the serial number in it. */
  readonly commonName?: string | undefined;
  readonly days: number;
  /** If there are any, it can vouch for no other. */
  readonly domains: readonly string[];
}

export interface CertificateRequest {
  readonly commonName: string;
  readonly dnsNames: readonly string[];
  readonly ipAddresses: readonly string[];
  readonly days: number;
}

export async function makeAuthority({
  subject,
  commonName,
  days,
  domains,
}: AuthorityRequest): Promise<Issued> {
  const { key, fields, keyId } = await blank(days);
  const { digitalSignature, keyCertSign, cRLSign } = x509.KeyUsageFlags;
  const name = nameOf([
    ...subject,
    ["CN", commonName || `Nomad Agent CA ${BigInt(`0x${fields.serialNumber}`)}`],
  ]);
  const certificate = await x509.X509CertificateGenerator.create({
    ...fields,
    ...(await signingWith(key)),
    subject: name,
    issuer: name,
    extensions: [
      new x509.KeyUsagesExtension(digitalSignature | keyCertSign | cRLSign, true),
      new x509.BasicConstraintsExtension(true, undefined, true),
      keyId,
      ...(domains.length > 0 ? [new x509.Extension(NAME_CONSTRAINTS, true, permitting(domains))] : []),
    ],
  });
  return issued([certificate], key);
}

export async function makeCertificate(authority: KeyPair, request: CertificateRequest): Promise<Issued> {
  const { key, fields, keyId } = await blank(request.days);
  const { digitalSignature, keyEncipherment } = x509.KeyUsageFlags;
  const issuer = new x509.X509Certificate(authority.chain);
  const issuerKeyId = issuer.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const certificate = await x509.X509CertificateGenerator.create({
    ...fields,
    ...(await signingWith(createPrivateKey(authority.key))),
    subject: nameOf([["CN", request.commonName]]),
    issuer: issuer.subjectName,
    extensions: [
      new x509.KeyUsagesExtension(digitalSignature | keyEncipherment, true),
      new x509.ExtendedKeyUsageExtension([
        x509.ExtendedKeyUsage.serverAuth,
        x509.ExtendedKeyUsage.clientAuth,
      ]),
      new x509.BasicConstraintsExtension(false, undefined, true),
      keyId,
      ...(issuerKeyId ? [new x509.AuthorityKeyIdentifierExtension(issuerKeyId)] : []),
      new x509.SubjectAlternativeNameExtension([
        ...request.dnsNames.map((value) => ({ type: "dns" as const, value })),
        ...request.ipAddresses.map((value) => ({ type: "ip" as const, value })),
      ]),
    ],
  });
  // Those who trust only the root need to be shown an intermediate.
  return issued(issuer.subject === issuer.issuer ? [certificate] : [certificate, issuer], key);
}

interface Blank {
  readonly key: KeyObject;
  readonly keyId: Extension;
  readonly fields: { serialNumber: string; notBefore: Date; notAfter: Date; publicKey: PublicKey };
}

async function blank(days: number): Promise<Blank> {
  const { privateKey: key } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const publicKey = new x509.PublicKey(createPublicKey(key).export({ type: "spki", format: "der" }));
  const nowMs = toMillis(systemClock.now());
  const fields = {
    // Its first bit is clear, since DER would read it as a sign.
    serialNumber: `1${Buffer.from(systemRandom.bytes(16)).toString("hex").slice(1)}`,
    notBefore: new Date(nowMs - BACKDATED_MS),
    notAfter: new Date(nowMs + days * DAY_MS),
    publicKey,
  };
  return { key, fields, keyId: await x509.SubjectKeyIdentifierExtension.create(publicKey) };
}

async function signingWith(
  key: KeyObject,
): Promise<{ signingKey: webcrypto.CryptoKey; signingAlgorithm: webcrypto.Algorithm }> {
  const { asymmetricKeyType: type, asymmetricKeyDetails: details } = key;
  const namedCurve = CURVES[details?.namedCurve ?? ""];
  const name = type === "rsa" ? "RSASSA-PKCS1-v1_5" : type === "ed25519" ? "Ed25519" : namedCurve && "ECDSA";
  if (!name) throw new DroverError("invalid", "The CA's key must be RSA, Ed25519, or ECDSA on a NIST curve.");
  const signingAlgorithm = { name, namedCurve, hash: "SHA-256" };
  const bytes = key.export({ type: "pkcs8", format: "der" });
  return {
    signingAlgorithm,
    signingKey: await subtle.importKey("pkcs8", bytes, signingAlgorithm, false, ["sign"]),
  };
}

/** Each value's type is given, or the library would read escapes and "#" in it. */
function nameOf(attributes: AuthorityRequest["subject"]): Name {
  return new x509.Name(
    attributes.flatMap(([type, value]) =>
      value ? [{ [type]: [type === "C" ? { printableString: value } : { utf8String: value }] }] : [],
    ),
  );
}

function issued(chain: readonly X509Certificate[], key: KeyObject): Issued {
  return {
    certificate: chain.map((certificate) => `${certificate.toString("pem")}\n`).join(""),
    key: key.export({ type: "sec1", format: "pem" }).toString(),
  };
}
