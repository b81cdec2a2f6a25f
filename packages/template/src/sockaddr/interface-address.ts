// One address of one interface, as templates see it, and what can be read or computed from it.
import { type Dictionary, lookUp, type NetworkDevice } from "@drover/base";
import { Fault } from "../errors.js";
import { Struct } from "../values/value.js";
import { Prefix } from "./prefix.js";

export const TYPE = "sockaddr.IfAddr";

export class InterfaceAddress extends Struct {
  readonly device: NetworkDevice;
  readonly prefix: Prefix;

  constructor(device: NetworkDevice, prefix: Prefix) {
    const text = (): string => `${prefix.toString()} {${device.name} ${device.flags.join("|")}}`;
    super(TYPE, { Name: device.name, SockAddr: prefix.toString() }, { text });
    this.device = device;
    this.prefix = prefix;
  }
}

/** The entry of a table that a template names, in any case. */
export function named<T>(table: Dictionary<T>, what: string, name: string): T {
  const entry = lookUp(table, name.trim().toLowerCase());
  if (entry === undefined) throw new Fault(`${what} must be one of ${Object.keys(table).join(", ")}`);
  return entry;
}

type Attribute = (prefix: Prefix, device: NetworkDevice) => string | number | bigint;

/** Version 4 keeps a network's first and last address for itself, unless it has no others. */
const margin = ({ isV4, size }: Prefix): bigint => (isV4 && size > 2n ? 1n : 0n);

const COMMON: Dictionary<Attribute> = {
  address: ({ address }) => address,
  name: (_, { name }) => name,
  flags: (_, { flags }) => flags.join("|"),
  type: ({ isV4 }) => (isV4 ? "IPv4" : "IPv6"),
  string: String,
  host: ({ address }) => address,
  port: () => 0,
  netmask: (prefix) => prefix.at(-prefix.size).address,
  network: (prefix) => prefix.at(prefix.first).address,
  mask_bits: ({ maskBits }) => maskBits,
  size: ({ size }) => size,
  first_usable: (prefix) => prefix.at(prefix.first + margin(prefix)).address,
  last_usable: (prefix) => prefix.at(prefix.last - margin(prefix)).address,
  binary: ({ value, width }) => value.toString(2).padStart(width, "0"),
  hex: ({ bytes }) => bytes.toString("hex"),
  octets: ({ bytes }) => bytes.join(" "),
};
const OF_V4: Dictionary<Attribute> = {
  ...COMMON,
  broadcast: (prefix) => prefix.at(prefix.last).address,
  uint32: ({ value }) => value,
};
const OF_V6: Dictionary<Attribute> = { ...COMMON, uint128: ({ value }) => value };

export function attributeOf({ prefix, device }: InterfaceAddress, name: string): string {
  return String(named(prefix.isV4 ? OF_V4 : OF_V6, "an attribute", name)(prefix, device));
}

const OPERATIONS: Dictionary<(prefix: Prefix, operand: string) => Prefix> = {
  address: (prefix, operand) => prefix.at(prefix.value + offsetIn(operand)),
  /** It wraps around within the network, so -1 is its last address. */
  network: (prefix, operand) =>
    prefix.at(prefix.first + (((offsetIn(operand) % prefix.size) + prefix.size) % prefix.size)),
  mask({ value, width, maskBits }, operand) {
    const bits = Number(operand);
    if (!/^\d+$/.test(operand) || bits > width) throw new Fault(`a mask has 0 to ${width} bits`);
    return new Prefix(new Prefix(value, width, bits).first, width, Math.min(bits, maskBits));
  },
};

export function computed(
  { device, prefix }: InterfaceAddress,
  operation: string,
  operand: string,
): InterfaceAddress {
  return new InterfaceAddress(device, named(OPERATIONS, "an operation", operation)(prefix, operand));
}

function offsetIn(operand: string): bigint {
  if (!/^[+-]\d{1,39}$/.test(operand)) throw new Fault('an offset needs its sign, as in "+1"');
  return BigInt(operand);
}
