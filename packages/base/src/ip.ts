// IP addresses as bytes: 4 for version 4, and 16 for version 6.

/** `text` must be an address. A zone is dropped. */
export function ipToBytes(text: string): Uint8Array {
  if (!text.includes(":")) return Buffer.from(text.split(".").map(Number));
  const groupsOf = (part: string): Buffer =>
    Buffer.concat(
      (part.match(/[^:]+/g) ?? []).map((group) =>
        group.includes(".") ? ipToBytes(group) : Buffer.from(group.padStart(4, "0"), "hex"),
      ),
    );
  const [head = "", tail = ""] = text.replace(/%.*/, "").split("::");
  const [first, last] = [groupsOf(head), groupsOf(tail)];
  return Buffer.concat([first, Buffer.alloc(16 - first.length - last.length), last]);
}

/** In the shortest form, which is how a URL spells it. */
export function ipFromBytes(bytes: Uint8Array): string {
  if (bytes.length === 4) return bytes.join(".");
  return new URL(
    `ip://[${Buffer.from(bytes)
      .toString("hex")
      .replace(/.{4}(?!$)/g, "$&:")}]`,
  ).hostname.slice(1, -1);
}
