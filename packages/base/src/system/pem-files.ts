// Certificates and keys in PEM files. Every error names the file, and none quotes it.
// They come out as PEM again, since the SDK's published types reach this file and must not need Node's.
import { createPrivateKey, type KeyObject, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { lookUp } from "../dictionary.js";
import { DroverError, messageOf, systemCode } from "../errors.js";

const CAUSES = { ENOENT: "there is no such file", EACCES: "permission denied", EISDIR: "it is a folder" };
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*(?:-----END CERTIFICATE-----)?/g;

export interface KeyPair {
  /** The certificate, and any intermediates after it. */
  readonly chain: string;
  readonly key: string;
}

/** `kind` is what the file is for, as in "CA". */
export function unusableFile(kind: string, path: string, reason: string, hint?: string): DroverError {
  return new DroverError("invalid", `Cannot use the ${kind} file ${JSON.stringify(path)}: ${reason}.`, {
    hint,
  });
}

export function readCertificates(kind: string, path: string): [string, ...string[]] {
  const [first, ...rest] = (read(kind, path).match(CERTIFICATE) ?? []).map((pem, i) => {
    try {
      return new X509Certificate(pem).toString();
    } catch {
      throw unusableFile(kind, path, `its certificate number ${i + 1} is damaged`);
    }
  });
  if (!first) throw unusableFile(kind, path, "it holds no certificate in PEM");
  return [first, ...rest];
}

export function readKeyPair(certificatePath: string, keyPath: string): KeyPair {
  const chain = readCertificates("certificate", certificatePath).join("");
  const key = readKey(keyPath);
  if (!new X509Certificate(chain).checkPrivateKey(key))
    throw unusableFile("key", keyPath, `it is not the key of ${JSON.stringify(certificatePath)}`);
  return { chain, key: key.export({ type: "pkcs8", format: "pem" }).toString() };
}

/** Why a certificate is not valid at that time, if it is not. */
export function outOfDate(certificate: string, nowMs: number): string | undefined {
  const { validFrom, validTo } = new X509Certificate(certificate);
  const [from, to] = [new Date(validFrom), new Date(validTo)];
  if (nowMs < from.getTime()) return `it is not valid until ${from.toISOString()}`;
  return nowMs > to.getTime() ? `it expired at ${to.toISOString()}` : undefined;
}

function readKey(path: string): KeyObject {
  const text = read("key", path);
  if (/^(-----BEGIN ENCRYPTED|Proc-Type: 4,ENCRYPTED)/m.test(text))
    throw unusableFile("key", path, "it needs a passphrase");
  try {
    return createPrivateKey(text);
  } catch {
    throw unusableFile("key", path, "it holds no private key in PEM");
  }
}

function read(kind: string, path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    throw unusableFile(kind, path, lookUp(CAUSES, systemCode(error) ?? "") ?? messageOf(error));
  }
}
