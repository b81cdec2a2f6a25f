// Hashes, UUIDs and RSA. node:crypto is loaded at first use, since that takes longer than parsing a job.
import type { Hash } from "node:crypto";
import { messageOf, quote, type Random } from "@drover/base";
import type { HclFunction } from "../evaluation/scope.js";
import { Fault } from "../fault.js";
import { asString } from "../values/coerce.js";
import type { Value } from "../values/value.js";
import { fixed, type Functions } from "./define.js";
import { asBase64, utf8 } from "./encoding.js";

/** The name spaces of RFC 9562, which differ in one digit. */
const NAME_SPACES = new Map(
  Object.entries({ dns: 0, url: 1, oid: 2, x500: 4 }).map(([name, digit]) => [
    name,
    `6ba7b81${digit}-9dad-11d1-80b4-00c04fd430c8`,
  ]),
);

export function cryptoFunctions(random: Random): Functions {
  return {
    md5: digest("md5"),
    sha1: digest("sha1"),
    sha256: digest("sha256"),
    sha512: digest("sha512"),
    rsadecrypt: fixed([asBase64, asString], decrypt),
    uuidv4: fixed([], () => uuid(4, Buffer.from(random.uuid().replaceAll("-", ""), "hex"))),
    uuidv5: fixed([asNameSpace, asString], (space, name) =>
      uuid(5, hash("sha1").update(space).update(name).digest()),
    ),
  };
}

function hash(algorithm: string): Hash {
  return process.getBuiltinModule("node:crypto").createHash(algorithm);
}

function digest(algorithm: string): HclFunction {
  return fixed([asString], (text) => hash(algorithm).update(text).digest("hex"));
}

function asNameSpace(value: Value): Buffer {
  const name = asString(value);
  const hex = (NAME_SPACES.get(name) ?? name).replace(/^urn:uuid:|[-{}]/g, "");
  if (/^[\da-f]{32}$/i.test(hex)) return Buffer.from(hex, "hex");
  throw new Fault(`Expected dns, url, oid, x500 or a UUID, but found ${quote(name)}.`);
}

function uuid(version: number, bytes: Buffer): string {
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | (version << 4), 6);
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8);
  return bytes.toString("hex", 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/**
 * Node refuses to remove PKCS #1 v1.5 padding, because a service that does can be used as an oracle.
 * Here whoever supplies the ciphertext supplies the key as well.
 */
function decrypt(ciphertext: Buffer, key: string): string {
  const { privateDecrypt, constants } = process.getBuiltinModule("node:crypto");
  let padded: Buffer;
  try {
    padded = privateDecrypt({ key, padding: constants.RSA_NO_PADDING }, ciphertext);
  } catch (error) {
    throw new Fault(`Cannot decrypt with this key: ${messageOf(error)}`);
  }
  const separator = padded.indexOf(0, 2);
  if (padded.readUInt16BE(0) !== 2 || separator < 10)
    throw new Fault("The text was not encrypted for this key.");
  return utf8(padded.subarray(separator + 1), "The decrypted data");
}
