import { X509Certificate } from "node:crypto";
import { table } from "../terminal/layout.js";

/** In Nomad's layout. `lists` follow what all certificates have. */
export function describe(pem: string, lists: Record<string, readonly string[]>): string[] {
  const certificate = new X509Certificate(pem);
  const { serialNumber, validTo } = certificate;
  // Node gives nothing for an empty one.
  const subject = (certificate.subject as string | undefined) ?? "";
  return table([
    ["Serial Number", BigInt(`0x${serialNumber.replace("-", "")}`).toString()],
    ["Issuer CN", String(certificate.toLegacyObject().issuer?.CN ?? "")],
    ["Common Name", subject.split("\n").reverse().join(",")],
    ["Expiry Date", new Date(validTo).toISOString().replace(/T(.{8}).*/, " $1 +0000 UTC")],
    ...Object.entries(lists).map(([name, items]) => [name, `[${items.join(" ")}]`] as const),
  ]);
}
