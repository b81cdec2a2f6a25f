// Arithmetic on IPv4 and IPv6 prefixes, with addresses as integers.
import { Fault } from "../fault.js";
import { asBigInt, asInteger, asString, mismatch } from "../values/coerce.js";
import { list, type Value } from "../values/value.js";
import { fixed, type Functions, variadic } from "./define.js";

interface Prefix {
  readonly base: bigint;
  readonly length: number;
  readonly bits: 32 | 128;
}

export const networkFunctions: Functions = {
  cidrhost: fixed([asPrefix, asBigInt], (prefix, host) => {
    const size = sizeOf(prefix);
    if (host >= size || host < -size) throw new Fault(`A /${prefix.length} has no host number ${host}.`);
    return formatAddress(prefix.base + (host < 0n ? size + host : host), prefix.bits);
  }),
  cidrnetmask: fixed([asPrefix], (prefix) =>
    formatAddress((1n << BigInt(prefix.bits)) - sizeOf(prefix), prefix.bits),
  ),
  cidrsubnet: fixed([asPrefix, asInteger, asBigInt], (prefix, newBits, number) => {
    const subnet = extend(prefix, newBits);
    if (number < 0n || number >> BigInt(newBits) > 0n)
      throw new Fault(`${newBits} more bits leave no subnet number ${number}.`);
    return formatPrefix({ ...subnet, base: prefix.base + number * sizeOf(subnet) });
  }),
  cidrsubnets: variadic([asPrefix], { each: asInteger }, (extensions, prefix) => {
    let free = prefix.base;
    return list(
      extensions.map((newBits) => {
        const subnet = extend(prefix, newBits);
        const size = sizeOf(subnet);
        const base = ((free + size - 1n) / size) * size;
        free = base + size;
        if (free > prefix.base + sizeOf(prefix))
          throw new Fault(`${formatPrefix(prefix)} has no room left for a /${subnet.length}.`);
        return formatPrefix({ ...subnet, base });
      }),
    );
  }),
};

function sizeOf({ bits, length }: Omit<Prefix, "base">): bigint {
  return 1n << BigInt(bits - length);
}

function extend(prefix: Prefix, newBits: number): Prefix {
  if (newBits >= 0 && prefix.length + newBits <= prefix.bits)
    return { ...prefix, length: prefix.length + newBits };
  throw new Fault(`A /${prefix.length} cannot be extended by ${newBits} bits.`);
}

function asPrefix(value: Value): Prefix {
  const [, host = "", digits] = /^([\da-f:.]{2,45})\/(\d{1,3})$/i.exec(asString(value)) ?? [];
  const [bits, address] = host.includes(":")
    ? ([128, parseIpv6(host)] as const)
    : ([32, parseIpv4(host)] as const);
  const length = Number(digits);
  if (address === undefined || length > bits) throw mismatch('a network such as "10.0.0.0/16"', value);
  return { base: address - (address % sizeOf({ bits, length })), length, bits };
}

function parseIpv4(text: string): bigint | undefined {
  const octets = text.split(".");
  const valid =
    octets.length === 4 && octets.every((octet) => /^(?:0|[1-9]\d*)$/.test(octet) && Number(octet) < 256);
  return valid ? octets.reduce((sum, octet) => (sum << 8n) + BigInt(octet), 0n) : undefined;
}

function parseIpv6(text: string): bigint | undefined {
  const canonical = canonicalIpv6(text);
  if (canonical === undefined) return undefined;
  const [head = [], tail = []] = canonical.split("::").map((half) => half.split(":").filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail];
  return BigInt(`0x${groups.map((group) => group.padStart(4, "0")).join("")}`);
}

/** The URL parser both checks an IPv6 address and writes it in its shortest form. */
function canonicalIpv6(text: string): string | undefined {
  const url = `http://[${text}]`;
  return URL.canParse(url) ? new URL(url).hostname.slice(1, -1) : undefined;
}

function formatAddress(address: bigint, bits: number): string {
  const hex = address.toString(16).padStart(bits / 4, "0");
  if (bits === 32) return Buffer.from(hex, "hex").join(".");
  return canonicalIpv6(hex.replace(/.{4}(?!$)/g, "$&:")) as string;
}

function formatPrefix({ base, length, bits }: Prefix): string {
  return `${formatAddress(base, bits)}/${length}`;
}
