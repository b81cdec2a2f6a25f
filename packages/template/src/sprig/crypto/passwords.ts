// Hashed and derived passwords, and AES. As in Sprig, some failures are given as if they were the result.
import { isUtf8 } from "node:buffer";
import { lookUp } from "@drover/base";
import { decodeBase64 } from "../../encodings/bases.js";
import { hmacSha256, nodeCrypto } from "../../encodings/hashes.js";
import { Fault } from "../../errors.js";
import { fixed, type Functions, integerOfType, string } from "../../execution/define.js";
import type { PassContext } from "../../pass.js";
import { type Bytes, toBuffer, toBytes, toText } from "../../values/bytes.js";
import { type Meter, waitFor, type Work } from "../../values/meter.js";

const BLOCK_BYTES = 16;
const MAX_PASSWORD_BYTES = 72;
const STEPS_PER_HASH = 500_000;

/** These, and the use of scrypt, are the Master Password algorithm's, in its third version. */
const SCOPE = "com.lyndir.masterpassword";
const SHAPES = {
  maximum: "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
  long: `CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv CvccCvcvCvcvno CvcvnoCvccCvcv
    CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc CvcvCvcvnoCvcc CvcvCvcvCvccno CvccnoCvccCvcv CvccCvccnoCvcv
    CvccCvccCvcvno CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno CvccnoCvcvCvcc CvccCvcvnoCvcc CvccCvcvCvccno`,
  medium: "CvcnoCvc CvcCvcno",
  short: "Cvcn",
  basic: "aaanaaan aannaaan aaannaaa",
  pin: "nnnn",
};
const LETTERS = "AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz";
const CLASSES = {
  C: "BCDFGHJKLMNPQRSTVWXYZ",
  v: "aeiou",
  c: "bcdfghjklmnpqrstvwxyz",
  a: LETTERS,
  n: "0123456789",
  o: "@&%?,=[]_:-+*$#!'^~;()/.",
  x: `${LETTERS}0123456789!@#$%^&*()`,
};

export const passwordFunctions: Functions<PassContext> = {
  bcrypt: fixed([string], hashed),
  htpasswd: fixed([string, string], function* (user, password, context) {
    return user.includes(":") ? `invalid username: ${user}` : `${user}:${yield* hashed(password, context)}`;
  }),
  derivePassword: fixed(
    [integerOfType("uint32"), string, string, string, string],
    (counter, kind, password, user, site, { meter }) =>
      derive({ counter, kind, password, user, site }, meter),
  ),

  encryptAES: fixed([string, string], (password, text, { pass }) => {
    if (text === "") return "";
    const iv = pass.surroundings.random.bytes(BLOCK_BYTES);
    const cipher = nodeCrypto().createCipheriv("aes-256-cbc", keyOf(password), iv);
    return Buffer.concat([iv, cipher.update(toBuffer(text)), cipher.final()]).toString("base64");
  }),
  decryptAES: fixed([string, string], function* (password, text, { meter }) {
    if (text === "") return "";
    const decoded = yield* decodeBase64(text, meter);
    if (typeof decoded === "number") throw new Fault("the text is not base64");
    const bytes = toBuffer(decoded);
    try {
      const cipher = nodeCrypto().createDecipheriv(
        "aes-256-cbc",
        keyOf(password),
        bytes.subarray(0, BLOCK_BYTES),
      );
      return toBytes(Buffer.concat([cipher.update(bytes.subarray(BLOCK_BYTES)), cipher.final()]));
    } catch {
      throw new Fault("the text was not encrypted with this password");
    }
  }),
};

function* hashed(password: Bytes, { pass, meter }: PassContext): Work<Bytes> {
  if (password.length > MAX_PASSWORD_BYTES)
    return `failed to encrypt string with bcrypt: bcrypt: password length exceeds ${MAX_PASSWORD_BYTES} bytes`;
  if (!isUtf8(toBuffer(password))) throw new Fault("the password is not UTF-8");
  const { encodeBase64, hashSync } = yield* waitFor(import("bcryptjs"));
  const salt = pass.surroundings.random.bytes(16);
  // Its asynchronous form pauses by the clock, and no more often than this does.
  if (meter.tick(STEPS_PER_HASH)) yield;
  return hashSync(toText(password), `$2a$10$${encodeBase64(salt, salt.length)}`);
}

/** The password itself, cut or filled with zeros. */
function keyOf(password: Bytes): Buffer {
  return toBuffer(password.slice(0, 32).padEnd(32, "\0"));
}

function* derive(
  {
    counter,
    kind,
    password,
    user,
    site,
  }: { counter: bigint } & Record<"kind" | "password" | "user" | "site", Bytes>,
  meter: Meter,
): Work<Bytes> {
  const shapes = lookUp(SHAPES, kind)?.split(/\s+/);
  if (!shapes) return `cannot find password template ${kind}`;
  if (counter < 0 || counter >= 2 ** 32) throw new Fault("the counter must fit 32 bits");
  const word = (value: number): Buffer => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const scoped = (name: Bytes): Buffer =>
    Buffer.concat([Buffer.from(SCOPE), word(name.length), toBuffer(name)]);
  meter.spend(STEPS_PER_HASH);
  const key = yield* waitFor(scrypt(toBuffer(password), scoped(user)));
  const [first = 0, ...seed] = hmacSha256(key, Buffer.concat([scoped(site), word(Number(counter))]));
  return (shapes[first % shapes.length] ?? "").replace(/./g, (name, index: number) => {
    const characters = lookUp(CLASSES, name) ?? "";
    return characters.charAt((seed[index] ?? 0) % characters.length);
  });
}

function scrypt(password: Buffer, salt: Buffer): Promise<Buffer> {
  const cost = { N: 32_768, r: 8, p: 2, maxmem: 64 * 1024 * 1024 };
  return new Promise((resolve, reject) => {
    nodeCrypto().scrypt(password, salt, 64, cost, (error, key) => (error ? reject(error) : resolve(key)));
  });
}
