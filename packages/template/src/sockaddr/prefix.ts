// An address with the length of its network's mask, and the ranges that standards set aside.
import { isIP } from "node:net";
import { type Dictionary, ipFromBytes, ipToBytes } from "@drover/base";
import { Fault } from "../errors.js";

export class Prefix {
  readonly value: bigint;
  /** 32 or 128. */
  readonly width: number;
  readonly maskBits: number;

  constructor(value: bigint, width: number, maskBits: number) {
    this.value = BigInt.asUintN(width, value);
    this.width = width;
    this.maskBits = maskBits;
  }

  /** With no mask, it is a network of one. */
  static parse(text: string): Prefix {
    const [, address = "", bits] = /^([^/]*)(?:\/(\d+))?$/.exec(text.trim()) ?? [];
    const width = isIP(address) === 4 ? 32 : 128;
    if (!isIP(address) || Number(bits) > width) throw new Fault('a network is written as in "10.0.0.0/8"');
    return new Prefix(
      BigInt(`0x${Buffer.from(ipToBytes(address)).toString("hex")}`),
      width,
      Number(bits ?? width),
    );
  }

  get isV4(): boolean {
    return this.width === 32;
  }

  /** How many addresses its network has. */
  get size(): bigint {
    return 1n << BigInt(this.width - this.maskBits);
  }

  get first(): bigint {
    return this.value - (this.value % this.size);
  }

  get last(): bigint {
    return this.first + this.size - 1n;
  }

  get bytes(): Buffer {
    return Buffer.from(this.value.toString(16).padStart(this.width / 4, "0"), "hex");
  }

  get address(): string {
    return ipFromBytes(this.bytes);
  }

  at(value: bigint): Prefix {
    return new Prefix(value, this.width, this.maskBits);
  }

  /** Whether its whole network lies in one of these. */
  isWithin(networks: readonly Prefix[]): boolean {
    return networks.some(
      (one) => one.width === this.width && one.first <= this.first && this.last <= one.last,
    );
  }

  toString(): string {
    return this.maskBits === this.width ? this.address : `${this.address}/${this.maskBits}`;
  }
}

export function networksIn(list: string): Prefix[] {
  return list
    .split(" ")
    .filter(Boolean)
    .map((one) => Prefix.parse(one));
}

const PRIVATE = "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16";
const EXAMPLES = "192.0.2.0/24 198.51.100.0/24 203.0.113.0/24";

export const LOOPBACK = "127.0.0.0/8 ::1";
export const LINK_LOCAL = "169.254.0.0/16 fe80::/10";
export const MULTICAST = "224.0.0.0/4 ff00::/8";
export const NOT_FORWARDED = `0.0.0.0/8 ${LOOPBACK} ${LINK_LOCAL} ${EXAMPLES} 192.0.0.0/24 240.0.0.0/4 :: ::ffff:0:0/96 2001:db8::/32 2001:10::/28`;
export const SPECIAL = `${NOT_FORWARDED} ${PRIVATE} 100.64.0.0/10 192.88.99.0/24 198.18.0.0/15 64:ff9b::/96 100::/64 2001::/23 2002::/16 fc00::/7`;

export const RFCS: Dictionary<string> = {
  1122: "0.0.0.0/8 127.0.0.0/8",
  1918: PRIVATE,
  2544: "198.18.0.0/15",
  3330: `0.0.0.0/8 127.0.0.0/8 169.254.0.0/16 ${PRIVATE} 192.0.2.0/24 192.88.99.0/24 198.18.0.0/15 224.0.0.0/3`,
  3849: "2001:db8::/32",
  3927: "169.254.0.0/16",
  4193: "fc00::/7",
  4291: ":: ::1 ::ffff:0:0/96 fe80::/10 fec0::/10 ff00::/8",
  5737: EXAMPLES,
  6598: "100.64.0.0/10",
  6890: SPECIAL,
};
