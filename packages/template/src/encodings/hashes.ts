import { type Bytes, toBuffer } from "../values/bytes.js";

/** Loaded at first use, since most templates hash nothing. */
export function nodeCrypto(): typeof import("node:crypto") {
  return process.getBuiltinModule("node:crypto");
}

export function hexDigest(algorithm: string, text: Bytes): Bytes {
  return nodeCrypto().createHash(algorithm).update(toBuffer(text)).digest("hex");
}

export function hmacSha256(key: Uint8Array, message: Uint8Array): Buffer {
  return nodeCrypto().createHmac("sha256", key).update(message).digest();
}
