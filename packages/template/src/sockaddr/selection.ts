// What `include`, `exclude` and `sort` go by.
import { compareText, type Dictionary } from "@drover/base";
import { Fault } from "../errors.js";
import { compiled } from "../functions/patterns.js";
import { type InterfaceAddress, named } from "./interface-address.js";
import { LINK_LOCAL, LOOPBACK, MULTICAST, networksIn, NOT_FORWARDED, RFCS, SPECIAL } from "./prefix.js";

/** An address template never pauses. */
const MOST_INSTRUCTIONS = 256;

type Test = (one: InterfaceAddress) => boolean;
type Order = (a: InterfaceAddress, b: InterfaceAddress) => number;

function within(list: string): Test {
  const networks = networksIn(list);
  return ({ prefix }) => prefix.isWithin(networks);
}

const not =
  (test: Test): Test =>
  (one) =>
    !test(one);
const anyOf =
  (tests: readonly Test[]): Test =>
  (one) =>
    tests.some((test) => test(one));
const flagged =
  (flag: string): Test =>
  ({ device }) =>
    device.flags.includes(flag);
const matching =
  (read: (one: InterfaceAddress) => string) =>
  (pattern: string): Test => {
    const regex = compiled(pattern, MOST_INSTRUCTIONS);
    return (one) => regex.test(read(one));
  };

const TYPES: Dictionary<Test> = {
  ip: () => true,
  ipv4: ({ prefix }) => prefix.isV4,
  ipv6: ({ prefix }) => !prefix.isV4,
  unix: () => false,
};

const DEVICE_FLAGS: Dictionary<Test> = {
  up: flagged("up"),
  down: not(flagged("up")),
  broadcast: flagged("broadcast"),
  multicast: flagged("multicast"),
  "point-to-point": flagged("pointtopoint"),
};

const ADDRESS_FLAGS: Dictionary<Test> = {
  loopback: within(LOOPBACK),
  forwardable: not(within(NOT_FORWARDED)),
  "global unicast": not(within(`${LOOPBACK} ${LINK_LOCAL} ${MULTICAST} 0.0.0.0 255.255.255.255 ::`)),
  "link-local unicast": within(LINK_LOCAL),
  "link-local multicast": within("224.0.0.0/24 ff02::/16"),
  "interface-local multicast": within("ff01::/16"),
  unspecified: within("0.0.0.0 ::"),
};

/** As in Nomad, it passes with all the flags that are an interface's, or with any that is an address's. */
function byFlags(list: string): Test {
  const tests = list.split("|").map((flag) => named({ ...DEVICE_FLAGS, ...ADDRESS_FLAGS }, "a flag", flag));
  const ofDevice = tests.filter((test) => Object.values(DEVICE_FLAGS).includes(test));
  const ofAddress = anyOf(tests.filter((test) => !ofDevice.includes(test)));
  return (one) => ofAddress(one) || (ofDevice.length > 0 && ofDevice.every((test) => test(one)));
}

const SELECTORS: Dictionary<(operand: string) => Test> = {
  address: matching(({ prefix }) => prefix.toString()),
  name: matching(({ device }) => device.name),
  port: matching(() => "0"),
  flag: byFlags,
  flags: byFlags,
  network: within,
  rfc: (number) => within(named(RFCS, "an RFC", number)),
  type: (list) => anyOf(list.split("|").map((type) => named(TYPES, "a type", type))),
  size(bits) {
    if (!/^\d+$/.test(bits)) throw new Fault('a size is the bits of a mask, as in "24"');
    return ({ prefix }) => prefix.maskBits === Number(bits);
  },
};

/** Networks that are named first come first, so that a list of them is one of preferences. */
export function include(
  selector: string,
  operand: string,
  from: readonly InterfaceAddress[],
): InterfaceAddress[] {
  const testOf = named(SELECTORS, "a selector", selector);
  const operands = /^(network|rfc)$/i.test(selector) ? operand.split("|") : [operand];
  return [...new Set(operands.flatMap((one) => from.filter(testOf(one))))];
}

export function exclude(
  selector: string,
  operand: string,
  from: readonly InterfaceAddress[],
): InterfaceAddress[] {
  const included = new Set(include(selector, operand, from));
  return from.filter((one) => !included.has(one));
}

const firstIf =
  (test: Test): Order =>
  (a, b) =>
    Number(test(b)) - Number(test(a));
const byType = firstIf(({ prefix }) => prefix.isV4);

const ORDERS: Dictionary<Order> = {
  address: (a, b) => Number(a.prefix.value - b.prefix.value),
  name: (a, b) => compareText(a.device.name, b.device.name),
  port: () => 0,
  /** The largest network first. */
  size: (a, b) => a.prefix.maskBits - b.prefix.maskBits,
  type: byType,
  private: firstIf(within(SPECIAL)),
  default: firstIf(({ device }) => device.isDefault),
};

/** `keys` is as in "default,-size". */
export function sort(keys: string, from: readonly InterfaceAddress[]): InterfaceAddress[] {
  const orders = keys.split(",").flatMap((key): Order[] => {
    const order = named(ORDERS, "a key to sort by", key.replace(/^\s*[+-]/, ""));
    const directed: Order = key.trim().startsWith("-") ? (a, b) => order(b, a) : order;
    // These compare only within a family, and IPv4 leads in either direction.
    return order === ORDERS["address"] || order === ORDERS["size"] ? [byType, directed] : [directed];
  });
  return from.toSorted((a, b) => orders.reduce((found, order) => found || order(a, b), 0));
}
