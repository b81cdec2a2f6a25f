// Signs a certificate with the extensions that Sprig's have. It is loaded only when a template makes one.
import { createPublicKey, type KeyObject, subtle } from "node:crypto";
import { lookUp } from "@drover/base";
import { Fault } from "../../errors.js";

// The library needs this polyfill before it loads, and the bundle does not keep the order of static imports.
await import("reflect-metadata");
const x509 = await import("@peculiar/x509");

export interface Order {
  readonly name: string;
  readonly isAuthority: boolean;
  readonly addresses: readonly string[];
  readonly domains: readonly string[];
  readonly serial: Uint8Array;
  readonly notBefore: Date;
  readonly notAfter: Date;
  readonly key: KeyObject;
  readonly issuer: { readonly certificate: Uint8Array; readonly key: KeyObject } | undefined;
}

/** By a key's curve, or else its type. */
const ALGORITHMS = {
  rsa: { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" },
  ed25519: { name: "Ed25519" },
  prime256v1: { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" },
  secp384r1: { name: "ECDSA", namedCurve: "P-384", hash: "SHA-384" },
  secp521r1: { name: "ECDSA", namedCurve: "P-521", hash: "SHA-512" },
};

/** Gives the certificate in PEM. */
export async function sign(order: Order): Promise<string> {
  const signer = order.issuer?.key ?? order.key;
  const signingAlgorithm = lookUp<{ name: string }>(
    ALGORITHMS,
    signer.asymmetricKeyDetails?.namedCurve ?? signer.asymmetricKeyType ?? "",
  );
  if (!signingAlgorithm) throw new Fault("the signing key must be RSA, Ed25519, or ECDSA on a NIST curve");
  const issuer = order.issuer && new x509.X509Certificate(new Uint8Array(order.issuer.certificate));
  if (issuer && !Buffer.from(issuer.publicKey.rawData).equals(publicPartOf(signer)))
    throw new Fault("the CA's key is not that of its certificate");
  const publicKey = new x509.PublicKey(publicPartOf(order.key));
  const subject = new x509.Name(order.name ? [{ CN: [{ utf8String: order.name }] }] : []);
  const issuerKeyId = issuer?.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const names = [
    ...order.domains.map((value) => ({ type: "dns" as const, value })),
    ...order.addresses.map((value) => ({ type: "ip" as const, value })),
  ];
  const { digitalSignature, keyEncipherment, keyCertSign } = x509.KeyUsageFlags;
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: `01${Buffer.from(order.serial).toString("hex")}`,
    notBefore: order.notBefore,
    notAfter: order.notAfter,
    subject,
    issuer: issuer?.subjectName ?? subject,
    publicKey,
    signingAlgorithm,
    signingKey: await subtle.importKey(
      "pkcs8",
      signer.export({ type: "pkcs8", format: "der" }),
      signingAlgorithm,
      false,
      ["sign"],
    ),
    extensions: [
      new x509.KeyUsagesExtension(
        digitalSignature | keyEncipherment | (order.isAuthority ? keyCertSign : 0),
        true,
      ),
      new x509.ExtendedKeyUsageExtension([
        x509.ExtendedKeyUsage.serverAuth,
        x509.ExtendedKeyUsage.clientAuth,
      ]),
      new x509.BasicConstraintsExtension(order.isAuthority, undefined, true),
      ...(order.isAuthority ? [await x509.SubjectKeyIdentifierExtension.create(publicKey)] : []),
      ...(issuerKeyId ? [new x509.AuthorityKeyIdentifierExtension(issuerKeyId)] : []),
      ...(names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : []),
    ],
  });
  return `${certificate.toString("pem")}\n`;
}

function publicPartOf(key: KeyObject): Buffer {
  return createPublicKey(key).export({ type: "spki", format: "der" });
}
