// Sprig's functions that make keys and certificates.
import type { KeyObject } from "node:crypto";
import { isIP } from "node:net";
import { toMillis } from "@drover/base";
import { decodeBase64 } from "../../encodings/bases.js";
import { nodeCrypto } from "../../encodings/hashes.js";
import { Fault, LimitFault } from "../../errors.js";
import { fixed, type Functions, int, listOf, type Parameter, string } from "../../execution/define.js";
import type { PassContext } from "../../pass.js";
import { type Bytes, isAscii, toText } from "../../values/bytes.js";
import { waitFor, type Work } from "../../values/meter.js";
import { ANY, Struct, type Value } from "../../values/value.js";
import { shortText } from "../conversions.js";
import { generateKey, readKey, writeKey } from "./keys.js";
import type { Order } from "./signing.js";

interface Pair {
  readonly Cert: Bytes;
  readonly Key: Bytes;
}

interface Wish {
  readonly name: Bytes;
  readonly days: number;
  readonly isAuthority?: boolean;
  readonly addresses?: readonly Value[];
  readonly domains?: readonly Value[];
  /** Without one it signs itself. */
  readonly issuer?: Pair;
  /** Without one it gets a new one. */
  readonly key?: Bytes;
}

const PAIR = "sprig.certificate";
const MOST_NAMES = 200;
const STEPS_PER_CERTIFICATE = 50_000;

const names = listOf(ANY);
const pair: Parameter<Pair> = {
  type: PAIR,
  read: (value) =>
    value instanceof Struct && value.type === PAIR
      ? { Cert: value.fields.Cert as Bytes, Key: value.fields.Key as Bytes }
      : undefined,
};

export const certificateFunctions: Functions<PassContext> = {
  genPrivateKey: fixed([string], function* (written, { meter }) {
    const kind = (["rsa", "dsa", "ecdsa", "ed25519"] as const).find((known) => known === (written || "rsa"));
    return kind ? writeKey(yield* generateKey(kind, meter)) : `Unknown type ${written}`;
  }),
  buildCustomCert: fixed([string, string], function* (certificate, key, { meter }) {
    const [Cert, Key] = [yield* decodeBase64(certificate, meter), yield* decodeBase64(key, meter)];
    if (typeof Cert === "number" || typeof Key === "number")
      throw new Fault("the certificate and the key must be in base64");
    meter.spend(STEPS_PER_CERTIFICATE / 10);
    derOf(Cert);
    readKey(Key);
    return new Struct(PAIR, { Cert: meter.made(Cert), Key: meter.made(Key) });
  }),

  genCA: fixed([shortText, int], (name, days, context) => issue({ name, days, isAuthority: true }, context)),
  genCAWithKey: fixed([shortText, int, string], (name, days, key, context) =>
    issue({ name, days, key, isAuthority: true }, context),
  ),
  genSelfSignedCert: fixed([shortText, names, names, int], (name, addresses, domains, days, context) =>
    issue({ name, addresses, domains, days }, context),
  ),
  genSelfSignedCertWithKey: fixed(
    [shortText, names, names, int, string],
    (name, addresses, domains, days, key, context) => issue({ name, addresses, domains, days, key }, context),
  ),
  genSignedCert: fixed(
    [shortText, names, names, int, pair],
    (name, addresses, domains, days, issuer, context) =>
      issue({ name, addresses, domains, days, issuer }, context),
  ),
  genSignedCertWithKey: fixed(
    [shortText, names, names, int, pair, string],
    (name, addresses, domains, days, issuer, key, context) =>
      issue({ name, addresses, domains, days, issuer, key }, context),
  ),
};

function* issue(wish: Wish, { pass, meter }: PassContext): Work<Value> {
  const { clock, random } = pass.surroundings;
  if (Math.abs(wish.days) > 100_000) throw new Fault("it can be valid for at most 100000 days");
  const addresses = textsOf(
    wish.addresses,
    "an IP address",
    (text) => isIP(text) !== 0 && !text.includes("%"),
  );
  const domains = textsOf(wish.domains, "a DNS name", (text) => isAscii(text) && text.length <= 255);
  meter.spend(STEPS_PER_CERTIFICATE);
  const key: KeyObject =
    wish.key === undefined ? yield* generateKey("certificate", meter) : readKey(wish.key);
  const nowMs = toMillis(clock.now());
  const order: Order = {
    name: toText(wish.name),
    isAuthority: wish.isAuthority ?? false,
    addresses,
    domains,
    serial: random.bytes(16),
    notBefore: new Date(nowMs),
    notAfter: new Date(nowMs + wish.days * 86_400_000),
    key,
    issuer: wish.issuer && { certificate: derOf(wish.issuer.Cert), key: readKey(wish.issuer.Key) },
  };
  const Cert = yield* waitFor(import("./signing.js").then(({ sign }) => sign(order)));
  return new Struct(PAIR, { Cert: meter.made(Cert), Key: meter.made(writeKey(key)) });
}

function textsOf(values: readonly Value[] = [], what: string, isValid: (text: Bytes) => boolean): Bytes[] {
  if (values.length > MOST_NAMES)
    throw new LimitFault(`a certificate can have at most ${MOST_NAMES} names of a kind`);
  return values.map((value, index) => {
    if (typeof value === "string" && isValid(value)) return value;
    throw new Fault(`item ${index + 1} of a list is not ${what}`);
  });
}

function derOf(pem: Bytes): Buffer {
  try {
    return new (nodeCrypto().X509Certificate)(pem.slice(0, 64 * 1024)).raw;
  } catch {
    throw new Fault("the certificate is not one in PEM");
  }
}
