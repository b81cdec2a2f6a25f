// Real RS256 that takes no time and is the same in every run. Each key is the same one, and anybody can factor it.
import { createPrivateKey, sign } from "node:crypto";
import type { Rsa } from "@drover/server";

const [p, q, e] = [2n ** 607n - 1n, 2n ** 521n - 1n, 65_537n];
const d = inverse(e, (p - 1n) * (q - 1n));
const parts = { n: p * q, e, d, p, q, dp: d % (p - 1n), dq: d % (q - 1n), qi: inverse(q, p) };
const key = createPrivateKey({
  format: "jwk",
  key: { kty: "RSA", ...Object.fromEntries(Object.entries(parts).map(([name, n]) => [name, encoded(n)])) },
});

export const instantRsa: Rsa = {
  generate: async () => key,
  sign: async (signer, data) => sign("sha256", data, signer),
};

function inverse(value: bigint, modulus: bigint): bigint {
  if (value === 1n) return 1n;
  return modulus - (modulus * inverse(modulus % value, value) - 1n) / value;
}

function encoded(value: bigint): string {
  const hex = value.toString(16);
  return Buffer.from(hex.length % 2 === 0 ? hex : `0${hex}`, "hex").toString("base64url");
}
