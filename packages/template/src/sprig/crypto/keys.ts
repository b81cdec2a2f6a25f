// Private keys in the PEM forms that Sprig writes. Node makes them off the main thread.
import type { KeyObject } from "node:crypto";
import { promisify } from "node:util";
import { nodeCrypto } from "../../encodings/hashes.js";
import { Fault } from "../../errors.js";
import type { Bytes } from "../../values/bytes.js";
import { type Meter, waitFor, type Work } from "../../values/meter.js";

/** `steps` is about what each costs in processor time, and bounds how many a template can make. */
const KINDS = {
  rsa: { type: "rsa", options: { modulusLength: 4096 }, steps: 2_000_000 },
  dsa: { type: "dsa", options: { modulusLength: 2048, divisorLength: 256 }, steps: 2_000_000 },
  ecdsa: { type: "ec", options: { namedCurve: "P-256" }, steps: 5000 },
  ed25519: { type: "ed25519", options: {}, steps: 5000 },
  certificate: { type: "rsa", options: { modulusLength: 2048 }, steps: 400_000 },
} as const;

const LONGEST_PEM = 64 * 1024;
const PEM = /-----BEGIN (?:(RSA|EC) )?PRIVATE KEY-----([^-]+)/;
const ALGORITHM_IDS = { rsa: "092a864886f70d010101", ec: "072a8648ce3d0201", ed25519: "032b6570" };
/**
 * How the DER of such keys starts, in hex: a sequence, a version, and then the key or the name of its algorithm. On
 * reading a DSA or DH key, OpenSSL works out its public half, which holds the thread for minutes if it is large.
 */
const QUICK_TO_READ = new RegExp(
  `^30(?:[0-7].|81..|82....)0201..(?:02|04|30..06(?:${Object.values(ALGORITHM_IDS).join("|")}))`,
);

export function* generateKey(kind: keyof typeof KINDS, meter: Meter): Work<KeyObject> {
  const { type, options, steps } = KINDS[kind];
  meter.spend(steps);
  const generate = promisify(nodeCrypto().generateKeyPair) as (
    type: string,
    options: object,
  ) => Promise<{ privateKey: KeyObject }>;
  return (yield* waitFor(generate(type, options))).privateKey;
}

export function readKey(pem: Bytes): KeyObject {
  const [, kind, base64 = ""] = PEM.exec(pem.slice(0, LONGEST_PEM)) ?? [];
  const key = Buffer.from(base64, "base64");
  const type = kind === undefined ? "pkcs8" : kind === "RSA" ? "pkcs1" : "sec1";
  try {
    if (QUICK_TO_READ.test(key.toString("hex")))
      return nodeCrypto().createPrivateKey({ key, format: "der", type });
  } catch {
    // OpenSSL's reason would tell the user no more.
  }
  throw new Fault("the key is not a private RSA, ECDSA or Ed25519 key in PEM");
}

export function writeKey(key: KeyObject): Bytes {
  const { asymmetricKeyType: type } = key;
  if (type === "dsa") return traditionalDsa(key);
  return key
    .export({ type: type === "rsa" ? "pkcs1" : type === "ec" ? "sec1" : "pkcs8", format: "pem" })
    .toString();
}

/** OpenSSL's own form, which Node cannot write: the sequence of 0, p, q, g, the public key and the private one. */
function traditionalDsa(key: KeyObject): Bytes {
  const [version, algorithm, secret] = partsOf(key.export({ type: "pkcs8", format: "der" }));
  const [, bits] = partsOf(nodeCrypto().createPublicKey(key).export({ type: "spki", format: "der" }));
  const [, parameters] = partsOf(algorithm);
  const body = Buffer.concat([
    version ?? EMPTY,
    contentOf(parameters),
    contentOf(bits).subarray(1),
    contentOf(secret),
  ]);
  const base64 = Buffer.concat([Buffer.of(0x30, 0x82, body.length >> 8, body.length), body]).toString(
    "base64",
  );
  return `-----BEGIN DSA PRIVATE KEY-----\n${base64.replace(/.{1,64}/g, "$&\n")}-----END DSA PRIVATE KEY-----\n`;
}

const EMPTY: Buffer = Buffer.alloc(0);

/** Of the DER element at the start of `bytes`. */
function contentOf(bytes = EMPTY): Buffer {
  const first = bytes.readUInt8(1);
  const extra = first < 0x80 ? 0 : first - 0x80;
  return bytes.subarray(2 + extra, 2 + extra + (extra === 0 ? first : bytes.readUIntBE(2, extra)));
}

function partsOf(sequence = EMPTY): Buffer[] {
  const parts: Buffer[] = [];
  for (let rest = contentOf(sequence); rest.length > 0;) {
    const content = contentOf(rest);
    const end = content.byteOffset + content.length - rest.byteOffset;
    parts.push(rest.subarray(0, end));
    rest = rest.subarray(end);
  }
  return parts;
}
